// Makes the coefficients of z, which both directions need, from the moments and the weights.

#if defined(FUSENORM_KERNELS_GROUP_NORM_COEFFICIENTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_COEFFICIENTS_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_COEFFICIENTS_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_COEFFICIENTS_INL_H_
#endif

#include <algorithm>

#include "kernels/group_norm/groups-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {

inline void FindScales(const SlabState& slab) {
  for (int64_t i = 0; i < slab.groups; i += kDoubleLanes) {
    const VD padded = Get(slab.group.variance + i) + Splat(slab.problem.epsilon);
    Put(Splat(1) / hn::Sqrt(padded), slab.group.scale + i);
  }
}

// Gives the columns after the slab's channels their coefficients; see SlabState::repeat_up_to.
template <typename F>
void Repeat(const SlabState& slab, F* columns) {
  for (int64_t done = slab.channels; done < slab.repeat_up_to; done *= 2) {
    std::copy_n(columns, std::min(done, slab.repeat_up_to - done), columns + done);
  }
}

// Gives each column its group's value, times its channel's factor unless `factors` is null.
template <typename F>
void SpreadToColumns(const SlabState& slab, const double* group_values, F* columns,
                     const double* factors = nullptr) {
  const LaneGroups* lanes = slab.lane_groups;
  for (int64_t i = 0, count = slab.channels; i < count; i += kDoubleLanes, ++lanes) {
    const VD value = Spread(group_values, *lanes);
    Put(factors == nullptr ? value : value * Get(factors + i), columns + i);
  }
  Repeat(slab, columns);
}

// Lets the passes over a mixed slab tell its columns apart. A vector may reach past the last one.
inline void SpreadMarks(const SlabState& slab) {
  if (!slab.IsMixed()) return;
  SpreadToColumns(slab, slab.group.mark, slab.marks);
  hn::StoreU(hn::Zero(DF()), DF(), slab.marks + std::max(slab.channels, slab.repeat_up_to));
}

// In doubles, the anchor is the mean and the offset is beta.
inline void WriteDoubleAffine(const SlabState& slab) {
  if (slab.IsSingleRow()) return;
  SpreadToColumns(slab, slab.group.mean, slab.doubles.anchor);
  SpreadToColumns(slab, slab.group.scale, slab.doubles.scale, slab.weights.gamma);
  std::copy_n(slab.weights.beta, slab.channels, slab.doubles.offset);
  Repeat(slab, slab.doubles.offset);
}

// In floats, the anchor is the float nearest to the x at which z is 0. Then x - anchor is exact
// where z is small, and the offset is too small to cancel anything, so z has a small relative
// error. The coefficients give z * factor.
inline void WriteFloatAffine(const SlabState& slab, double factor) {
  const Coefficients<float> floats = slab.floats;
  const GroupValues group = slab.group;
  const Weights weights = slab.weights;
  const LaneGroups* lanes = slab.lane_groups;
  for (int64_t i = 0, count = slab.channels; i < count; i += kDoubleLanes, ++lanes) {
    const VD mean = Spread(group.mean, *lanes);
    const VD scale = Spread(group.scale, *lanes) * Get(weights.gamma + i);
    const VD beta = Get(weights.beta + i);
    // If z is 0 nowhere near the data, as when gamma is 0, the mean will do. In a flat group it
    // makes z exactly beta.
    const VD distance = beta / scale;
    const auto crosses_zero =
        hn::And(hn::Abs(distance) < Splat(0x1p80), Spread(group.variance, *lanes) > Splat(0));
    const VD root = mean - hn::IfThenElseZero(crosses_zero, distance);
    const auto anchor = hn::DemoteTo(DHalf(), root);
    const VD offset = hn::MulAdd(hn::PromoteTo(DD(), anchor) - mean, scale, beta);
    hn::StoreU(anchor, DHalf(), floats.anchor + i);
    Put(scale * Splat(factor), floats.scale + i);
    Put(offset * Splat(factor), floats.offset + i);
  }
  for (float* columns : {floats.anchor, floats.scale, floats.offset}) Repeat(slab, columns);
}

}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_COEFFICIENTS_INL_H_
