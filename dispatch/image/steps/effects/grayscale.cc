#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {

Status AddStep(const Grayscale& step, RecipeBuilder& builder) {
  builder.SetName("Grayscale");
  const int channels = step.num_output_channels;
  if (channels != 1 && channels != 3)
    return Invalid("num_output_channels is %d; expected 1 or 3", channels);
  FUSENORM_RETURN_IF_ERROR(builder.DeclareEffects(1, step.p, false));
  if (channels == 1 && step.p < 1) {
    return Invalid(
        "p is %g, so the channel count would vary; expected p 1, or num_output_channels 3", step.p);
  }
  if (step.p == 1) builder.DeclareGrey(channels);
  return builder.OnSample([step](Sampler& sampler) {
    if (!sampler.Stream(StreamKind::kGrayscale).Chance(step.p)) return;
    sampler.AddEffect(EffectKind::kGrayscale);
    sampler.has_one_channel = step.num_output_channels == 1;
  });
}

}  // namespace fusenorm::internal::image
