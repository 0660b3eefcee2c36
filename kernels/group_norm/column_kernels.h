// The vector kernels that run between GroupNorm's passes, on a value for each channel or group.

#ifndef FUSENORM_KERNELS_GROUP_NORM_COLUMN_KERNELS_H_
#define FUSENORM_KERNELS_GROUP_NORM_COLUMN_KERNELS_H_

#include <cstdint>

#include "kernels/group_norm/kernels.h"

namespace fusenorm::internal {

// The arrays of Groups::values.
enum GroupValue {
  kFirstSum,
  kSecondSum,
  kThirdSum,
  kMean,
  kVariance,
  kGroupScale,    // 1 / sqrt(variance + epsilon)
  kNeedsDoubles,  // 1 if float32 arithmetic is not accurate enough, or else 0
  kGroupPivot,
  kPivotGap,  // pivot - mean
  kGroupShift,
  kGroupSlope,
  kGroupValueCount
};

// Adjacent groups of one sample.
struct Groups {
  int64_t count;
  int64_t channels;  // of each
  double elements;   // of each
  double epsilon;
  Table<double> values;
};

// Those marked "exact" touch nothing past `count`. The others may, by up to kMaxLanes values.
struct ColumnKernels {
  // Exact in `from`. True if every value is finite and far from float32's limits.
  bool (*widen)(DType dtype, const void* from, int64_t count, double* to);
  // Exact in `to`.
  void (*narrow)(const double* from, int64_t count, DType dtype, void* to);
  // Exact. Adds `values`, times `factors` unless that is null, to `totals`.
  void (*accumulate)(const double* values, const double* factors, int64_t count, double* totals);
  void (*multiply)(const double* a, const double* b, int64_t count, double* products);

  // From channels to groups: the sums of `values`, times `factors` unless that is null.
  void (*sum_channels)(const Groups& groups, const double* values, const double* factors,
                       GroupValue sums);
  // From groups to channels.
  void (*spread_doubles)(const Groups& groups, GroupValue which, double* channels);
  void (*spread_floats)(const Groups& groups, GroupValue which, float* channels);

  // The mean and variance, from the sums of x and x². True if some variance lost too many digits to
  // its mean; kGroupPivot is then that mean, and 0 for the other groups.
  bool (*find_moments)(const Groups& groups, double most_mean2_per_variance);
  // The same, from the sums about kGroupPivot.
  void (*refine_moments)(const Groups& groups);
  // kGroupScale and kNeedsDoubles, from the moments. Returns how many groups need doubles.
  int64_t (*find_scales)(const Groups& groups);
  // kAnchor, kScale and kOffset in float32, from the same in float64.
  void (*anchor_at_zero)(Table<double> doubles, int64_t count, Table<float> floats);

  // kGroupPivot and kPivotGap: a float near the mean with so few bits that x - pivot seldom rounds.
  void (*find_pivots)(const Groups& groups);
  // kGroupShift and kGroupSlope, from the sums of dz * scale and of that times (x - mean).
  void (*find_slopes)(const Groups& groups);
  // Sets kNeedsDoubles too where dx may be `most_cancellation` times smaller than its terms, going
  // by the sum of (dz * scale)². Returns how many groups now need doubles.
  int64_t (*check_cancellation)(const Groups& groups, double most_cancellation);
};

// Null for the scalar target.
extern const PerTarget<const ColumnKernels*> kColumnKernels;

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_GROUP_NORM_COLUMN_KERNELS_H_
