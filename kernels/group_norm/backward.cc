// The arithmetic of the backward call, in the order in which it runs on a slab. With r for a
// group's scale, n for its number of elements, and dz for dy taken back through the activation:
//
//   dbeta  = sum(dz)                                    over a channel
//   dgamma = sum(dz * (x - mean)) * r                   over a channel
//   shift  = sum(gamma * dz) * r / n                    over a group
//   slope  = sum(gamma * dz * (x - mean)) * r³ / n      over a group
//   dx     = dz * gamma * r - ((x - mean) * slope + shift)
//
// In floats, x - mean would round. So the passes measure x from a pivot instead, and the kernels
// between them make up for it: x - mean = (x - pivot) + gap, where gap = pivot - mean.

#include "kernels/group_norm/kernels.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/group_norm/backward.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <cmath>
#include <cstring>

#include "kernels/group_norm/activation-inl.h"
#include "kernels/group_norm/coefficients-inl.h"
#include "kernels/group_norm/map-inl.h"
#include "kernels/group_norm/precision-inl.h"
#include "kernels/group_norm/sum-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {
namespace {

// A pivot is near the mean, but has so few significant bits that x - pivot seldom rounds.
void FindPivots(const SlabState& slab) {
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    // Adding a large number and taking it away again rounds the mean to a multiple of that number's
    // last bit, which here is worth between a quarter and a half of the standard deviation.
    const VD large = hn::Sqrt(Get(slab.group.variance + i)) * Splat(0x1p51);
    const VD rounded = (Get(slab.group.mean + i) + large) - large;
    Put(hn::PromoteTo(DD(), hn::DemoteTo(DHalf(), rounded)), slab.group.pivot + i);
  }
}

// Every slab begins here, since this decides which groups take floats.
void PrepareSumInFloats(SlabState& slab) {
  FindScales(slab);
  ChoosePrecisionByMoments(slab, AccumulatesInDoubles(slab.problem.dtype));
  if (!slab.AnyInFloats()) return;
  if (slab.problem.activation == Activation::kNone) {  // z is not needed, but dx needs the scale
    SpreadToColumns(slab, slab.group.scale, slab.floats.scale, slab.weights.gamma);
  } else {
    WriteFloatAffine(slab, 1);
  }
  FindPivots(slab);
  SpreadToColumns(slab, slab.group.pivot, slab.floats.pivot);
}

// Only a slab with a group in doubt needs this, so as a rule it is a pass of its own. A very large
// slab has it done within the sum instead; see CacheHints::early_reach.
struct FindReach {
  using Sum = VF;
  static constexpr int kUnroll = 2;
  static constexpr Takes kTakes = Takes::kMarked;
  static constexpr Finds kFinds = Finds::kReach;
  static constexpr bool kReadsDy = false;

  template <class Columns>
  HWY_INLINE explicit FindReach(const Columns& at) : pivot(at.Load(at.floats.pivot)) {}

  template <class Access, typename T, class AnySums>
  HWY_INLINE void Add(const Access& access, const T* x, const T* /*dy*/, AnySums& sums) const {
    sums.reach = hn::Max(sums.reach, hn::Abs(access.ZeroTheRest(access.Floats(x) - pivot)));
  }

  static void Pass(const Job& job, const Panel& panel) {
    WithFloatType(job.slab.problem.dtype,
                  [&](auto t) { Summer<decltype(t), FindReach>::Run(job, panel); });
  }

  VF pivot;
};

template <typename T, Activation kActivation>
struct SumInFloats {
  using Sum = std::conditional_t<kAccumulatesInDoubles<T>, Wide, VF>;
  static constexpr int kUnroll = 2;
  static constexpr Takes kTakes = Takes::kAll;
  static constexpr Finds kFinds = Finds::kSumsAndSquares;
  static constexpr bool kReadsDy = true;

  template <class Columns>
  HWY_INLINE explicit SumInFloats(const Columns& at)
      : z(at.FloatAffine()), pivot(at.Load(at.floats.pivot)) {}

  template <class Access>
  HWY_INLINE void Add(const Access& access, const T* x, const T* dy, Sums<Sum, VF>& sums) const {
    const VF value = access.Floats(x);
    const VF dz = ThroughActivation(kActivation, z(value), access.Floats(dy));
    if constexpr (kAccumulatesInDoubles<T>) {
      const Wide wide_dz = kActivation == Activation::kNone ? access.Doubles(dy) : Promote(dz);
      sums.plain = AddOnMultiplier(sums.plain, wide_dz);
      sums.times_x = MulAdd(wide_dz, access.Doubles(x), sums.times_x);
    } else {
      sums.plain = sums.plain + dz;
      sums.times_x = hn::MulAdd(dz, value - pivot, sums.times_x);
    }
    sums.squared = hn::MulAdd(dz, dz, sums.squared);
  }

  Affine<VF> z;
  VF pivot;
};

template <typename T, Activation kActivation>
struct SumInFloatsWithReach : SumInFloats<T, kActivation> {
  static constexpr Finds kFinds = Finds::kAll;

  template <class Columns>
  HWY_INLINE explicit SumInFloatsWithReach(const Columns& at)
      : SumInFloats<T, kActivation>(at), reach(at) {}

  template <class Access, class AnySums>
  HWY_INLINE void Add(const Access& access, const T* x, const T* dy, AnySums& sums) const {
    SumInFloats<T, kActivation>::Add(access, x, dy, sums);
    reach.Add(access, x, dy, sums);
  }

  FindReach reach;
};

void FindSlopesAndShifts(const SlabState& slab) {
  const GroupValues group = slab.group;
  SumEachGroup<1>(slab, slab.sums.plain, group.sums.plain);
  SumEachGroup<1>(slab, slab.sums.times_x, group.sums.times_x);
  const VD elements = Splat(static_cast<double>(slab.problem.GroupElements()));
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    const VD scale = Get(group.scale + i);
    const VD plain = Get(group.sums.plain + i);
    const VD about_mean = Get(group.sums.times_x + i) + Get(group.sums_gap + i) * plain;
    Put(plain / elements * scale, group.shift + i);
    Put(about_mean / elements * scale * scale * scale, group.slope + i);
  }
}

// The slopes and shifts show which groups' dx cancels, and so may need a sum in doubles.
void FinishSumInFloats(SlabState& slab) {
  const bool about_zero = AccumulatesInDoubles(slab.problem.dtype);
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    const VD mean = Get(slab.group.mean + i);
    Put(about_zero ? hn::Neg(mean) : Get(slab.group.pivot + i) - mean, slab.group.sums_gap + i);
  }
  FindSlopesAndShifts(slab);
  SumEachGroup<2>(slab, slab.sums.squared, slab.group.sums.squared);
}

bool DoubtFloats(SlabState& slab) {
  if (!MarkWhereDxMayCancel(slab)) return false;
  SpreadMarks(slab);
  return true;
}

// The pass in doubles leaves the groups in floats with other sums, or with none. They get their own
// back after it.
void PrepareSumInDoubles(SlabState& slab) {
  WriteDoubleAffine(slab);
  if (!slab.AnyInFloats()) return;
  SpreadMarks(slab);
  std::copy_n(slab.sums.plain, slab.channels, slab.float_sums.plain);
  std::copy_n(slab.sums.times_x, slab.channels, slab.float_sums.times_x);
}

struct SumInDoubles {
  using Sum = Wide;
  static constexpr int kUnroll = 1;
  static constexpr Takes kTakes = Takes::kMarked;
  static constexpr Finds kFinds = Finds::kSums;
  static constexpr bool kReadsDy = true;

  template <class Columns>
  HWY_INLINE explicit SumInDoubles(const Columns& at)
      : z(at.DoubleAffine()), activation(at.activation) {}

  template <class Access, typename T>
  HWY_INLINE void Add(const Access& access, const T* x, const T* dy, Sums<Sum, VF>& sums) const {
    const Wide value = access.Doubles(x);
    const Wide dz = access.ZeroTheRest(ThroughActivation(activation, z(value), access.Doubles(dy)));
    sums.plain = sums.plain + dz;
    sums.times_x = MulAdd(dz, value - z.anchor, sums.times_x);
  }

  Affine<Wide> z;
  Activation activation;
};

void RestoreFloatSums(const SlabState& slab) {
  const GroupValues group = slab.group;
  const Sums<double*> sums = slab.sums;
  const Sums<double*> kept = slab.float_sums;
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    Put(hn::IfThenElseZero(Get(group.mark + i) == Splat(0), Get(group.sums_gap + i)),
        group.sums_gap + i);
  }
  const LaneGroups* lanes = slab.lane_groups;
  for (int64_t i = 0; i < slab.channels; i += kDoubleLanes, ++lanes) {
    const auto in_floats = Spread(group.mark, *lanes) == Splat(0);
    Put(hn::IfThenElse(in_floats, Get(kept.plain + i), Get(sums.plain + i)), sums.plain + i);
    Put(hn::IfThenElse(in_floats, Get(kept.times_x + i), Get(sums.times_x + i)), sums.times_x + i);
  }
}

void FinishSumInDoubles(SlabState& slab) {
  if (slab.AnyInFloats()) {
    RestoreFloatSums(slab);
  } else {
    std::fill_n(slab.group.sums_gap, slab.groups, 0);
  }
  FindSlopesAndShifts(slab);
}

void PrepareMap(SlabState& slab) {
  if (slab.IsSingleRow()) return;
  const GroupValues& group = slab.group;
  SpreadMarks(slab);
  if (slab.AnyInDoubles()) {
    // Only then can a group have come here without a sum in doubles.
    if (slab.allows_floats && FloatSumsSuffice(slab.problem)) WriteDoubleAffine(slab);
    SpreadToColumns(slab, group.slope, slab.doubles.slope);
    SpreadToColumns(slab, group.shift, slab.doubles.shift);
  }
  if (slab.AnyInFloats()) {
    // (x - mean) * slope + shift = (x - pivot) * slope + (shift + gap * slope)
    for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
      const VD gap = Get(group.pivot + i) - Get(group.mean + i);
      Put(Get(group.shift + i) + gap * Get(group.slope + i), group.shift + i);
    }
    SpreadToColumns(slab, group.slope, slab.floats.slope);
    SpreadToColumns(slab, group.shift, slab.floats.shift);
  }
}

struct FloatDx {
  template <class Columns>
  HWY_INLINE explicit FloatDx(const Columns& at)
      : z(at.FloatAffine()),
        pivot(at.Load(at.floats.pivot)),
        slope(at.Load(at.floats.slope)),
        shift(at.Load(at.floats.shift)) {}

  HWY_INLINE VF operator()(Activation activation, VF x, VF dy) const {
    const VF dz = ThroughActivation(activation, z(x), dy);
    return hn::MulSub(dz, z.scale, hn::MulAdd(x - pivot, slope, shift));
  }

  Affine<VF> z;
  VF pivot, slope, shift;
};

template <typename T, Activation kActivation>
struct DxInFloats {
  static constexpr bool kReadsDy = true, kInFloats = true;

  template <class Columns>
  HWY_INLINE explicit DxInFloats(const Columns& at) : dx(at) {}

  template <class Access>
  HWY_INLINE VF operator()(const Access& access, const T* x, const T* dy) const {
    return dx(kActivation, access.Floats(x), access.Floats(dy));
  }

  FloatDx dx;
};

struct DxInDoubles {
  static constexpr bool kReadsDy = true, kInFloats = false;

  template <class Columns>
  HWY_INLINE explicit DxInDoubles(const Columns& at)
      : z(at.DoubleAffine()),
        slope(at.DoubleSlope()),
        shift(at.DoubleShift()),
        activation(at.activation) {}

  template <class Access, typename T>
  HWY_INLINE VF operator()(const Access& access, const T* x, const T* dy) const {
    const Wide value = access.Doubles(x);
    const Wide dz = ThroughActivation(activation, z(value), access.Doubles(dy));
    return Demote(dz * z.scale - MulAdd(value - z.anchor, slope, shift));
  }

  template <typename T>
  static HWY_INLINE VF InFloats(const AnyColumns& at, VF x, VF dy) {
    return FloatDx(at)(at.activation, x, dy);
  }

  Affine<Wide> z;
  Wide slope, shift;
  Activation activation;
};

void MapInDoubles(const Job& job, const Panel& panel) {
  const SlabState& slab = job.slab;
  if (slab.problem.GroupElements() > 1) return PassInDoubles<Mapper, DxInDoubles>(job, panel);
  // In a group of one element, y does not depend on x. So dx is 0, where the formula would leave a
  // rounding error, unless the formula's terms are not finite.
  const int64_t bytes = ElementBytes(slab.problem.dtype);
  std::memset(static_cast<uint8_t*>(job.out) + panel.start * bytes, 0, panel.length * bytes);
  for (int64_t i = 0; i < panel.length; ++i) {
    if (!std::isfinite(slab.group.shift[i]))
      StoreElement(slab.problem.dtype, job.out, panel.start + i, NAN);
  }
}

// Adds each channel's terms to its total, sample after sample. Another thread may be adding to the
// totals after the slab's, unless the slab has whole samples.
void AddSamples(const SlabState& slab, const double* terms, double* totals) {
  if (slab.samples == 1) return AddArray(terms, slab.channels, totals);
  const int64_t channels = slab.problem.channels;
  for (int64_t i = 0; i < channels; i += kDoubleLanes) {
    VD total = Get(totals + i);
    for (int64_t at = i; at < slab.channels; at += channels) total += Get(terms + at);
    Put(hn::IfThenElseZero(LanesWithin(channels - i), total), totals + i);
  }
}

// Adds the slab's share to each array that is not null. This uses the slab's sums up.
void AddWeightGradients(const SlabState& slab, double* dgamma, double* dbeta) {
  const Sums<double*> sums = slab.sums;
  if (dbeta != nullptr) AddSamples(slab, sums.plain, dbeta);
  if (dgamma == nullptr) return;
  const GroupValues group = slab.group;
  const LaneGroups* lanes = slab.lane_groups;
  for (int64_t i = 0, count = slab.channels; i < count; i += kDoubleLanes, ++lanes) {
    const VD gap = Spread(group.sums_gap, *lanes);
    Put((Get(sums.times_x + i) + gap * Get(sums.plain + i)) * Spread(group.scale, *lanes),
        sums.times_x + i);
  }
  AddSamples(slab, sums.times_x, dgamma);
}

constexpr BackwardKernels kKernels = [] {
  BackwardKernels kernels{};
  kernels.allows_floats = &BackwardAllowsFloats;
  kernels.float_sums_suffice = &FloatSumsSuffice;
  kernels.prepare_sum_floats = &PrepareSumInFloats;
  kernels.sum_floats = &PassInFloats<Summer, SumInFloats>;
  kernels.sum_floats_with_reach = &PassInFloatsOn<float, Summer, SumInFloatsWithReach>;
  kernels.finish_sum_floats = &FinishSumInFloats;
  kernels.doubt_floats = &DoubtFloats;
  kernels.find_reach = &FindReach::Pass;
  kernels.settle_doubts = &UnmarkWhereDxIsLarge;
  kernels.prepare_sum_doubles = &PrepareSumInDoubles;
  kernels.sum_doubles = &PassInDoubles<Summer, SumInDoubles>;
  kernels.finish_sum_doubles = &FinishSumInDoubles;
  kernels.prepare_map = &PrepareMap;
  kernels.map_floats = &PassInFloats<Mapper, DxInFloats>;
  kernels.map_doubles = &MapInDoubles;
  kernels.add_weight_gradients = &AddWeightGradients;
  return kernels;
}();

}  // namespace
}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::group_norm {
const PerTarget<const BackwardKernels*> kBackwardKernels = FUSENORM_PER_TARGET(kKernels, nullptr);
}  // namespace fusenorm::internal::group_norm
#endif
