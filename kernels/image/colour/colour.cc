// Turns each colour effect into an operation, or folds it into the tables of the one before.
// passes-inl.h carries the operations out.

#define FUSENORM_USES_BYTE_DOTS

#include "kernels/image/colour/colour.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/colour/colour.cc"
#include <hwy/foreach_target.h>

#include "kernels/image/colour/passes-inl.h"
#include "kernels/image/colour/statistics-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

using namespace colour::HWY_NAMESPACE;
using Kind = Operation::Kind;

// Its tables start as the identity.
Operation& AddLookup(Passes& passes) {
  Operation& lookup = passes.Add(Kind::kTables);
  for (uint8_t* table : lookup.tables) std::iota(table, table + 256, uint8_t{0});
  return lookup;
}

// The lookup that a map of single values should join, if any. With byte permutes a lookup is
// quicker than any arithmetic, and is worth starting.
Operation* LookupToJoin(Passes& passes) {
  Operation* lookup = passes.OpenLookup();
  return lookup == nullptr && FUSENORM_HAS_BYTE_DOTS ? &AddLookup(passes) : lookup;
}

void AddThreshold(const Threshold& threshold, Passes& passes) {
  if (Operation* lookup = LookupToJoin(passes)) return Compose(ThresholdMap(threshold), *lookup);
  passes.Add(Kind::kThreshold).threshold = threshold;
}

// Values below `limit` gain `amount`, and the others have the bits of `flipped` flipped.
void AddSolarize(double limit, uint8_t amount, uint8_t flipped, Passes& passes) {
  if (limit > 0) {
    const auto last = static_cast<uint8_t>(std::ceil(std::min(limit, 256.0)) - 1);
    AddThreshold({last, amount, flipped, 255}, passes);
  } else if (flipped != 0) {
    AddThreshold({0, flipped, flipped, 255}, passes);  // To 0, adding is the same as flipping.
  }
}

void AddSaturation(float factor, Passes& passes) {
  Operation& saturation = passes.Add(Kind::kSaturation);
  saturation.factor = factor;
  // No channel is further from its pixel's grey than blue is in pure blue or yellow.
  saturation.fixed_point = FitFixedPoint(factor, -226, 226);
}

void AddBlend(uint8_t base, float factor, Passes& passes) {
  if (Operation* lookup = LookupToJoin(passes)) {
    return Compose(BlendMap<FloatBlend>{FloatBlend(factor), hn::Set(DB(), base)}, *lookup);
  }
  Operation& blend = passes.Add(Kind::kBlend);
  blend.base = base;
  blend.factor = factor;
  blend.fixed_point = FitFixedPoint(factor, -base, 255 - base);
}

void AddContrast(float factor, int64_t pixel_count, Passes& passes) {
  GreyTotal total;
  passes.Gather(total);
  const uint8_t mean = total.RoundedMean(pixel_count);
  if (!std::isinf(factor)) return AddBlend(mean, factor, passes);
  // Pillow makes NaN of the mean itself, and stores that as 0.
  for (uint8_t* table : AddLookup(passes).tables) {
    for (int value = 0; value < 256; ++value) table[value] = value > mean ? 255 : 0;
  }
}

void AddAutocontrast(Passes& passes) {
  Extremes extremes;
  passes.Gather(extremes);
  Operation* lookup = nullptr;  // Many photos span all values already, and need none.
  for (int channel = 0; channel < 3; ++channel) {
    const int lowest = extremes.Lowest(channel), highest = extremes.Highest(channel);
    if (lowest == highest || highest - lowest == 255) continue;
    if (lookup == nullptr) lookup = &AddLookup(passes);
    const double scale = 255.0 / (highest - lowest), offset = -lowest * scale;
    for (int value = lowest; value <= highest; ++value) {
      lookup->tables[channel][value] = static_cast<uint8_t>(value * scale + offset);
    }
  }
}

// Not inlined, so that only this effect has the histograms on its stack.
HWY_NOINLINE void AddEqualize(int64_t pixel_count, Passes& passes) {
  Histograms histograms;
  passes.Gather(histograms);
  Operation& lookup = AddLookup(passes);
  for (int channel = 0; channel < 3; ++channel) {
    const std::array<int64_t, 256> counts = histograms.Counts(channel);
    int highest = 255;
    while (counts[highest] == 0) --highest;
    const int64_t per_level = (pixel_count - counts[highest]) / 255;
    if (per_level == 0) continue;
    int64_t below = per_level / 2;
    for (int value = 0; value <= highest; ++value) {
      lookup.tables[channel][value] =
          static_cast<uint8_t>(std::min<int64_t>(below / per_level, 255));
      below += counts[value];
    }
  }
}

void AddEffect(const Effect& effect, int64_t pixel_count, Passes& passes) {
  const double value = effect.values[0];
  switch (effect.kind) {
    case EffectKind::kBrightness:
      return AddBlend(0, static_cast<float>(value), passes);
    case EffectKind::kContrast:
      return AddContrast(static_cast<float>(value), pixel_count, passes);
    case EffectKind::kSaturation:
      return AddSaturation(static_cast<float>(value), passes);
    case EffectKind::kHue:
      passes.Add(Kind::kHue).turn = static_cast<uint8_t>(static_cast<int>(value * 255));
      return;
    case EffectKind::kGrayscale:
      passes.Add(Kind::kGrey);
      return;
    case EffectKind::kInvert:
      return AddSolarize(0, 0, 255, passes);
    case EffectKind::kAutocontrast:
      return AddAutocontrast(passes);
    case EffectKind::kEqualize:
      return AddEqualize(pixel_count, passes);
    case EffectKind::kPosterize:
      return AddThreshold({0, 0, 0, static_cast<uint8_t>(0xFF00 >> static_cast<int>(value))},
                          passes);
    case EffectKind::kSolarize:
      return AddSolarize(value, 0, 255, passes);
    case EffectKind::kSolarizeAdd:
      return AddSolarize(effect.values[1], static_cast<uint8_t>(value), 0, passes);
    case EffectKind::kSharpness:  // These belong to other kernels.
    case EffectKind::kFlip:
    case EffectKind::kFlipVertical:
    case EffectKind::kAffine:
    case EffectKind::kGaussianBlur:
      return;
  }
}

void Apply(Span<const Effect> effects, const Window& window) {
  Passes passes(window);
  for (const Effect& effect : effects) AddEffect(effect, window.pixel_count(), passes);
  passes.Finish();
}

constexpr ColourKernels kKernels = {&Apply};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const ColourKernels*> kColourKernels =
    FUSENORM_PER_TARGET(kKernels, &kColourReference);

}  // namespace fusenorm::internal::image
#endif
