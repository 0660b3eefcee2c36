#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {

Status AddStep(const RandomHorizontalFlip& step, RecipeBuilder& builder) {
  builder.SetName("RandomHorizontalFlip");
  FUSENORM_RETURN_IF_ERROR(builder.DeclareChance(step.p));
  return builder.OnSample([p = step.p](Sampler& sampler) {
    sampler.draw.augment.flip ^= sampler.Stream(StreamKind::kHorizontalFlip).Chance(p);
  });
}

Status AddStep(const RandomVerticalFlip& step, RecipeBuilder& builder) {
  builder.SetName("RandomVerticalFlip");
  FUSENORM_RETURN_IF_ERROR(builder.DeclareChance(step.p));
  return builder.OnSample([p = step.p](Sampler& sampler) {
    sampler.draw.augment.flip_vertical ^= sampler.Stream(StreamKind::kVerticalFlip).Chance(p);
  });
}

}  // namespace fusenorm::internal::image
