// A checked list of steps, which gives a Draw for any image size and key.

#ifndef FUSENORM_DISPATCH_IMAGE_STEPS_RECIPE_H_
#define FUSENORM_DISPATCH_IMAGE_STEPS_RECIPE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "dispatch/image/render/style.h"
#include "dispatch/image/steps/sampler.h"
#include "fusenorm/pipeline.h"

namespace fusenorm::internal::image {

inline constexpr size_t kMaxSteps = 32;

// What one step does to each sample.
struct StepAction {
  virtual ~StepAction() = default;
  virtual Status Apply(Sampler& sampler) const = 0;

  const char* name = "";
  uint32_t occurrence = 0;  // how many earlier steps are of its kind
};

// What a pipeline's output is, as far as its steps and options tell.
enum class Subject {
  kPictures,
  kMasks,    // their labels may be moved, but neither mixed nor changed
  kUnknown,  // it gives the pixels themselves, and has neither a filter nor effects
};

struct Recipe {
  // `draw` is a new one. It is too large to be worth returning.
  Status Sample(Size stored, Orientation orientation, const SampleKey& key, Draw& draw) const;
  // Changes a checked draw, which may be another recipe's, to what this one does with it.
  Status Adopt(Draw& draw) const;

  std::array<std::unique_ptr<StepAction>, kMaxSteps> steps;
  size_t step_count = 0;
  std::optional<size_t> resizing_step;
  std::optional<size_t> erasing_step;
  std::optional<size_t> first_effect_step;
  // Crops before this step narrow Draw::crop, and those from it on narrow Draw::window.
  size_t first_window_step = 0;
  std::optional<Size> fixed_size;
  Subject subject = Subject::kPictures;
  bool is_random = false;
  bool has_random_size = false;
  bool chooses_filter = false;
  int grey_channels = 0;  // a Grayscale step's, if it always acts
  bool warps_take_padding_fill = false;
  RenderStyle style;
  // How many values the fills give; 0 where one serves every channel.
  size_t padding_fill_count = 0;
  size_t erase_fill_count = 0;
};

// `error`, with the step's place and name before its message.
Status AtStep(const Status& error, size_t index, const char* name);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_STEPS_RECIPE_H_
