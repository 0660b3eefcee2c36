// A checked list of steps, in the form that reduces to one Draw.

#ifndef FUSENORM_DISPATCH_IMAGE_RECIPE_H_
#define FUSENORM_DISPATCH_IMAGE_RECIPE_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "fusenorm/pipeline.h"
#include "kernels/image/render.h"
#include "kernels/random/boxes.h"

namespace fusenorm::internal {

inline constexpr size_t kMaxSteps = 32;

enum class StepKind {
  kRandomResizedCrop,
  kResize,
  kLetterbox,
  kCenterCrop,
  kRandomCrop,
  kRandomHorizontalFlip,
  kRandomVerticalFlip,
  kRandomErasing,
};

// The parameters of any step; each kind uses a few.
struct RecipeStep {
  bool Resizes() const { return kind <= StepKind::kLetterbox; }
  bool Crops() const { return kind == StepKind::kCenterCrop || kind == StepKind::kRandomCrop; }
  bool AsksForPadding() const {
    return pad_if_needed || (padding.left | padding.top | padding.right | padding.bottom) != 0;
  }

  StepKind kind = StepKind::kResize;
  uint32_t occurrence = 0;  // how many earlier steps are of its kind
  Size size;
  int64_t short_side = 0;  // in place of the size, if not 0
  int64_t max_size = 0;    // none, if 0
  bool enlarge = true;
  Padding padding;
  bool pad_if_needed = false;
  double probability = 0;
  BoxDistribution boxes;
};

struct Recipe {
  RecipeStep steps[kMaxSteps];
  size_t step_count = 0;
  // Crops before this step narrow Draw::crop, and those from it on narrow Draw::window.
  size_t first_window_step = 0;
  std::optional<Size> fixed_size;
  bool is_random = false;
  bool erases = false;
  RenderStyle style;
  // How many values the fills give; 0 where one serves every channel.
  size_t padding_fill_count = 0;
  size_t erase_fill_count = 0;
};

// Points `erase_fill` at the RandomErasing step's fill if that is set, or else at the options'.
Status ReadRecipe(Span<const Step> steps, const NormalizeOptions& options, Recipe& recipe,
                  const EraseFill*& erase_fill);

// `error`, with the step's place and name before its message.
Status AtStep(const Status& error, const Recipe& recipe, size_t index);

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_IMAGE_RECIPE_H_
