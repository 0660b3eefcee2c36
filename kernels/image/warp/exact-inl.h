// Interpolation in doubles, with every rounding of the reference's. The taps are two or four, and
// `t` runs from 0 to 1 between the two in the middle.

#if defined(FUSENORM_KERNELS_IMAGE_WARP_EXACT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_WARP_EXACT_INL_H_
#undef FUSENORM_KERNELS_IMAGE_WARP_EXACT_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_WARP_EXACT_INL_H_
#endif

#include "kernels/simd/doubles-inl.h"
#include "kernels/simd/pixel_lanes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::warp::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

HWY_INLINE Wide PromoteInts(VI v) {
  const hn::Half<DI> half;
  return {hn::PromoteTo(DD(), hn::LowerHalf(half, v)), hn::PromoteTo(DD(), hn::UpperHalf(half, v))};
}

// From one channel of pixels. The coefficients are whole, so integers give them sooner.
HWY_INLINE Wide InterpolateChannel(const VI (&taps)[2], int channel, const Wide& t) {
  const VI a = ChannelOfLanes(taps[0], channel), b = ChannelOfLanes(taps[1], channel);
  return PromoteInts(a) + PromoteInts(b - a) * t;
}

HWY_INLINE Wide InterpolateChannel(const VI (&taps)[4], int channel, const Wide& t) {
  const VI a = ChannelOfLanes(taps[0], channel), b = ChannelOfLanes(taps[1], channel);
  const VI c = ChannelOfLanes(taps[2], channel), d = ChannelOfLanes(taps[3], channel);
  const VI cube = (d - c) - (a - b), square = (a - b) - cube;
  return PromoteInts(b) +
         t * (PromoteInts(c - a) + t * (PromoteInts(square) + t * PromoteInts(cube)));
}

// From the results of those.
HWY_INLINE Wide InterpolateRows(const Wide (&taps)[2], const Wide& t) {
  return taps[0] + (taps[1] - taps[0]) * t;
}

HWY_INLINE Wide InterpolateRows(const Wide (&taps)[4], const Wide& t) {
  const auto& [a, b, c, d] = taps;
  const Wide square = (a - b) + (a - b) + c - d, cube = b - a - c + d;
  return b + t * ((c - a) + t * (square + t * cube));
}

}  // namespace fusenorm::internal::image::warp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_WARP_EXACT_INL_H_
