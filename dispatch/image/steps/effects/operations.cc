#include "dispatch/image/steps/effects/operations.h"

#include <cmath>

#include "kernels/portable_math.h"

namespace fusenorm::internal::image {
namespace {

// As torch.linspace rounds it: in float32, and counted from the nearer end. That shows where a
// shift is truncated to whole pixels.
double BinBetween(double first, double last, Magnitude magnitude) {
  const auto from = static_cast<float>(first), to = static_cast<float>(last);
  const float width = (to - from) / static_cast<float>(magnitude.bins - 1);
  if (magnitude.bin < magnitude.bins / 2)
    return FusedMultiplyAdd(width, static_cast<float>(magnitude.bin), from);
  return FusedMultiplyAdd(-width, static_cast<float>(magnitude.bins - 1 - magnitude.bin), to);
}

}  // namespace

Strongest UsualStrongest(Size image) {
  constexpr double kShift = 150.0 / 331.0;
  return {0.3,
          {kShift * static_cast<double>(image.width), kShift * static_cast<double>(image.height)},
          30,
          0.9,
          4};
}

void Apply(Operation operation, Magnitude magnitude, const Strongest& strongest, const Effect& warp,
           Sampler& sampler) {
  const auto share_of = [&](double most) {
    return magnitude.sign * BinBetween(0, most, magnitude);
  };
  const double factor = 1 + share_of(strongest.factor);
  const double dropped_bits = static_cast<double>(magnitude.bin * strongest.dropped_bits) /
                              static_cast<double>(magnitude.bins - 1);
  switch (operation) {
    case Operation::kIdentity:
      return;
    case Operation::kShearX:
      return sampler.AddWarp(warp, ShearX(share_of(strongest.shear)));
    case Operation::kShearY:
      return sampler.AddWarp(warp, ShearY(share_of(strongest.shear)));
    case Operation::kTranslateX:
      return sampler.AddWarp(warp, Shift(std::trunc(share_of(strongest.shift.x)), 0));
    case Operation::kTranslateY:
      return sampler.AddWarp(warp, Shift(0, std::trunc(share_of(strongest.shift.y))));
    case Operation::kRotate:
      return sampler.AddWarp(warp, Rotation(share_of(strongest.degrees), CentreOf(sampler.size())));
    case Operation::kBrightness:
      return sampler.AddEffect(EffectKind::kBrightness, factor);
    case Operation::kColor:
      return sampler.AddEffect(EffectKind::kSaturation, factor);
    case Operation::kContrast:
      return sampler.AddEffect(EffectKind::kContrast, factor);
    case Operation::kSharpness:
      return sampler.AddEffect(EffectKind::kSharpness, factor);
    case Operation::kPosterize:
      return sampler.AddEffect(EffectKind::kPosterize, 8 - std::rint(dropped_bits));
    case Operation::kSolarize:
      return sampler.AddEffect(EffectKind::kSolarize, BinBetween(255, 0, magnitude));
    case Operation::kAutoContrast:
      return sampler.AddEffect(EffectKind::kAutocontrast);
    case Operation::kEqualize:
      return sampler.AddEffect(EffectKind::kEqualize);
    case Operation::kInvert:
      return sampler.AddEffect(EffectKind::kInvert);
  }
}

}  // namespace fusenorm::internal::image
