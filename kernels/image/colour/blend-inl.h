// Pillow's blend, base + factor * (value - base) in float32, truncated and clamped to a byte. The
// base is 0 for brightness, the window's mean grey for contrast, and the pixel's grey for
// saturation.
//
// Most factors allow 16-bit integers, which are nearly twice as quick. The rest, round ones such
// as 1.2 above all, bring some product so near a whole number that float32's rounding decides the
// result.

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

// The factor in 65536ths, if that gives float32's result for every base and value.
inline std::optional<int32_t> FixedPointFactor(float factor) {
  if (factor > 100) return std::nullopt;  // The products would not fit a word.
  const auto below = static_cast<int32_t>(factor * 0x1p16f);
  if (static_cast<float>(below) == factor * 0x1p16f) return below;  // Nothing is rounded at all.

  // These count in 2^-24ths. Cutting `fine` short moves a product by less than 256 of them, and
  // float32's two roundings move a result that is not clamped by 256 at most.
  constexpr uint32_t kDoubt = 512;
  const auto fine = static_cast<uint32_t>(factor * 0x1p24f);
  for (const int32_t fixed : {below, below + 1}) {
    const uint32_t coarse = static_cast<uint32_t>(fixed) << 8;
    uint32_t disagreements = 0;
    for (uint32_t distance = 1; distance < 256; ++distance) {
      // The whole parts, in the top 8 bits, must agree. Our product must not be whole itself, or
      // a negative distance would be rounded down to another number.
      const uint32_t ours = coarse * distance, theirs = fine * distance;
      disagreements |=
          (ours ^ (ours - 1)) | (ours ^ (theirs - kDoubt)) | (ours ^ (theirs + kDoubt));
    }
    if (disagreements >> 24 == 0) return fixed;
  }
  return std::nullopt;
}

class FixedPointBlend {
 public:
  // The fraction is a signed word, so the whole part is the nearest whole number.
  HWY_INLINE explicit FixedPointBlend(int32_t factor)
      : whole_(hn::Set(DW(), static_cast<int16_t>((factor + 0x8000) >> 16))),
        fraction_(hn::Set(DW(), static_cast<int16_t>(factor))) {}

  HWY_INLINE VB operator()(VB base, VB value) const {
    return PackInBlocks(Blend(Lower(base), Lower(value)), Blend(Upper(base), Upper(value)));
  }

 private:
  static HWY_INLINE VW Lower(VB v) {
    return hn::BitCast(DW(), hn::InterleaveLower(DB(), v, hn::Zero(DB())));
  }
  static HWY_INLINE VW Upper(VB v) {
    return hn::BitCast(DW(), hn::InterleaveUpper(DB(), v, hn::Zero(DB())));
  }

  HWY_INLINE VW Blend(VW base, VW value) const {
    const VW distance = value - base;
    return base + distance * whole_ + hn::MulHigh(distance, fraction_);
  }

  VW whole_, fraction_;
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
