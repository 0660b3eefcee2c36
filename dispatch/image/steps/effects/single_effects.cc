// The steps that add one fixed effect, or by chance none.

#include "dispatch/image/effects.h"
#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

Status AddByChance(const Effect& effect, double p, StreamKind stream, RecipeBuilder& builder) {
  FUSENORM_RETURN_IF_ERROR(CheckEffect(effect, {}));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareEffects(1, p, false));
  return builder.OnSample([=](Sampler& sampler) {
    if (sampler.Stream(stream).Chance(p)) sampler.AddEffect(effect);
  });
}

}  // namespace

Status AddStep(const RandomGrayscale& step, RecipeBuilder& builder) {
  builder.SetName("RandomGrayscale");
  return AddByChance({EffectKind::kGrayscale}, step.p, StreamKind::kRandomGrayscale, builder);
}

Status AddStep(const RandomSolarize& step, RecipeBuilder& builder) {
  builder.SetName("RandomSolarize");
  return AddByChance({EffectKind::kSolarize, {step.threshold}}, step.p, StreamKind::kRandomSolarize,
                     builder);
}

Status AddStep(const RandomPosterize& step, RecipeBuilder& builder) {
  builder.SetName("RandomPosterize");
  return AddByChance({EffectKind::kPosterize, {static_cast<double>(step.bits)}}, step.p,
                     StreamKind::kRandomPosterize, builder);
}

Status AddStep(const RandomInvert& step, RecipeBuilder& builder) {
  builder.SetName("RandomInvert");
  return AddByChance({EffectKind::kInvert}, step.p, StreamKind::kRandomInvert, builder);
}

Status AddStep(const RandomAutocontrast& step, RecipeBuilder& builder) {
  builder.SetName("RandomAutocontrast");
  return AddByChance({EffectKind::kAutocontrast}, step.p, StreamKind::kRandomAutocontrast, builder);
}

Status AddStep(const RandomEqualize& step, RecipeBuilder& builder) {
  builder.SetName("RandomEqualize");
  return AddByChance({EffectKind::kEqualize}, step.p, StreamKind::kRandomEqualize, builder);
}

Status AddStep(const RandomAdjustSharpness& step, RecipeBuilder& builder) {
  builder.SetName("RandomAdjustSharpness");
  return AddByChance({EffectKind::kSharpness, {step.sharpness_factor}}, step.p,
                     StreamKind::kRandomAdjustSharpness, builder);
}

}  // namespace fusenorm::internal::image
