#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

// A margin is negative where the crop pads.
int64_t HalfRoundedDown(int64_t margin) { return (margin - (margin < 0 ? 1 : 0)) / 2; }

Rect BoxOf(Size size, Size image, Rounding rounding) {
  if (rounding == Rounding::kTorchvision) return Centred(size, image);
  return {HalfRoundedDown(image.height - size.height), HalfRoundedDown(image.width - size.width),
          size.height, size.width};
}

}  // namespace

Status AddStep(const CenterCrop& step, RecipeBuilder& builder) {
  builder.SetName("CenterCrop");
  FUSENORM_RETURN_IF_ERROR(CheckSize("size", step.size));
  FUSENORM_RETURN_IF_ERROR(CheckRounding(step.rounding));
  FUSENORM_RETURN_IF_ERROR(
      builder.DeclareCrop(step.size, false, PaddingMode::kConstant, step.fill));
  return builder.OnSample([size = step.size, rounding = step.rounding](Sampler& sampler) {
    return sampler.Crop(BoxOf(size, sampler.size(), rounding));
  });
}

}  // namespace fusenorm::internal::image
