// Every rule for when float32 arithmetic is accurate enough, and when a group takes float64.
//
// A call may rule floats out for all its groups. Otherwise each group is judged by its moments, and
// in the backward call once more by its sums. A comparison with NaN fails, so NaN takes doubles.

#if defined(FUSENORM_KERNELS_GROUP_NORM_PRECISION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_PRECISION_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_PRECISION_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_PRECISION_INL_H_
#endif

#include <algorithm>
#include <type_traits>

#include "kernels/group_norm/slab_state.h"
#include "kernels/simd/doubles-inl.h"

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

// Whether all the weights are far from float32's limits, with no beta below `least_beta`.
inline bool WeightsSuitFloats(Weights weights, int64_t channels, double least_beta = -0x1p60) {
  for (int64_t i = 0; i < channels; i += kDoubleLanes) {
    const VD beta = Get(weights.beta + i);
    const auto moderate =
        hn::And(hn::Abs(Get(weights.gamma + i)) < Splat(0x1p60), hn::Abs(beta) < Splat(0x1p60));
    const auto suits = hn::And(moderate, beta >= Splat(least_beta));
    if (!hn::AllFalse(DD(), hn::AndNot(suits, LanesWithin(channels - i)))) return false;
  }
  return true;
}

inline bool ForwardAllowsFloats(const Problem& problem, Weights weights) {
  // In a tiny group or a single row, making float32 coefficients takes longer than they save.
  if (problem.GroupElements() < 16 || problem.spatial == 1) return false;
  // SiLU magnifies the error of z up to eight times, which leaves no room for the extra roundings
  // of a target without a fused multiply-add.
  if (!FUSENORM_HAS_FMA && RulesFor(problem.dtype).is_precise && AddsError(problem.activation)) {
    return false;
  }
  return WeightsSuitFloats(weights, problem.channels);
}

inline bool BackwardAllowsFloats(const Problem& problem, Weights weights) {
  // In a small group, dx often cancels by chance.
  if (problem.GroupElements() < 32 || problem.spatial == 1) return false;
  if (FloatSumsSuffice(problem) || !RulesFor(problem.weight_dtype).is_precise) {
    return WeightsSuitFloats(weights, problem.channels);
  }
  // Here a float32 dgamma and dbeta are made of rounded float32 terms. That is too coarse if every
  // channel's sum cancels, which among only a few channels may happen by chance.
  if (!RulesFor(problem.dtype).is_precise) {
    return problem.channels >= 4 && WeightsSuitFloats(weights, problem.channels);
  }
  // Far out in its negative tail, SiLU's derivative also magnifies the error of z too much.
  return problem.channels >= 16 && WeightsSuitFloats(weights, problem.channels, /*least_beta=*/-5);
}

// Each lane is a group, from group `first` on. Those that do not suit floats take doubles.
HWY_INLINE void RequireDoublesUnless(hn::Mask<DD> suits_floats, int64_t first, SlabState& slab) {
  uint8_t unsuited[8];
  hn::StoreMaskBits(DD(), hn::AndNot(suits_floats, LanesWithin(slab.groups - first)), unsuited);
  bool* needs_doubles = slab.group.needs_doubles + first;
  for (unsigned bits = unsuited[0]; bits != 0; bits >>= 1, ++needs_doubles) {
    if ((bits & 1) == 0 || *needs_doubles) continue;
    *needs_doubles = true;
    ++slab.groups_in_doubles;
  }
}

// Within these limits no float32 coefficient overflows or underflows. A flat group is outside them,
// so that its z is exactly beta.
inline void ChoosePrecisionByMoments(SlabState& slab) {
  std::fill_n(slab.group.needs_doubles, slab.groups, !slab.allows_floats);
  slab.groups_in_doubles = slab.allows_floats ? 0 : slab.groups;
  for (int64_t i = 0; slab.allows_floats && i < slab.groups; i += kDoubleLanes) {
    const VD mean = Get(slab.group.mean + i);
    const VD variance = Get(slab.group.variance + i);
    const VD padded = variance + Splat(slab.problem.epsilon);
    const auto in_range = hn::And(padded > Splat(0x1p-64), padded < Splat(0x1p64));
    RequireDoublesUnless(hn::And(in_range, mean * mean < variance * Splat(0x1p32)), i, slab);
  }
}

// A group keeps to floats only if its largest dx is sure not to be far smaller than the terms that
// are subtracted to make it.
inline void RequireDoublesWhereDxCancels(SlabState& slab) {
  const GroupValues group = slab.group;
  const VD elements = Splat(static_cast<double>(slab.problem.GroupElements()));
  const double most_cancellation = RulesFor(slab.problem.dtype).most_cancellation;
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    const VD variance = Get(group.variance + i);
    const VD scale = Get(group.scale + i);
    const VD shift = Get(group.shift + i);
    const VD slope = Get(group.slope + i);
    // The mean of dx², which is a lower bound of the largest dx².
    const VD mean_square = Get(group.sums.squared + i) * scale * scale / elements - shift * shift -
                           slope * slope * (variance + Splat(2 * slab.problem.epsilon));
    // No x is further from the mean than the root of the sum of all the squared distances.
    const VD largest_term = hn::Abs(shift) + hn::Abs(slope) * hn::Sqrt(variance * elements);
    const VD least_square =
        largest_term * largest_term / Splat(most_cancellation * most_cancellation);
    const auto in_range = hn::And(mean_square > Splat(0x1p-120), mean_square < Splat(0x1p120));
    const auto large_enough = hn::And(in_range, mean_square > least_square);
    RequireDoublesUnless(hn::Or(large_enough, largest_term == Splat(0)), i, slab);
  }
}

}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_PRECISION_INL_H_
