// Linear interpolation in 16-bit words, with the levels that doubles give.
//
// The level between a and b is a + floor((b - a) t). As t grows, that changes for some pair of
// bytes only where t passes a ratio p / q with q up to 255. Such ratios lie more than 2^-16 apart,
// so between any two there is a weight of 16 bits, which gives the same levels as every t there.

#if defined(FUSENORM_KERNELS_IMAGE_WARP_WORD_WEIGHT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_WARP_WORD_WEIGHT_INL_H_
#undef FUSENORM_KERNELS_IMAGE_WARP_WORD_WEIGHT_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_WARP_WORD_WEIGHT_INL_H_
#endif

#include <cmath>

#include "kernels/simd/pixel_lanes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// The least q of a ratio from `below` to `below + 1` units of 2^-16, or 0 if none lies there.
HWY_INLINE int32_t DenominatorWithin(int32_t below) {
  const hn::RebindToUnsigned<DW> d;
  const auto above = hn::Set(d, static_cast<uint16_t>(below + 1));
  auto q = hn::Iota(d, 1);
  for (int32_t first = 1; first < 256; first += 2 * kLanes, q += hn::Set(d, 2 * kLanes)) {
    // The product wraps around, which leaves how far it is past a whole number.
    const auto is_within = hn::SaturatedSub(q * above, q) == hn::Zero(d);
    if (!hn::AllFalse(d, is_within)) {
      return (first + static_cast<int32_t>(hn::FindFirstTrue(d, is_within))) % 256;
    }
  }
  return 0;
}

// The weight for every fraction within `error` of `t`, or 0 if they may need different ones.
HWY_INLINE int32_t WordWeight(double t, double error) {
  const auto below = static_cast<int32_t>((t - error) * 65536);
  const auto above = static_cast<int32_t>((t + error) * 65536) + 1;
  if (above - below > 1) return 0;
  const int32_t q = DenominatorWithin(below);
  if (q == 0) return below;
  const double past_ratio = t * q - std::floor(t * q + 0.5);
  if (std::abs(past_ratio) <= error * q) return 0;
  return past_ratio > 0 ? above : below;
}

// Each word of `weights` is the WordWeight of its pixel.
HWY_INLINE VI InterpolateInWords(VI first, VI second, VW weights) {
  const auto interpolate = [&](VW a, VW b) HWY_ATTR {
    // The product takes a weight of a half or more as negative, and so comes out b - a too low.
    const VW difference = b - a;
    return a + (difference & hn::BroadcastSignBit(weights)) + hn::MulHigh(difference, weights);
  };
  const VW low = hn::Set(DW(), 0xFF);
  const hn::RebindToUnsigned<DW> d;
  const VW even = interpolate(hn::BitCast(DW(), first) & low, hn::BitCast(DW(), second) & low);
  const VW odd = interpolate(hn::BitCast(DW(), hn::ShiftRight<8>(hn::BitCast(d, first))),
                             hn::BitCast(DW(), hn::ShiftRight<8>(hn::BitCast(d, second))));
  return hn::BitCast(DI(), even | hn::ShiftLeft<8>(odd));
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_WARP_WORD_WEIGHT_INL_H_
