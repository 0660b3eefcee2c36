// Interpolation in floats, which takes half the time of doubles, and a test of whether it is sure
// to give the same level. A level is the value rounded down, so only a value that is nearly whole
// is in doubt. Roundings here never reach the output, so multiply-adds may be fused.

#if defined(FUSENORM_KERNELS_IMAGE_WARP_ESTIMATE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_WARP_ESTIMATE_INL_H_
#undef FUSENORM_KERNELS_IMAGE_WARP_ESTIMATE_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_WARP_ESTIMATE_INL_H_
#endif

#include "kernels/simd/pixel_lanes-inl.h"
#include "kernels/simd/truncate-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::warp::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// Estimates are fixed-point numbers, with this many units to a level.
inline constexpr int kUnitsPerLevel = 1 << 16;

// More units than an estimate can be off by. With the worst pixels, the roundings of the fractions,
// the weights and the sums add up to under 7 for bilinear, and under 25 for bicubic. A power of two
// lets a mask do the comparison.
template <int kTaps>
inline constexpr int kMostError = kTaps == 2 ? 8 : 32;

HWY_INLINE void EstimateWeights(VF t, VF (&weights)[2]) {
  weights[0] = hn::Set(DF(), 1) - t;
  weights[1] = t;
}

HWY_INLINE void EstimateWeights(VF t, VF (&weights)[4]) {
  const VF rest = hn::Set(DF(), 1) - t, dip = t * (t - hn::Set(DF(), 1));
  weights[0] = dip * rest;
  weights[3] = dip * t;
  weights[1] = rest - weights[0];
  weights[2] = t - weights[3];
}

// The order of a sum's terms. The outer taps weigh least, so taking them first rounds least.
template <int kTaps>
constexpr int SummedTap(int term) {
  return (term + kTaps - 1) % kTaps;
}

template <int kTaps>
HWY_INLINE VF EstimateChannel(const VI (&taps)[kTaps], int channel, const VF (&weights)[kTaps]) {
  VF sum = hn::Zero(DF());
  FUSENORM_UNROLL
  for (int term = 0; term < kTaps; ++term) {
    const int i = SummedTap<kTaps>(term);
    const VF value = hn::ConvertTo(DF(), ChannelOfLanes(taps[i], channel));
    sum = term == 0 ? value * weights[i] : hn::MulAdd(value, weights[i], sum);
  }
  return sum;
}

// Writes the pixels, and says whether they are sure to be the reference's. With one row of taps,
// `fraction_y` must be 0.
template <int kChannels, int kRows, int kTaps>
HWY_INLINE bool Estimate(const VI (&taps)[kRows][kTaps], VF fraction_x, VF fraction_y, VI& pixels) {
  VF weights_x[kTaps], weights_y[kTaps];
  EstimateWeights(fraction_x, weights_x);
  EstimateWeights(fraction_y, weights_y);
  VF sums[kChannels];
  FUSENORM_UNROLL
  for (int term = 0; term < kRows; ++term) {
    const int i = SummedTap<kRows>(term);
    const VF unit = hn::Set(DF(), kUnitsPerLevel), weight = kRows == 1 ? unit : weights_y[i] * unit;
    FUSENORM_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      // With this start the estimate is never too low, and is in doubt only just above a level.
      const VF sum = term == 0 ? hn::Set(DF(), kMostError<kTaps>) : sums[c];
      sums[c] = hn::MulAdd(EstimateChannel(taps[i], c, weights_x), weight, sum);
    }
  }

  VI levels[kChannels], clearances[kChannels];  // a clearance is 0 when in doubt
  FUSENORM_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    const VI units = TruncateInRange(sums[c]);
    levels[c] = hn::ShiftRight<16>(units);
    clearances[c] = units & StoredConstant<kUnitsPerLevel - 2 * kMostError<kTaps>>();
  }
  pixels = JoinChannelLanes(levels);
  // Joining saturates, so it leaves a byte of 0 only for a clearance of 0.
  const auto is_nearly_whole = hn::BitCast(DB(), JoinChannelLanes(clearances)) == hn::Zero(DB());
  constexpr uint32_t kChannelBytes = kChannels == 4 ? 0xFFFFFFFF : 0xFFFFFF;
  const VI doubts =
      hn::BitCast(DI(), hn::VecFromMask(DB(), is_nearly_whole)) & StoredConstant<kChannelBytes>();
  // Sixteen taps take long to compare, so that is put off until there is a doubt.
  if (kRows == 4 && hn::AllTrue(DI(), doubts == hn::Zero(DI()))) return true;

  // Equal taps give exactly their value. That is common, and is no reason for doubt.
  VI differences = hn::Zero(DI());
  FUSENORM_UNROLL
  for (int i = 1; i < kRows * kTaps; ++i) {
    differences = differences | (taps[i / kTaps][i % kTaps] ^ taps[0][0]);
  }
  return hn::AllTrue(DI(), (doubts & differences) == hn::Zero(DI()));
}

}  // namespace fusenorm::internal::image::warp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_WARP_ESTIMATE_INL_H_
