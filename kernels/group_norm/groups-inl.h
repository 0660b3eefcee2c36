// From a value for each channel to one for each group, and back.

#if defined(FUSENORM_KERNELS_GROUP_NORM_GROUPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_GROUPS_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_GROUPS_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_GROUPS_INL_H_
#endif

#include "kernels/group_norm/slab_state.h"
#include "kernels/simd/totals-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// Each channel's value, times its gamma to the power of 0, 1 or 2.
template <int kPower>
struct ChannelTerms {
  HWY_INLINE VD Vector(int64_t i) const {
    if constexpr (kPower == 0) return Get(values + i);
    return Get(values + i) * (kPower == 1 ? Get(gamma + i) : Get(gamma + i) * Get(gamma + i));
  }
  HWY_INLINE double operator[](int64_t i) const {
    if constexpr (kPower == 0) return values[i];
    return values[i] * (kPower == 1 ? gamma[i] : gamma[i] * gamma[i]);
  }

  // The lanes are still to be added up.
  HWY_INLINE VD SumOfFew(int64_t begin, int64_t end) const {
    VD sum = Splat(0);
    for (; begin + kDoubleLanes <= end; begin += kDoubleLanes) sum += Vector(begin);
    return begin < end ? sum + hn::IfThenElseZero(LanesWithin(end - begin), Vector(begin)) : sum;
  }

  // Rounding errors grow with the length of a sum, so a longer one is halved.
  static constexpr int64_t kFew = 256;
  double SumOfMany(int64_t begin, int64_t end) const {
    if (end - begin <= kFew) return hn::GetLane(hn::SumOfLanes(DD(), SumOfFew(begin, end)));
    const int64_t middle = begin + RoundUp((end - begin) / 2, kDoubleLanes);
    return SumOfMany(begin, middle) + SumOfMany(middle, end);
  }

  const double* values;
  const double* gamma;
};

// Adds up each group's ChannelTerms.
template <int kPower>
void SumEachGroup(const SlabState& slab, const double* values, double* sums) {
  const ChannelTerms<kPower> terms{values, slab.weights.gamma};
  const int64_t groups = slab.groups;
  const int64_t size = slab.problem.group_channels;
  if (size == 1) {
    for (int64_t i = 0; i < groups; i += kDoubleLanes) Put(terms.Vector(i), sums + i);
  } else if (size == 2) {
    for (int64_t i = 0; i < groups; i += kDoubleLanes) {
      Put(AddNeighbours(terms.Vector(2 * i), terms.Vector(2 * i + kDoubleLanes)), sums + i);
    }
  } else if (size == 3) {
    for (int64_t i = 0; i < groups; ++i)
      sums[i] = terms[3 * i] + terms[3 * i + 1] + terms[3 * i + 2];
  } else if (size <= terms.kFew) {
    const int64_t head = (size - 1) % kDoubleLanes + 1;  // the rest is whole vectors
    const auto in_head = LanesWithin(head);
    for (int64_t first = 0; first < groups; first += kDoubleLanes) {
      // A vector's worth of groups go side by side. The last one stands in for any that are
      // lacking.
      int64_t begins[kDoubleLanes];
      VD each[kDoubleLanes];
      FUSENORM_UNROLL
      for (int i = 0; i < kDoubleLanes; ++i) {
        begins[i] = HWY_MIN(first + i, groups - 1) * size;
        each[i] = hn::IfThenElseZero(in_head, terms.Vector(begins[i]));
      }
      for (int64_t at = head; at < size; at += kDoubleLanes) {
        FUSENORM_UNROLL
        for (int i = 0; i < kDoubleLanes; ++i) each[i] += terms.Vector(begins[i] + at);
      }
      Put(TotalOfEach(each), sums + first);
    }
  } else {
    for (int64_t i = 0; i < groups; ++i) sums[i] = terms.SumOfMany(i * size, (i + 1) * size);
  }
}

// The shuffles that turn a vector of groups' values into a vector of channels' values. Which one is
// needed depends on the groups' `size`, and on how many channels of the first group are `left`.
// They move each double as two floats, which every target can do.
struct SpreadPatterns {
  static constexpr uint32_t Find(int64_t size, int64_t left) {
    return ((HWY_MIN(size, kDoubleLanes) - 1) * kDoubleLanes + HWY_MIN(left, kDoubleLanes) - 1) *
           kLanes;
  }

  constexpr SpreadPatterns() {
    for (int size = 1; size <= kDoubleLanes; ++size) {
      for (int left = 1; left <= kDoubleLanes; ++left) {
        for (int lane = 0; lane < kLanes; ++lane) {
          const int group = lane / 2 < left ? 0 : 1 + (lane / 2 - left) / size;
          indices[Find(size, left) + lane] = 2 * group + lane % 2;
        }
      }
    }
  }

  alignas(64) int32_t indices[kDoubleLanes * kDoubleLanes * kLanes] = {};
};

inline constexpr SpreadPatterns kSpreadPatterns;

// For each of a vector's channels, the value of its group.
HWY_INLINE VD Spread(const double* group_values, LaneGroups lanes) {
  const auto indices = hn::SetTableIndices(DF(), kSpreadPatterns.indices + lanes.pattern);
  const VF nearby = hn::BitCast(DF(), Get(group_values + lanes.first_group));
  return hn::BitCast(DD(), hn::TableLookupLanes(nearby, indices));
}

}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_GROUPS_INL_H_
