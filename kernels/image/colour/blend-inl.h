// Pillow's blend, base + factor * (value - base) in float32, truncated and clamped to a byte. The
// base is 0 for brightness, the window's mean grey for contrast, and the pixel's grey for
// saturation.
//
// Most factors allow 16-bit integers, which are nearly twice as quick. The rest bring some product
// so near a whole number that only float32 itself rounds it the right way.

#if defined(FUSENORM_KERNELS_IMAGE_COLOUR_BLEND_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_COLOUR_BLEND_INL_H_
#undef FUSENORM_KERNELS_IMAGE_COLOUR_BLEND_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_COLOUR_BLEND_INL_H_
#endif

#include <algorithm>
#include <optional>

#include "kernels/image/colour/bundle-inl.h"
#include "kernels/simd/truncate-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::colour::HWY_NAMESPACE {

// With distance = value - base, the blend in integers is
//
//   base + floor((distance + lead) * factor / 65536) - floor(lead * factor / 65536)
//
// All that `lead` adds is its product's fraction. That lifts the products which should be whole
// numbers, and which the rounded factor would leave just short, at no cost in the loop.
struct FixedPoint {
  int32_t factor;  // in 65536ths
  int32_t lead;
};

// Numbers that give float32's result at every distance from `least` to `most`, if there are any.
inline std::optional<FixedPoint> FitFixedPoint(float factor, int least, int most) {
  if (factor > 100) return std::nullopt;  // The products would not fit a word.
  const DF df;
  const DI di;
  const auto nearest = static_cast<int32_t>(factor * 0x1p16f + 0.5f);
  const int32_t second = static_cast<float>(nearest) < factor * 0x1p16f ? nearest + 1 : nearest - 1;
  for (const int32_t fixed : {nearest, second}) {
    // How far our products fall short of the whole parts of float32's, in 65536ths.
    VI least_short = hn::Zero(di), most_short = least_short;
    VF largest_fraction = hn::Zero(df);
    for (int first = least; first <= most; first += static_cast<int>(hn::Lanes(di))) {
      const VI distance = hn::Min(hn::Iota(di, 0) + hn::Set(di, first), hn::Set(di, most));
      const VF product = hn::Set(df, factor) * hn::ConvertTo(df, distance);
      const VF whole = hn::Floor(product);
      const VI shortfall =
          hn::ShiftLeft<16>(TruncateInRange(whole)) - distance * hn::Set(di, fixed);
      least_short = hn::Min(least_short, shortfall);
      most_short = hn::Max(most_short, shortfall);
      largest_fraction = hn::Max(largest_fraction, product - whole);
    }
    // Adding the base would round such a product up for some bases, and not for others.
    if (hn::GetLane(hn::MaxOfLanes(df, largest_fraction)) >= 1 - 0x1p-17f) return std::nullopt;

    const int32_t least_lift = hn::GetLane(hn::MaxOfLanes(di, most_short));
    const int32_t most_lift = hn::GetLane(hn::MinOfLanes(di, least_short)) + 0xFFFF;
    if (least_lift > most_lift) continue;
    // For a ratio such as 127/100, the lead is a multiple of the divisor that is past -least.
    for (int32_t lead = 0; lead < 512; ++lead) {
      const int32_t lift = lead * (fixed & 0xFFFF) & 0xFFFF;
      if (least_lift <= lift && lift <= most_lift) return FixedPoint{fixed, lead};
    }
  }
  return std::nullopt;
}

class FixedPointBlend {
 public:
  // The fraction is a signed word, so the whole part is the nearest whole number.
  HWY_INLINE explicit FixedPointBlend(const FixedPoint& fit)
      : whole_(Word((fit.factor + 0x8000) >> 16)),
        fraction_(Word(fit.factor)),
        lead_(Word(fit.lead)),
        excess_(Word(int64_t{fit.lead} * fit.factor >> 16)) {}

  HWY_INLINE VB operator()(VB base, VB value) const {
    return PackInBlocks(Blend(Lower(base), Lower(value)), Blend(Upper(base), Upper(value)));
  }

 private:
  static HWY_INLINE VW Word(int64_t low_bits) {
    return hn::Set(DW(), static_cast<int16_t>(low_bits));
  }
  static HWY_INLINE VW Lower(VB v) {
    return hn::BitCast(DW(), hn::InterleaveLower(DB(), v, hn::Zero(DB())));
  }
  static HWY_INLINE VW Upper(VB v) {
    return hn::BitCast(DW(), hn::InterleaveUpper(DB(), v, hn::Zero(DB())));
  }

  // The terms may wrap round, but their sum fits.
  HWY_INLINE VW Blend(VW base, VW value) const {
    const VW distance = value - (base - lead_);
    return (base - excess_) + distance * whole_ + hn::MulHigh(distance, fraction_);
  }

  VW whole_, fraction_, lead_, excess_;
};

class FloatBlend {
 public:
  // From 255 on, every value but the base is clamped.
  HWY_INLINE explicit FloatBlend(float factor) : factor_(hn::Set(DF(), std::min(factor, 255.0f))) {
    FUSENORM_UNROLL
    for (int i = 0; i < 4; ++i) {
      const VU bytes = (hn::Iota(DU(), 0) & hn::Set(DU(), 3)) + Constant(DU(), 0x80808000 + 4 * i);
      widening_[i] = hn::BitCast(DB(), bytes);
    }
  }

  HWY_INLINE VB operator()(VB base, VB value) const {
    VI quarters[4];
    FUSENORM_UNROLL
    for (int i = 0; i < 4; ++i) {
      const VF from = Quarter(base, i);
      quarters[i] = TruncateInRange(from + factor_ * (Quarter(value, i) - from));
    }
    return PackInBlocks(hn::ReorderDemote2To(DW(), quarters[0], quarters[1]),
                        hn::ReorderDemote2To(DW(), quarters[2], quarters[3]));
  }

 private:
  // Four bytes of each block.
  HWY_INLINE VF Quarter(VB v, int i) const {
    return hn::ConvertTo(DF(), hn::BitCast(DI(), hn::TableLookupBytesOr0(v, widening_[i])));
  }

  VF factor_;
  VB widening_[4];
};

}  // namespace fusenorm::internal::image::colour::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_COLOUR_BLEND_INL_H_
