// The arithmetic of the forward call, in the order in which it runs on a slab.

#include "kernels/group_norm/kernels.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/group_norm/forward.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/group_norm/activation-inl.h"
#include "kernels/group_norm/coefficients-inl.h"
#include "kernels/group_norm/map-inl.h"
#include "kernels/group_norm/precision-inl.h"
#include "kernels/group_norm/sum-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {
namespace {

// Sums u and u², where u is x or else x - pivot.
template <bool kAboutPivot>
struct SumPowers {
  using Sum = Wide;
  static constexpr int kUnroll = 2;
  static constexpr bool kReadsDy = false, kSumsSquares = false;

  template <class Columns>
  HWY_INLINE explicit SumPowers(const Columns& at)
      : pivot(kAboutPivot ? at.Load(at.doubles.anchor) : Wide{Splat(0), Splat(0)}) {}

  template <class Access, typename T>
  HWY_INLINE void Add(const Access& access, const T* x, const T* /*dy*/,
                      Sums<Sum, VF>& sums) const {
    const Wide u = kAboutPivot ? access.ZeroTheRest(access.Doubles(x) - pivot) : access.Doubles(x);
    sums.plain = AddOnMultiplier(sums.plain, u);
    sums.times_x = MulAdd(u, u, sums.times_x);
  }

  static void Pass(const Job& job, const Panel& panel) {
    WithFloatType(job.slab.problem.dtype,
                  [&](auto t) { Summer<decltype(t), SumPowers>::Run(job, panel); });
  }

  Wide pivot;
};

Sums<double*> SumsOfGroups(const SlabState& slab) {
  if (slab.sums_by_groups) return slab.sums;
  SumEachGroup<0>(slab, slab.sums.plain, slab.group.sums.plain);
  SumEachGroup<0>(slab, slab.sums.times_x, slab.group.sums.times_x);
  return slab.group.sums;
}

struct MeanAndVariance {
  VD mean;
  VD variance;
};

// Divides, and does not multiply by a reciprocal, so that the moments of equal values are exact.
HWY_INLINE MeanAndVariance MomentsAt(const SlabState& slab, const Sums<double*>& sums, int64_t i) {
  const VD elements = Splat(static_cast<double>(slab.problem.GroupElements()));
  const VD mean = Get(sums.plain + i) / elements;
  const VD variance = Get(sums.times_x + i) / elements - mean * mean;
  return {mean, hn::IfThenZeroElse(variance < Splat(0), variance)};
}

// True if some variance lost too many digits to its mean, so that the slab must be summed again.
// Such a group's pivot is then its mean. The others' is 0, which gives them the same sums again.
bool FindMoments(SlabState& slab) {
  const Sums<double*> sums = SumsOfGroups(slab);
  const VD most_ratio = Splat(RulesFor(slab.problem.dtype).most_mean2_per_variance);
  bool sum_again = false;
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    const auto [mean, variance] = MomentsAt(slab, sums, i);
    const auto lost_digits = mean * mean > variance * most_ratio;
    Put(mean, slab.group.mean + i);
    Put(variance, slab.group.variance + i);
    Put(hn::IfThenElseZero(lost_digits, mean), slab.group.pivot + i);
    sum_again |= !hn::AllFalse(DD(), hn::And(lost_digits, LanesWithin(slab.groups - i)));
  }
  if (!sum_again) return false;
  if (slab.sums_by_groups) {
    std::copy_n(slab.group.pivot, slab.groups, slab.doubles.anchor);
  } else {
    SpreadToColumns(slab, slab.group.pivot, slab.doubles.anchor);
  }
  return true;
}

void RefineMoments(SlabState& slab) {
  const Sums<double*> sums = SumsOfGroups(slab);
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    const auto [mean, variance] = MomentsAt(slab, sums, i);
    Put(Get(slab.group.pivot + i) + mean, slab.group.mean + i);
    Put(variance, slab.group.variance + i);
  }
}

void PrepareMap(SlabState& slab) {
  FindScales(slab);
  ChoosePrecisionByMoments(slab);
  if (slab.AnyInFloats()) WriteFloatAffine(slab, ArgumentFactor(slab.problem.activation));
  if (slab.AnyInDoubles()) WriteDoubleAffine(slab);
}

template <typename T, Activation kActivation>
struct YInFloats {
  static constexpr bool kReadsDy = false, kInFloats = true;

  template <class Columns>
  HWY_INLINE explicit YInFloats(const Columns& at) : scaled_z(at.FloatAffine()) {}

  template <class Access>
  HWY_INLINE VF operator()(const Access& access, const T* x, const T* /*dy*/) const {
    return ActivateScaled<T>(kActivation, scaled_z(access.Floats(x)));
  }

  Affine<VF> scaled_z;
};

struct YInDoubles {
  static constexpr bool kReadsDy = false, kInFloats = false;

  template <class Columns>
  HWY_INLINE explicit YInDoubles(const Columns& at)
      : z(at.DoubleAffine()), activation(at.activation) {}

  template <class Access, typename T>
  HWY_INLINE VF operator()(const Access& access, const T* x, const T* /*dy*/) const {
    return Activate(activation, z(access.Doubles(x)));
  }

  Affine<Wide> z;
  Activation activation;
};

constexpr ForwardKernels kKernels = [] {
  ForwardKernels kernels{};
  kernels.allows_floats = &ForwardAllowsFloats;
  kernels.sum = &SumPowers<false>::Pass;
  kernels.find_moments = &FindMoments;
  kernels.sum_about_pivot = &SumPowers<true>::Pass;
  kernels.refine_moments = &RefineMoments;
  kernels.prepare_map = &PrepareMap;
  kernels.map_floats = &PassInFloats<Mapper, YInFloats>;
  kernels.map_doubles = &PassInDoubles<Mapper, YInDoubles>;
  return kernels;
}();

}  // namespace
}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::group_norm {
const PerTarget<const ForwardKernels*> kForwardKernels = FUSENORM_PER_TARGET(kKernels, nullptr);
}  // namespace fusenorm::internal::group_norm
#endif
