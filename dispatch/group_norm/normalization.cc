#include "dispatch/group_norm/normalization.h"

#include <algorithm>

namespace fusenorm::internal {

Weights WidenWeights(const Problem& problem, const ColumnKernels& columns, const void* gamma,
                     const void* beta, Table<double> memory) {
  const auto widen = [&](const void* from, double absent, double* to) {
    if (from != nullptr) return columns.widen(problem.weight_dtype, from, problem.channels, to);
    std::fill_n(to, problem.channels, absent);
    return true;
  };
  const bool gamma_suits = widen(gamma, 1, memory[0]);
  const bool beta_suits = widen(beta, 0, memory[1]);
  return {memory[0], memory[1], gamma_suits && beta_suits};
}

Groups GroupsOf(const Problem& problem, const Slab& slab, const SlabMemory& memory) {
  return {slab.groups.size(), problem.group_channels, static_cast<double>(problem.GroupElements()),
          problem.epsilon,    memory.groups,          memory.reaches};
}

void ReadMoments(const Moments* moments, const Groups& groups) {
  for (int64_t i = 0; i < groups.count; ++i) {
    groups.values[kMean][i] = moments[i].mean;
    groups.values[kVariance][i] = moments[i].variance;
  }
}

void WriteAffine(const ColumnKernels& columns, const Groups& groups, const Weights& weights,
                 Table<double> doubles) {
  columns.spread_doubles(groups, kMean, nullptr, doubles[kAnchor]);
  columns.spread_doubles(groups, kGroupScale, weights.gamma, doubles[kScale]);
  std::copy_n(weights.beta, groups.count * groups.channels, doubles[kOffset]);
}

}  // namespace fusenorm::internal
