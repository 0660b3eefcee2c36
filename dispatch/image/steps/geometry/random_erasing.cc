#include "dispatch/image/steps/recipe_builder.h"
#include "kernels/random/boxes.h"

namespace fusenorm::internal::image {

Status AddStep(const RandomErasing& step, RecipeBuilder& builder) {
  builder.SetName("RandomErasing");
  FUSENORM_RETURN_IF_ERROR(builder.DeclareErasing(step.fill));
  FUSENORM_RETURN_IF_ERROR(CheckRange(
      "scale", step.scale, step.scale.min >= 0 && step.scale.max <= 1, "0 <= min <= max <= 1"));
  FUSENORM_RETURN_IF_ERROR(CheckRatio(step.ratio));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareChance(step.p));
  const BoxDistribution boxes(step.scale, step.ratio);
  return builder.OnSample([p = step.p, boxes](Sampler& sampler) {
    RandomStream random = sampler.Stream(StreamKind::kErasing);
    if (!random.Chance(p)) return;
    sampler.draw.augment.erase = DrawErasedBox(boxes, sampler.size(), random);
    sampler.draw.augment.noise_key = sampler.Stream(StreamKind::kNoiseKey).Bits();
  });
}

}  // namespace fusenorm::internal::image
