// The kernels on plain arrays, which both directions use.

#include "kernels/group_norm/kernels.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/group_norm/arrays.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>

#include "kernels/group_norm/loops-inl.h"
#include "kernels/group_norm/precision-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {
namespace {

template <typename T>
void WidenFrom(const T* from, int64_t count, double* to) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) Put(Whole().Doubles(from + i), to + i);
  if (i < count) Put(Partial(count - i, count - i).Doubles(from + i), to + i);
}

// If `from` is null, every value is `absent`. Unlike `to`, it needs no room after its end.
void WidenArray(DType dtype, const void* from, int64_t count, double absent, double* to) {
  if (from == nullptr) return std::fill(to, to + count, absent);
  WithFloatType(dtype,
                [&](auto t) { WidenFrom(static_cast<const decltype(t)*>(from), count, to); });
}

template <typename T>
void NarrowTo(const double* from, int64_t count, T* to) {
  for (int64_t i = 0; i < count; i += kLanes) {
    Partial(count - i, 0).Store(ToRaw<T>(Demote(GetWide(from + i))), to + i);
  }
}

// Writes nothing after the `count` values.
void NarrowArray(const double* from, int64_t count, DType dtype, void* to) {
  WithFloatType(dtype, [&](auto t) { NarrowTo(from, count, static_cast<decltype(t)*>(to)); });
}

// Adds `count` adjacent arrays of `size` values up into the first. Adding them in pairs, and then
// the pairs in pairs, keeps the rounding errors small.
void AddInPairs(double* arrays, int64_t count, int64_t size) {
  for (; count > 1; count -= count / 2) {
    AddArray(arrays + (count - count / 2) * size, count / 2 * size, arrays);
  }
}

// The same, but the first array gets the largest of each value.
void KeepLargest(double* arrays, int64_t count, int64_t size) {
  for (; count > 1; count -= count / 2) {
    AddArray<Larger>(arrays + (count - count / 2) * size, count / 2 * size, arrays);
  }
}

// An entry for each vector of doubles, up to a whole vector of floats.
void FindLaneGroups(int64_t group_channels, int64_t channels, LaneGroups* to) {
  uint32_t group = 0;
  int64_t left = group_channels;
  for (int64_t i = 0; i < RoundUp(channels, kLanes); i += kDoubleLanes) {
    *to++ = {group, SpreadPatterns::Find(group_channels, left)};
    for (left -= kDoubleLanes; left <= 0; left += group_channels) ++group;
  }
}

constexpr ArrayKernels kKernels = [] {
  ArrayKernels kernels{};
  kernels.widen = &WidenArray;
  kernels.narrow = &NarrowArray;
  kernels.add_in_pairs = &AddInPairs;
  kernels.keep_largest = &KeepLargest;
  kernels.find_extreme_weights = &FindExtremeWeights;
  kernels.find_lane_groups = &FindLaneGroups;
  return kernels;
}();

}  // namespace
}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::group_norm {
const PerTarget<const ArrayKernels*> kArrayKernels = FUSENORM_PER_TARGET(kKernels, nullptr);
}  // namespace fusenorm::internal::group_norm
#endif
