// Where a vector of a tensor's elements gets its coefficients.

#if defined(FUSENORM_KERNELS_GROUP_NORM_COLUMNS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_COLUMNS_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_COLUMNS_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_COLUMNS_INL_H_
#endif

#include "kernels/group_norm/lanes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

// The coefficients of one vector of rows, whose first element belongs to `column`.
struct RowColumns {
  HWY_INLINE VF Floats(Coefficient which) const { return hn::LoadU(DF(), floats[which] + column); }
  HWY_INLINE Wide Doubles(Coefficient which) const { return GetWide(doubles[which] + column); }

  Table<float> floats;
  Table<double> doubles;
  int64_t column;
};

// The coefficients of every vector of a run.
struct RunColumns {
  HWY_INLINE VF Floats(Coefficient which) const {
    const float* from = floats[which] + column;
    return period == 1 ? hn::Set(DF(), *from) : hn::LoadDup128(DF(), from);
  }
  HWY_INLINE Wide Doubles(Coefficient which) const {
    const double* from = doubles[which] + column;
    if (period == 1) return {hn::Set(DD(), *from), hn::Set(DD(), *from)};
    const VD first = hn::LoadDup128(DD(), from);
    const VD second = hn::LoadDup128(DD(), from + 2);
    if constexpr (kDoubleLanes == 2) return {first, second};
    const VD all = hn::OddEvenBlocks(second, first);
    return {all, all};
  }

  Table<float> floats;
  Table<double> doubles;
  int64_t column;
  int64_t period;
};

// For groups of each size up to a vector's, and each number of channels left in the first of them,
// which group each double lane is in. The indices are of pairs of float lanes.
struct GroupPatterns {
  static constexpr uint32_t Find(int64_t size, int64_t left) {
    return ((HWY_MIN(size, kDoubleLanes) - 1) * kDoubleLanes + HWY_MIN(left, kDoubleLanes) - 1) *
           kLanes;
  }

  constexpr GroupPatterns() {
    for (int size = 1; size <= kDoubleLanes; ++size) {
      for (int left = 1; left <= kDoubleLanes; ++left) {
        for (int half = 0; half < kLanes; ++half) {
          const int group = half / 2 < left ? 0 : 1 + (half / 2 - left) / size;
          indices[Find(size, left) + half] = 2 * group + half % 2;
        }
      }
    }
  }

  int32_t indices[kDoubleLanes * kDoubleLanes * kLanes] = {};
};

alignas(kCacheLineBytes) inline constexpr GroupPatterns kGroupPatterns;

// Each channel's value, from an array of the groups'.
HWY_INLINE VD Spread(const double* values, GroupReach reach) {
  const auto indices = hn::SetTableIndices(DF(), kGroupPatterns.indices + reach.pattern);
  const VF nearby = hn::BitCast(DF(), Get(values + reach.first_group));
  return hn::BitCast(DD(), hn::TableLookupLanes(nearby, indices));
}

// The coefficients of each vector of a single row in turn, made as they are needed.
class SourceColumns {
 public:
  HWY_INLINE explicit SourceColumns(const RowSource& source)
      : values_(source.groups.values),
        reaches_(source.groups.reaches),
        gamma_(source.gamma),
        beta_(source.beta) {}

  HWY_INLINE Wide Doubles(Coefficient which) const {
    if (which == kAnchor) return OfGroups(kMean);
    if (which == kScale) return OfGroups(kGroupScale) * GetWide(gamma_);
    if (which == kOffset) return GetWide(beta_);
    return OfGroups(which == kShift ? kGroupShift : kGroupSlope);
  }

  HWY_INLINE void Advance() {
    reaches_ += 2;
    gamma_ += kLanes;
    beta_ += kLanes;
  }

 private:
  HWY_INLINE Wide OfGroups(GroupValue which) const {
    return {Spread(values_[which], reaches_[0]), Spread(values_[which], reaches_[1])};
  }

  Table<double> values_;
  const GroupReach* reaches_;
  const double* gamma_;
  const double* beta_;
};

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_COLUMNS_INL_H_
