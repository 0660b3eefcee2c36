#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {

Status AddStep(const RandomHorizontalFlip& step, RecipeBuilder& builder) {
  builder.SetName("RandomHorizontalFlip");
  FUSENORM_RETURN_IF_ERROR(builder.DeclareFlip(step.p));
  return builder.OnSample([p = step.p](Sampler& sampler) {
    if (sampler.Stream(StreamKind::kHorizontalFlip).Chance(p)) sampler.Flip(EffectKind::kFlip);
  });
}

Status AddStep(const RandomVerticalFlip& step, RecipeBuilder& builder) {
  builder.SetName("RandomVerticalFlip");
  FUSENORM_RETURN_IF_ERROR(builder.DeclareFlip(step.p));
  return builder.OnSample([p = step.p](Sampler& sampler) {
    if (sampler.Stream(StreamKind::kVerticalFlip).Chance(p))
      sampler.Flip(EffectKind::kFlipVertical);
  });
}

}  // namespace fusenorm::internal::image
