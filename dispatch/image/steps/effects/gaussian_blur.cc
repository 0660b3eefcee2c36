#include "dispatch/image/effects.h"
#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {

Status AddStep(const GaussianBlur& step, RecipeBuilder& builder) {
  builder.SetName("GaussianBlur");
  const auto blur = [kernel = step.kernel_size](double sigma) {
    return Effect{EffectKind::kGaussianBlur,
                  {sigma, static_cast<double>(kernel.height), static_cast<double>(kernel.width)}};
  };
  FUSENORM_RETURN_IF_ERROR(CheckRange("sigma", step.sigma, step.sigma.min > 0, "0 < min <= max"));
  FUSENORM_RETURN_IF_ERROR(
      CheckEffect(blur(1), builder.fixed_size().value_or(Size{kMaxSide, kMaxSide})));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareEffects(1, step.p, step.sigma.min < step.sigma.max));
  return builder.OnSample([step, blur](Sampler& sampler) {
    // An image that is too small is refused whatever the key, and not only now and then.
    FUSENORM_RETURN_IF_ERROR(CheckEffect(blur(1), sampler.size()));
    RandomStream random = sampler.Stream(StreamKind::kGaussianBlur);
    if (random.Chance(step.p)) sampler.AddEffect(blur(random.Uniform(step.sigma)));
    return Status();
  });
}

}  // namespace fusenorm::internal::image
