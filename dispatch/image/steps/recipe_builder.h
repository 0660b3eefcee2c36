// Turns a list of steps into a Recipe.
//
// Each kind of step has a file with its AddStep(). That names the step, checks its parameters,
// declares what it does to the geometry, and ends with OnSample(), which says what it does to a
// draw.

#ifndef FUSENORM_DISPATCH_IMAGE_STEPS_RECIPE_BUILDER_H_
#define FUSENORM_DISPATCH_IMAGE_STEPS_RECIPE_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <type_traits>
#include <vector>

#include "dispatch/image/steps/recipe.h"
#include "dispatch/runtime/errors.h"

namespace fusenorm::internal::image {

class RecipeBuilder {
 public:
  RecipeBuilder(const NormalizeOptions& options, Recipe& recipe)
      : options_(options), recipe_(recipe), erase_fill_(&options.erase_fill) {}

  Status AddAll(Span<const Step> steps);

  // The RandomErasing step's fill if that is set, or else the options'.
  const EraseFill& erase_fill() const { return *erase_fill_; }
  // The image's size after the steps so far, if the source's makes no difference.
  std::optional<Size> fixed_size() const { return recipe_.fixed_size; }
  Weighting weighting() const { return recipe_.style.rules.weighting; }

  void SetName(const char* name) { name_ = name; }
  void DeclareRandom() { recipe_.is_random = true; }
  // The step acts with probability `p`.
  Status DeclareChance(double p);
  // `size` is the result's, if that is fixed.
  Status DeclareResize(Filter filter, bool antialias, std::optional<Size> size);
  // For a resize that can work its size out only once it is known to be the first.
  void DeclareFixedSize(Size size) { recipe_.fixed_size = size; }
  // `asks_for_padding` is whether the step would pad even an image that is large enough.
  Status DeclareCrop(Size size, bool asks_for_padding, PaddingMode mode,
                     const std::vector<uint8_t>& fill);
  // The crop just declared has a size that follows the image's, unless `size` is set.
  void DeclareVaryingCrop(std::optional<Size> size) {
    recipe_.fixed_size = size;
    has_varying_crop_ = true;
  }
  Status DeclareErasing(const EraseFill& fill);
  Status DeclareFlip(double p);
  // The output's size, or the resize's filter, depends on the key.
  void DeclareRandomSize() { recipe_.is_random = recipe_.has_random_size = true; }
  void DeclareRandomFilter() { recipe_.chooses_filter = true; }
  // With probability `p`, the step adds up to `most` effects.
  Status DeclareEffects(int64_t most, double p, bool has_random_values);
  // Some of them may be warps. Gives one that lacks only its matrix.
  Result<Effect> DeclareWarp(Filter filter, const std::vector<uint8_t>& fill);
  void DeclareGrey(int channels) { recipe_.grey_channels = channels; }

  // `action` takes a Sampler, and returns a Status if it can fail.
  template <typename Action>
  Status OnSample(const Action& action) {
    struct Holder final : StepAction {
      explicit Holder(const Action& given) : held(given) {}
      Status Apply(Sampler& sampler) const override {
        if constexpr (std::is_void_v<decltype(held(sampler))>) {
          held(sampler);
          return {};
        } else {
          return held(sampler);
        }
      }
      Action held;
    };
    recipe_.steps[index()].reset(new (std::nothrow) Holder(action));
    return recipe_.steps[index()] ? Status() : OutOfMemory("cannot allocate the step");
  }

 private:
  size_t index() const { return recipe_.step_count; }
  Status CheckNoEffectYet() const;
  Status CountEffects(int64_t most);
  void SetPaddingFill(const std::vector<uint8_t>& fill);

  const NormalizeOptions& options_;
  Recipe& recipe_;
  const EraseFill* erase_fill_;
  const char* name_ = "";
  bool has_window_ = false;  // whether a crop has come since the resize, or since the start
  bool has_padding_ = false;
  bool has_varying_crop_ = false;
  bool has_warp_ = false;
  int64_t most_effects_ = 0;
  int fill_channels_ = 0;  // 0 if any count will do
};

Status AddStep(const AutoAugment& step, RecipeBuilder& builder);
Status AddStep(const CenterCrop& step, RecipeBuilder& builder);
Status AddStep(const ColorJitter& step, RecipeBuilder& builder);
Status AddStep(const GaussianBlur& step, RecipeBuilder& builder);
Status AddStep(const Grayscale& step, RecipeBuilder& builder);
Status AddStep(const Letterbox& step, RecipeBuilder& builder);
Status AddStep(const RandAugment& step, RecipeBuilder& builder);
Status AddStep(const RandomAdjustSharpness& step, RecipeBuilder& builder);
Status AddStep(const RandomAffine& step, RecipeBuilder& builder);
Status AddStep(const RandomAutocontrast& step, RecipeBuilder& builder);
Status AddStep(const RandomCrop& step, RecipeBuilder& builder);
Status AddStep(const RandomEqualize& step, RecipeBuilder& builder);
Status AddStep(const RandomErasing& step, RecipeBuilder& builder);
Status AddStep(const RandomGrayscale& step, RecipeBuilder& builder);
Status AddStep(const RandomHorizontalFlip& step, RecipeBuilder& builder);
Status AddStep(const RandomInvert& step, RecipeBuilder& builder);
Status AddStep(const RandomPosterize& step, RecipeBuilder& builder);
Status AddStep(const RandomResize& step, RecipeBuilder& builder);
Status AddStep(const RandomResizedCrop& step, RecipeBuilder& builder);
Status AddStep(const RandomRotation& step, RecipeBuilder& builder);
Status AddStep(const RandomShortestSize& step, RecipeBuilder& builder);
Status AddStep(const RandomSolarize& step, RecipeBuilder& builder);
Status AddStep(const RandomVerticalFlip& step, RecipeBuilder& builder);
Status AddStep(const RandomZoomOut& step, RecipeBuilder& builder);
Status AddStep(const Resize& step, RecipeBuilder& builder);
Status AddStep(const ResizeToArea& step, RecipeBuilder& builder);
Status AddStep(const ScaleJitter& step, RecipeBuilder& builder);
Status AddStep(const TimmRandAugment& step, RecipeBuilder& builder);
Status AddStep(const TrivialAugmentWide& step, RecipeBuilder& builder);

// Checks of parameters that several kinds have.
Status CheckShare(const char* name, double share);  // from 0 to 1
Status CheckLength(const char* name, int64_t length, int64_t least);
// The range must be finite and rising, and `sensible`, which `expected` puts in words.
Status CheckRange(const char* name, Range range, bool sensible, const char* expected);
Status CheckRatio(Range ratio);
Status CheckRounding(Rounding rounding);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_STEPS_RECIPE_BUILDER_H_
