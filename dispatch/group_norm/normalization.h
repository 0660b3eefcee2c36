// From weights and moments to the coefficients of y, which both directions need.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_NORMALIZATION_H_
#define FUSENORM_DISPATCH_GROUP_NORM_NORMALIZATION_H_

#include <cstdint>

#include "dispatch/group_norm/workspace.h"
#include "kernels/group_norm/column_kernels.h"

namespace fusenorm::internal {

// Gamma and beta in float64.
struct Weights {
  static constexpr int kArrays = 2;

  Weights From(int64_t channel) const { return {gamma + channel, beta + channel, suit_floats}; }

  const double* gamma;
  const double* beta;
  bool suit_floats;
};

Weights WidenWeights(const Problem& problem, const ColumnKernels& columns, const void* gamma,
                     const void* beta, Table<double> memory);

Groups GroupsOf(const Problem& problem, const Slab& slab, const SlabMemory& memory);

// `moments` are the slab's own.
void ReadMoments(const Moments* moments, const Groups& groups);

// Writes kAnchor, kScale and kOffset in float64, from the groups' kMean and kGroupScale and the
// slab's own weights.
void WriteAffine(const ColumnKernels& columns, const Groups& groups, const Weights& weights,
                 Table<double> doubles);

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_GROUP_NORM_NORMALIZATION_H_
