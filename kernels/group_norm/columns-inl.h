// Where a pass gets the coefficients for one vector of a tensor's elements.

#if defined(FUSENORM_KERNELS_GROUP_NORM_COLUMNS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_COLUMNS_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_COLUMNS_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_COLUMNS_INL_H_
#endif

#include "kernels/group_norm/groups-inl.h"
#include "kernels/group_norm/kernels.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {

static_assert(kLanes <= kMaxLanes);

// Computes z. V is VF or Wide.
template <class V>
struct Affine {
  HWY_INLINE V operator()(const V& x) const { return MulAdd(x - anchor, scale, offset); }

  V anchor;
  V scale;
  V offset;
};

enum class Lines { kRows, kRuns, kEither };

// Loads from the arrays of coefficients. In a row, the lanes are `column` and the columns after it.
// In a run, they cycle through `period` columns.
template <Lines kLines>
struct Columns {
  HWY_INLINE Columns(const SlabState& slab, int64_t first_column, int64_t run_period = Panel::kRows)
      : floats(slab.floats),
        doubles(slab.doubles),
        activation(slab.problem.activation),
        column(first_column),
        period(run_period) {}

  HWY_INLINE bool InRow() const {
    return kLines == Lines::kEither ? period == Panel::kRows : kLines == Lines::kRows;
  }

  HWY_INLINE VF Load(const float* array) const {
    if (InRow()) return hn::LoadU(DF(), array + column);
    return period == 1 ? hn::Set(DF(), array[column]) : hn::LoadDup128(DF(), array + column);
  }
  HWY_INLINE Wide Load(const double* array) const {
    if (InRow()) return GetWide(array + column);
    if (period == 1) return {Splat(array[column]), Splat(array[column])};
    const VD first = hn::LoadDup128(DD(), array + column);
    const VD second = hn::LoadDup128(DD(), array + column + 2);
    if constexpr (kDoubleLanes == 2) return {first, second};
    const VD all = hn::OddEvenBlocks(second, first);
    return {all, all};
  }

  HWY_INLINE Affine<VF> FloatAffine() const {
    return {Load(floats.anchor), Load(floats.scale), Load(floats.offset)};
  }
  HWY_INLINE Affine<Wide> DoubleAffine() const {
    return {Load(doubles.anchor), Load(doubles.scale), Load(doubles.offset)};
  }
  HWY_INLINE Wide DoubleSlope() const { return Load(doubles.slope); }
  HWY_INLINE Wide DoubleShift() const { return Load(doubles.shift); }

  // Copies, which stay in registers. The slab's own would be read again after every vector store.
  Coefficients<float> floats;
  Coefficients<double> doubles;
  Activation activation;
  int64_t column;
  int64_t period;
};

using RowColumns = Columns<Lines::kRows>;
using RunColumns = Columns<Lines::kRuns>;
using AnyColumns = Columns<Lines::kEither>;

// Makes the coefficients of each vector in turn, as they are needed; see SlabState::IsSingleRow.
struct SingleRowColumns {
  HWY_INLINE explicit SingleRowColumns(const SlabState& slab)
      : group(slab.group),
        weights(slab.weights),
        lanes(slab.lane_groups),
        activation(slab.problem.activation) {}

  HWY_INLINE void Advance() {
    weights.gamma += kLanes;
    weights.beta += kLanes;
    lanes += 2;
  }

  HWY_INLINE Wide OfGroups(const double* values) const {
    return {Spread(values, lanes[0]), Spread(values, lanes[1])};
  }
  HWY_INLINE Affine<Wide> DoubleAffine() const {
    return {OfGroups(group.mean), OfGroups(group.scale) * GetWide(weights.gamma),
            GetWide(weights.beta)};
  }
  HWY_INLINE Wide DoubleSlope() const { return OfGroups(group.slope); }
  HWY_INLINE Wide DoubleShift() const { return OfGroups(group.shift); }

  GroupValues group;
  Weights weights;
  const LaneGroups* lanes;
  Activation activation;
};

}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_COLUMNS_INL_H_
