#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

// A margin is negative where the crop pads. transformers' Pillow back end then puts the odd pixel
// before the image, and its torchvision back end after.
int64_t HuggingFaceOffset(int64_t margin, Weighting weighting) {
  return (margin - (margin < 0 && weighting == Weighting::kPillow ? 1 : 0)) / 2;
}

Rect BoxOf(Size size, Size image, Rounding rounding, Weighting weighting) {
  if (rounding == Rounding::kTorchvision) return Centred(size, image);
  return {HuggingFaceOffset(image.height - size.height, weighting),
          HuggingFaceOffset(image.width - size.width, weighting), size.height, size.width};
}

}  // namespace

Status AddStep(const CenterCrop& step, RecipeBuilder& builder) {
  builder.SetName("CenterCrop");
  FUSENORM_RETURN_IF_ERROR(CheckSize("size", step.size));
  FUSENORM_RETURN_IF_ERROR(CheckRounding(step.rounding));
  FUSENORM_RETURN_IF_ERROR(
      builder.DeclareCrop(step.size, false, PaddingMode::kConstant, step.fill));
  return builder.OnSample([size = step.size, rounding = step.rounding,
                           weighting = builder.weighting()](Sampler& sampler) {
    return sampler.Crop(BoxOf(size, sampler.size(), rounding, weighting));
  });
}

}  // namespace fusenorm::internal::image
