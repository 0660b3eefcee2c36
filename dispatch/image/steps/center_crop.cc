#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {

Status AddStep(const CenterCrop& step, RecipeBuilder& builder) {
  builder.SetName("CenterCrop");
  FUSENORM_RETURN_IF_ERROR(CheckSize("size", step.size));
  FUSENORM_RETURN_IF_ERROR(
      builder.DeclareCrop(step.size, false, PaddingMode::kConstant, step.fill));
  return builder.OnSample(
      [size = step.size](Sampler& sampler) { return sampler.Crop(Centred(size, sampler.size())); });
}

}  // namespace fusenorm::internal::image
