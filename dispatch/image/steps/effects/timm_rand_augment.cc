#include <algorithm>
#include <cmath>

#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

// They are drawn by number, so the order is fixed.
enum class TimmOperation {
  kAutoContrast,
  kEqualize,
  kInvert,
  kRotate,
  kPosterize,
  kSolarize,
  kSolarizeAdd,
  kColor,
  kContrast,
  kBrightness,
  kSharpness,
  kShearX,
  kShearY,
  kTranslateX,
  kTranslateY
};

struct TimmSampling {
  void operator()(Sampler& sampler) const {
    RandomStream random = sampler.Stream(StreamKind::kTimmRandAugment);
    if (!random.Chance(p)) return;
    for (int layer = 0; layer < layers; ++layer) {
      const auto operation =
          static_cast<TimmOperation>(random.UpTo(static_cast<int64_t>(TimmOperation::kTranslateY)));
      if (!random.Chance(op_probability)) continue;
      const double drawn = std::isinf(spread) ? random.Uniform({0, magnitude})
                                              : magnitude + spread * random.StandardNormal();
      const double sign = random.Sign();
      Effect chosen_warp = warp;
      if (has_random_filter && random.Chance(0.5)) chosen_warp.filter = Filter::kBicubic;
      Apply(operation, std::clamp(drawn, 0.0, most) / 10, sign, chosen_warp, sampler);
    }
  }

  // `level` is 1 at magnitude 10.
  void Apply(TimmOperation operation, double level, double sign, const Effect& chosen_warp,
             Sampler& sampler) const {
    const double factor = increasing ? std::max(0.1, 1 + sign * level * 0.9) : level * 1.8 + 0.1;
    const double bits = std::trunc(level * 4), threshold = std::min(std::trunc(level * 256), 256.0);
    const double shift = sign * level * translate_pct;
    const Size size = sampler.size();
    switch (operation) {
      case TimmOperation::kAutoContrast:
        return sampler.AddEffect(EffectKind::kAutocontrast);
      case TimmOperation::kEqualize:
        return sampler.AddEffect(EffectKind::kEqualize);
      case TimmOperation::kInvert:
        return sampler.AddEffect(EffectKind::kInvert);
      case TimmOperation::kRotate:
        return sampler.AddWarp(chosen_warp, Rotation(sign * level * 30, CentreOf(size)));
      case TimmOperation::kPosterize:
        return sampler.AddEffect(EffectKind::kPosterize,
                                 std::clamp(increasing ? 4 - bits : bits, 0.0, 8.0));
      case TimmOperation::kSolarize:
        return sampler.AddEffect(EffectKind::kSolarize, increasing ? 256 - threshold : threshold);
      case TimmOperation::kSolarizeAdd:
        return sampler.AddEffect(EffectKind::kSolarizeAdd, std::min(std::trunc(level * 110), 128.0),
                                 128);
      case TimmOperation::kColor:
        return sampler.AddEffect(EffectKind::kSaturation, factor);
      case TimmOperation::kContrast:
        return sampler.AddEffect(EffectKind::kContrast, factor);
      case TimmOperation::kBrightness:
        return sampler.AddEffect(EffectKind::kBrightness, factor);
      case TimmOperation::kSharpness:
        return sampler.AddEffect(EffectKind::kSharpness, factor);
      case TimmOperation::kShearX:
        return sampler.AddWarp(chosen_warp, ShearX(sign * level * 0.3));
      case TimmOperation::kShearY:
        return sampler.AddWarp(chosen_warp, ShearY(sign * level * 0.3));
      case TimmOperation::kTranslateX:
        return sampler.AddWarp(chosen_warp, Shift(shift * static_cast<double>(size.width), 0));
      case TimmOperation::kTranslateY:
        return sampler.AddWarp(chosen_warp, Shift(0, shift * static_cast<double>(size.height)));
    }
  }

  double magnitude;
  double spread;
  double most;
  int layers;
  double op_probability;
  bool increasing;
  double translate_pct;
  Effect warp;
  bool has_random_filter;
  double p;
};

Status CheckAmount(const char* name, double value, double most) {
  return value >= 0 && value <= most ? Status()
                                     : Invalid("%s is %g; expected 0 to %g", name, value, most);
}

}  // namespace

Status AddStep(const TimmRandAugment& step, RecipeBuilder& builder) {
  builder.SetName("TimmRandAugment");
  FUSENORM_RETURN_IF_ERROR(CheckAmount("magnitude", step.magnitude, 1000));
  FUSENORM_RETURN_IF_ERROR(CheckAmount("magnitude_max", step.magnitude_max, 1000));
  FUSENORM_RETURN_IF_ERROR(CheckAmount("magnitude_std", step.magnitude_std, HUGE_VAL));
  FUSENORM_RETURN_IF_ERROR(CheckAmount("translate_pct", step.translate_pct, 1));
  FUSENORM_RETURN_IF_ERROR(CheckAmount("op_probability", step.op_probability, 1));
  FUSENORM_RETURN_IF_ERROR(CheckLength("num_layers", step.num_layers, 0));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareEffects(step.num_layers, step.p, step.num_layers > 0));
  const Result<Effect> warp =
      builder.DeclareWarp(step.filter.value_or(Filter::kBilinear), step.fill);
  if (!warp.ok()) return warp.status();
  return builder.OnSample(TimmSampling{step.magnitude, step.magnitude_std, step.magnitude_max,
                                       step.num_layers, step.op_probability, step.increasing,
                                       step.translate_pct, *warp, !step.filter, step.p});
}

}  // namespace fusenorm::internal::image
