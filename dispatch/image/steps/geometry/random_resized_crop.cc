#include "dispatch/image/steps/recipe_builder.h"
#include "kernels/random/boxes.h"

namespace fusenorm::internal::image {

Status AddStep(const RandomResizedCrop& step, RecipeBuilder& builder) {
  builder.SetName("RandomResizedCrop");
  const Range scale = step.scale;
  FUSENORM_RETURN_IF_ERROR(CheckRange("scale", scale,
                                      scale.min >= 0 && scale.min <= 1 && scale.max > 0,
                                      "0 <= min <= max, with min at most 1 and max above 0"));
  FUSENORM_RETURN_IF_ERROR(CheckRatio(step.ratio));
  FUSENORM_RETURN_IF_ERROR(CheckSize("size", step.size));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareResize(step.filter, step.antialias, step.size));
  builder.DeclareRandom();
  if (step.random_filter) builder.DeclareRandomFilter();
  const BoxDistribution boxes(scale, step.ratio);
  return builder.OnSample(
      [size = step.size, random_filter = step.random_filter, boxes](Sampler& sampler) {
        RandomStream random = sampler.Stream(StreamKind::kResizedCrop);
        sampler.CropSource(DrawResizedCrop(boxes, sampler.size(), random));
        sampler.Resize(size);
        if (random_filter) {
          sampler.draw.filter = sampler.Stream(StreamKind::kFilter).Chance(0.5) ? Filter::kBilinear
                                                                                : Filter::kBicubic;
        }
      });
}

}  // namespace fusenorm::internal::image
