// The vector kernels that run between GroupNorm's passes, on a value for each channel or group.

#ifndef FUSENORM_KERNELS_GROUP_NORM_COLUMN_KERNELS_H_
#define FUSENORM_KERNELS_GROUP_NORM_COLUMN_KERNELS_H_

#include <cstdint>

#include "kernels/group_norm/kernels.h"

namespace fusenorm::internal {

// Those marked "exact" touch nothing past `count`. The others may, by up to kMaxLanes values.
struct ColumnKernels {
  // Exact in `from`. True if every value is finite and far from float32's limits.
  bool (*widen)(DType dtype, const void* from, int64_t count, double* to);
  // Exact in `to`.
  void (*narrow)(const double* from, int64_t count, DType dtype, void* to);
  // Exact.
  void (*accumulate)(const double* values, int64_t count, double* totals);

  // From channels to groups: the sums of `values`, times `factors` unless that is null.
  void (*sum_channels)(const Groups& groups, const double* values, const double* factors,
                       GroupValue sums);
  // Groups::reaches, for up to `groups` of `size` channels each.
  void (*find_reaches)(int64_t size, int64_t groups, GroupReach* reaches);
  // From groups to channels, times `factors` unless that is null.
  void (*spread_doubles)(const Groups& groups, GroupValue which, const double* factors,
                         double* channels);
  void (*spread_floats)(const Groups& groups, GroupValue which, const double* factors,
                        float* channels);

  // The mean and variance, from the sums of x and x². True if some variance lost too many digits to
  // its mean; kGroupPivot is then that mean, and 0 for the other groups.
  bool (*find_moments)(const Groups& groups, double most_mean2_per_variance);
  // The same, from the sums about kGroupPivot.
  void (*refine_moments)(const Groups& groups);
  // kGroupScale and kNeedsDoubles, from the moments. Returns how many groups need doubles.
  int64_t (*find_scales)(const Groups& groups);
  // kAnchor, kScale and kOffset in float32, for y times `factor`.
  void (*anchor_at_zero)(const Groups& groups, const double* gamma, const double* beta,
                         double factor, Table<float> floats);

  // kGroupPivot and kPivotGap: a float near the mean with so few bits that x - pivot seldom rounds.
  void (*find_pivots)(const Groups& groups);
  // kGroupShift and kGroupSlope, from the sums of dz * gamma and of that times (x - pivot), and
  // kSumGap.
  void (*find_slopes)(const Groups& groups);
  // Sets kNeedsDoubles too where dx may be `most_cancellation` times smaller than its terms, going
  // by the sum of (dz * gamma)². Returns how many groups now need doubles.
  int64_t (*check_cancellation)(const Groups& groups, double most_cancellation);
  // Exact. Adds the channels' sums of dz * (x - pivot), as sums of dz times normalized x, to
  // dgamma.
  void (*accumulate_dgamma)(const Groups& groups, Table<double> sums, double* dgamma);
};

// Null for the scalar target.
extern const PerTarget<const ColumnKernels*> kColumnKernels;

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_GROUP_NORM_COLUMN_KERNELS_H_
