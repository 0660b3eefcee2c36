// The arithmetic of the forward call, in the order in which it runs on a slab.

#include "kernels/group_norm/kernels.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/group_norm/forward.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>

#include "kernels/group_norm/activation-inl.h"
#include "kernels/group_norm/coefficients-inl.h"
#include "kernels/group_norm/map-inl.h"
#include "kernels/group_norm/precision-inl.h"
#include "kernels/group_norm/sum-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {
namespace {

void SpreadPivots(const SlabState& slab) {
  if (!slab.sums_by_groups) {
    SpreadToColumns(slab, slab.group.pivot, slab.doubles.anchor);
    return SpreadMarks(slab);
  }
  std::copy_n(slab.group.pivot, slab.groups, slab.doubles.anchor);
  if (slab.IsMixed()) std::copy_n(slab.group.mark, slab.groups, slab.marks);
}

// The mean of a few of a group's values if they lie close together for their size, or else 0.
double GuessPivot(const Job& job, int64_t group, double most_range) {
  constexpr int64_t kProbes = 8;
  const Problem& problem = job.slab.problem;
  double sum = 0;
  double least = INFINITY;
  double most = -INFINITY;
  for (int64_t i = 0; i < kProbes; ++i) {
    const int64_t channel = group * problem.group_channels + i * problem.group_channels / kProbes;
    // Steps of a little under an eighth, so as not to keep to one column of an image.
    const int64_t index = job.slab.IndexOf(channel, (i * 31 + 15) * problem.spatial / 257);
    const double value = LoadElement(problem.dtype, job.x, index);
    sum += value;
    least = std::min(least, value);
    most = std::max(most, value);
    if (!((most - least) * static_cast<double>(i + 1) < std::abs(sum) * most_range)) return 0;
  }
  return std::isfinite(sum) ? sum / kProbes : 0;
}

// A group whose mean is large against its spread, such as a dead channel's, has to be summed about
// a pivot. Guessing one from a few values saves reading the group twice. True if some pivot is not
// 0. About a pivot of 0, a group has the same sums from either kernel.
bool GuessPivots(SlabState& slab, const Job& job) {
  const Problem& problem = slab.problem;
  slab.marked_groups = 0;
  // Where groups share their cache lines, so do the values that are read here.
  if (problem.GroupElements() < (problem.layout == Layout::kNHWC ? 1024 : 8192)) {
    std::fill_n(slab.group.pivot, slab.groups, 0);
    return false;
  }
  // A few values span about three deviations.
  const double most_range = 3 / std::sqrt(RulesFor(problem.dtype).most_mean2_per_variance);
  bool any = false;
  for (int64_t i = 0; i < slab.groups; ++i) {
    slab.group.pivot[i] = GuessPivot(job, i, most_range);
    any |= slab.group.pivot[i] != 0;
  }
  if (any) SpreadPivots(slab);
  return any;
}

// Sums u and u², where u is x or else x - pivot.
template <bool kAboutPivot>
struct SumPowers {
  using Sum = Wide;
  static constexpr int kUnroll = 2;
  static constexpr Takes kTakes = kAboutPivot ? Takes::kMarked : Takes::kAll;
  static constexpr Finds kFinds = Finds::kSums;
  static constexpr bool kReadsDy = false;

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

// True if some variance lost too many digits to the distance between the mean and the pivot. Such a
// group is marked, to be summed again about its mean.
bool FindMoments(SlabState& slab) {
  const Sums<double*> sums = SumsOfGroups(slab);
  const GroupValues group = slab.group;
  const VD most_ratio = Splat(RulesFor(slab.problem.dtype).most_mean2_per_variance);
  int64_t marked = 0;
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    const auto [from_pivot, variance] = MomentsAt(slab, sums, i);
    const VD mean = Get(group.pivot + i) + from_pivot;
    Put(mean, group.mean + i);
    Put(mean, group.pivot + i);
    Put(variance, group.variance + i);
    marked += SetMarks(from_pivot * from_pivot > variance * most_ratio, i, slab);
  }
  slab.marked_groups = marked;
  if (marked != 0) SpreadPivots(slab);
  return marked != 0;
}

void RefineMoments(SlabState& slab) {
  const Sums<double*> sums = SumsOfGroups(slab);
  const GroupValues group = slab.group;
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    const auto [from_pivot, variance] = MomentsAt(slab, sums, i);
    const auto unmarked = Get(group.mark + i) == Splat(0);
    Put(Get(group.pivot + i) + hn::IfThenZeroElse(unmarked, from_pivot), group.mean + i);
    Put(hn::IfThenElse(unmarked, Get(group.variance + i), variance), group.variance + i);
  }
}

void PrepareMap(SlabState& slab) {
  FindScales(slab);
  ChoosePrecisionByMoments(slab, /*sums_x=*/false);
  SpreadMarks(slab);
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

  template <typename T>
  static HWY_INLINE VF InFloats(const AnyColumns& at, VF x, VF /*dy*/) {
    return ActivateScaled<T>(at.activation, at.FloatAffine()(x));
  }

  Affine<Wide> z;
  Activation activation;
};

constexpr ForwardKernels kKernels = [] {
  ForwardKernels kernels{};
  kernels.allows_floats = &ForwardAllowsFloats;
  kernels.guess_pivots = &GuessPivots;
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
