// Every rule for when float32 arithmetic is accurate enough, and when a group takes float64.
//
// A call's shape and types may rule floats out for all its groups. Otherwise each group is judged
// by its own weights and moments, and in the backward call once more by its sums. A comparison with
// NaN fails, so NaN takes doubles.
//
// The hard part of the accuracy standard is y near 0, where gamma's term and beta cancel, yet the
// error must stay relative. Four things meet it:
// 1. Moments are summed in float64, in short chains that are then added in pairs. If the mean is so
//    large against the spread that the variance would lose digits, the group is summed once more,
//    about that mean. In a large group a few sampled values usually show this beforehand.
// 2. Each channel is anchored where its y is 0: y = (x - anchor) * scale + offset. The difference
//    is exact where y is small, and the offset is never larger than y, so nothing cancels. The
//    backward call gets ReLU's sign from the same formula.
// 3. Unusual and tiny groups take float64 throughout, in loops of their own. Such a group slows
//    only itself, and in kNHWC and kNC4HW4 the channels that share its vectors.
// 4. The backward sum also takes the gradient's squares, which bound the largest dx from below.
//    Where dx may be far smaller than its terms, as when dy is constant, the group takes float64.
//
// Results are rounded to nearest. A float32 that lies exactly between two bfloat16 values goes away
// from zero, which is quicker and no less accurate.

#if defined(FUSENORM_KERNELS_GROUP_NORM_PRECISION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_PRECISION_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_PRECISION_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_PRECISION_INL_H_
#endif

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "kernels/group_norm/activation-inl.h"
#include "kernels/group_norm/groups-inl.h"
#include "kernels/group_norm/kernels.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// What depends on the tensor's type.
struct TypeRules {
  // The type is as precise as float32 arithmetic, whose errors therefore show in the result.
  bool is_precise;
  // A variance from the sums of x and x² loses a factor of mean² / variance in precision. Beyond
  // this factor, the group is summed again about its mean.
  double most_mean2_per_variance;
  // How many times smaller than its terms dx may be in floats. Those err by up to 6 * 2^-24 of the
  // terms, and a float32 dx may err by 64 * 2^-24 of its largest value. A 16-bit dx may err by much
  // more, but the float32 sums cannot measure a deeper cancellation.
  double most_cancellation;
};

constexpr TypeRules RulesFor(DType dtype) {
  switch (dtype) {
    case DType::kF32:
      return {true, 8, 8};
    case DType::kF16:
    case DType::kBF16:
      return {false, 128, 256};
    case DType::kU8:
    case DType::kI8:
      break;
  }
  FUSENORM_UNREACHABLE();
}

// Whether the activation and its derivative round, and magnify the error of their argument.
constexpr bool AddsError(Activation activation) {
  switch (activation) {
    case Activation::kNone:
    case Activation::kRelu:
      return false;
    case Activation::kSilu:
      return true;
  }
  FUSENORM_UNREACHABLE();
}

// A float32 dgamma or dbeta must stay accurate when its terms cancel. So for a float32 tensor, even
// the backward pass in floats adds its terms up in doubles, about a pivot of 0.
template <typename T>
inline constexpr bool kAccumulatesInDoubles = std::is_same_v<T, float>;

inline bool AccumulatesInDoubles(DType dtype) {
  return WithElementType(dtype, [](auto t) { return kAccumulatesInDoubles<decltype(t)>; });
}

// Whether that pass's sums are as good as those of the pass in doubles. If so, a group whose dx
// turns out to cancel need not be summed again.
inline bool FloatSumsSuffice(const Problem& problem) {
  return AccumulatesInDoubles(problem.dtype) && !AddsError(problem.activation);
}

// Fills Weights::extreme. A weight is extreme unless it is far from float32's limits.
inline void FindExtremeWeights(Weights weights, int64_t groups, int64_t group_channels) {
  constexpr double kLimit = 0x1p60;
  std::fill_n(weights.extreme, groups, 0);
  for (int64_t i = 0, channels = groups * group_channels; i < channels; i += kDoubleLanes) {
    const auto moderate = hn::And(hn::Abs(Get(weights.gamma + i)) < Splat(kLimit),
                                  hn::Abs(Get(weights.beta + i)) < Splat(kLimit));
    if (hn::AllTrue(DD(), moderate)) continue;
    for (int64_t c = i; c < std::min(i + kDoubleLanes, channels); ++c) {
      if (std::abs(weights.gamma[c]) < kLimit && std::abs(weights.beta[c]) < kLimit) continue;
      weights.extreme[c / group_channels] = 1;
    }
  }
}

inline bool ForwardAllowsFloats(const Problem& problem) {
  // In a tiny group or a single row, making float32 coefficients takes longer than they save.
  if (problem.GroupElements() < 16 || problem.spatial == 1) return false;
  // SiLU magnifies the error of z up to eight times, which leaves no room for the extra roundings
  // of a target without a fused multiply-add.
  return FUSENORM_HAS_FMA || !RulesFor(problem.dtype).is_precise || !AddsError(problem.activation);
}

inline bool BackwardAllowsFloats(const Problem& problem) {
  // In a small group, dx often cancels by chance.
  if (problem.GroupElements() < 32 || problem.spatial == 1) return false;
  if (FloatSumsSuffice(problem) || !RulesFor(problem.weight_dtype).is_precise) return true;
  // Here a float32 dgamma and dbeta are made of rounded float32 terms. That is too coarse if every
  // channel's sum cancels, which among only a few channels may happen by chance.
  return problem.channels >= (RulesFor(problem.dtype).is_precise ? 16 : 4);
}

// Each lane is a group, from group `first` on. Gives the groups new marks, and counts them.
HWY_INLINE int64_t SetMarks(hn::Mask<DD> marked, int64_t first, const SlabState& slab) {
  marked = hn::And(marked, LanesWithin(slab.groups - first));
  Put(hn::IfThenElseZero(marked, Splat(1)), slab.group.mark + first);
  return static_cast<int64_t>(hn::CountTrue(DD(), marked));
}

// Within these limits no float32 coefficient overflows or underflows, and a mean costs no digits. A
// flat group's mean is one of its values, so x - mean is exact however large that is. Only sums of
// x itself, which the backward call may take, set it a limit.
inline void ChoosePrecisionByMoments(SlabState& slab, bool sums_x) {
  slab.marked_groups = slab.groups;
  if (!slab.allows_floats) return;
  const GroupValues group = slab.group;
  int64_t marked = 0;
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    const VD mean = Get(group.mean + i);
    const VD variance = Get(group.variance + i);
    const VD padded = variance + Splat(slab.problem.epsilon);
    const auto in_range = hn::And(padded > Splat(0x1p-64), padded < Splat(0x1p64));
    const auto flat =
        hn::And(variance == Splat(0), hn::PromoteTo(DD(), hn::DemoteTo(DHalf(), mean)) == mean);
    const VD spread2 = hn::IfThenElse(flat, sums_x ? padded : Splat(0x1p64), variance);
    const auto suits = hn::And(hn::And(in_range, mean * mean < spread2 * Splat(0x1p32)),
                               Get(slab.weights.extreme + i) == Splat(0));
    marked += SetMarks(hn::Not(suits), i, slab);
  }
  slab.marked_groups = marked;
}

// In places, SiLU's derivative in floats has a relative error well above the usual 6 * 2^-24: far
// from 0 on either side, and around its own zero. This finds, for each group, the sum of
// (gamma * dz * m)² over the channels whose z lies there, m being how many times larger that error
// is. False if there are none.
inline bool SumMagnifiedSquares(const SlabState& slab, double* of_groups) {
  if (!RulesFor(slab.problem.dtype).is_precise || !AddsError(slab.problem.activation)) return false;
  constexpr double kZeroOfDerivative = -1.2784645427610738;
  double* const of_channels = slab.float_sums.plain;  // not yet in use
  const LaneGroups* lanes = slab.lane_groups;
  bool any = false;
  for (int64_t i = 0; i < slab.channels; i += kDoubleLanes, ++lanes) {
    // A channel's z is taken to be spread about beta as the group's x is about its mean.
    const VD beta = Get(slab.weights.beta + i);
    const VD scale = Spread(slab.group.scale, *lanes) * Get(slab.weights.gamma + i);
    const VD off_zero = beta - Splat(kZeroOfDerivative);
    const VD distance2 = off_zero * off_zero + scale * scale * Spread(slab.group.variance, *lanes);
    // Beyond 17 the derivative is exactly 1.
    const VD far_out = hn::Max(beta * Splat(-0.6), hn::Min(beta, Splat(17)) * Splat(0.25));
    const VD m2 = hn::Max(far_out * far_out, Splat(0.64) / distance2);
    const auto magnified = hn::And(m2 > Splat(4), LanesWithin(slab.channels - i));
    Put(hn::IfThenElseZero(magnified, m2 * Get(slab.sums.squared + i)), of_channels + i);
    any |= !hn::AllFalse(DD(), magnified);
  }
  if (any) SumEachGroup<2>(slab, of_channels, of_groups);
  return any;
}

// A dx of more than this many times its root mean square is too rare to look for.
inline constexpr double kMostPeak = 16;

// Works a channel's dx out in doubles at some evenly spread positions, until one is above `least`.
inline bool SomeDxExceeds(double least, const Job& job, int64_t group, int64_t channel) {
  const SlabState& slab = job.slab;
  const Problem& problem = slab.problem;
  // Far fewer than the group has, or it would be quicker to take doubles for all of them.
  const int64_t tries = std::clamp<int64_t>(problem.GroupElements() / 16, 16, 2048);
  // An odd step does not keep to a few columns of an image whose width is a power of two.
  const int64_t step = problem.spatial / tries | 1;
  const int64_t first = slab.IndexOf(channel, 0);
  const int64_t stride = problem.SpatialStride();
  const VD scale = Splat(slab.group.scale[group] * slab.weights.gamma[channel]);
  for (int64_t position = 0; position < problem.spatial;) {
    double x[kDoubleLanes];
    double dy[kDoubleLanes];
    for (int lane = 0; lane < kDoubleLanes; ++lane, position += step) {
      const int64_t index = first + std::min(position, problem.spatial - 1) * stride;
      x[lane] = LoadElement(problem.dtype, job.x, index);
      dy[lane] = LoadElement(problem.dtype, job.dy, index);
    }
    const VD centred = Get(x) - Splat(slab.group.mean[group]);
    const VD z = hn::MulAdd(centred, scale, Splat(slab.weights.beta[channel]));
    const VD dx = ThroughActivation(problem.activation, z, Get(dy)) * scale -
                  (centred * Splat(slab.group.slope[group]) + Splat(slab.group.shift[group]));
    if (!hn::AllFalse(DD(), hn::Abs(dx) > Splat(least))) return true;
  }
  return false;
}

// A group keeps to floats only if its largest dx is sure not to be far smaller than the terms that
// are subtracted to make it, or than what SiLU magnifies. Loose bounds clear most groups at once,
// and the rest are marked. True if some of those are only in doubt; see UnmarkWhereDxIsLarge.
inline bool MarkWhereDxMayCancel(SlabState& slab) {
  const GroupValues group = slab.group;
  const auto elements = static_cast<double>(slab.problem.GroupElements());
  const double most_cancellation = RulesFor(slab.problem.dtype).most_cancellation;
  const VD most_ratio2 = Splat(most_cancellation * most_cancellation);
  const bool any_magnified = SumMagnifiedSquares(slab, group.doubted_square);
  int64_t marked = 0;
  bool any_in_doubt = false;
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    const VD variance = Get(group.variance + i);
    const VD shift = Get(group.shift + i);
    const VD slope = Get(group.slope + i);
    const VD to_mean_square = Get(group.scale + i) * Get(group.scale + i) * Splat(1 / elements);
    // The mean of dx², which is a lower bound of the largest dx².
    const VD mean_square = Get(group.sums.squared + i) * to_mean_square - shift * shift -
                           slope * slope * (variance + Splat(2 * slab.problem.epsilon));
    const VD most_term2 = mean_square * most_ratio2;
    auto eligible = hn::And(mean_square > Splat(0x1p-120), mean_square < Splat(0x1p120));
    if (any_magnified) {
      const VD magnified = Get(group.doubted_square + i) * to_mean_square;
      eligible = hn::And(eligible, magnified + magnified < most_term2);
    }
    // No x is further from the mean than the root of the sum of all the squared distances.
    const VD slope_term = hn::Abs(slope) * hn::Sqrt(variance);
    const VD largest_term = hn::Abs(shift) + slope_term * Splat(std::sqrt(elements));
    const auto cleared = hn::Or(hn::And(eligible, largest_term * largest_term < most_term2),
                                largest_term == Splat(0));
    const auto in_floats = hn::And(Get(group.mark + i) == Splat(0), LanesWithin(slab.groups - i));
    // If even a typical term is too large, a closer look would not help.
    const VD usual_term = (hn::Abs(shift) + slope_term) * Splat(1 / kMostPeak);
    const auto in_doubt = hn::And(hn::AndNot(cleared, hn::And(in_floats, eligible)),
                                  usual_term * usual_term < most_term2);
    Put(hn::IfThenElseZero(in_doubt, mean_square), group.doubted_square + i);
    any_in_doubt |= !hn::AllFalse(DD(), in_doubt);
    marked += SetMarks(hn::Not(hn::And(in_floats, cleared)), i, slab);
  }
  slab.marked_groups = marked;
  return any_in_doubt;
}

// The closer look, once a pass has found how far out each channel's x reaches. That gives the
// largest term. If the mean of dx² is still too small for it, a large dx is sought in that channel.
inline void UnmarkWhereDxIsLarge(SlabState& slab, const Job& job) {
  const GroupValues group = slab.group;
  const int64_t size = slab.problem.group_channels;
  for (int64_t i = 0; i < slab.groups; ++i) {
    if (group.doubted_square[i] == 0) continue;
    const double* reaches = slab.sums.reach;
    const int64_t channel =
        std::max_element(reaches + i * size, reaches + (i + 1) * size) - reaches;
    const double reach = reaches[channel] + std::abs(group.pivot[i] - group.mean[i]);
    const double largest_term = std::abs(group.shift[i]) + std::abs(group.slope[i]) * reach;
    const double least = largest_term / RulesFor(slab.problem.dtype).most_cancellation;
    const double typical = std::sqrt(group.doubted_square[i]);
    if (typical > least || (typical * kMostPeak > least && SomeDxExceeds(least, job, i, channel))) {
      group.mark[i] = 0;
      --slab.marked_groups;
    }
  }
}

}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_PRECISION_INL_H_
