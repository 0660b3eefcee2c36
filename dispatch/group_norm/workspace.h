// The scratch memory of a call on a vector target.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_WORKSPACE_H_
#define FUSENORM_DISPATCH_GROUP_NORM_WORKSPACE_H_

#include <cstdint>

#include "dispatch/group_norm/plan.h"
#include "dispatch/runtime/scratch.h"

namespace fusenorm::internal::group_norm {

// The distance between arrays of `count` values that lie end to end. Threads that write whole
// vectors to different ones then keep apart.
inline int64_t PitchFor(int64_t count) { return RoundUp(count, kMaxLanes); }

// The distance between a column's partial sums.
inline int64_t SumsPitch(const Plan& plan) {
  const int64_t per_group = plan.problem.group_channels * plan.positions_per_row;
  return PitchFor(plan.most_slab_groups * (plan.sums_by_groups ? 1 : per_group));
}

// What all the workers use.
struct SharedArrays {
  Weights weights;
  LaneGroups* lane_groups;
  // For each stripe of the batch in turn, a sum for each channel.
  double* dgamma;
  double* dbeta;
};

class Workspace {
 public:
  explicit Workspace(const Plan& plan) : plan_(plan) {}

  // Only the backward call has `stripes`.
  Status Reserve(const ArrayKernels& arrays, int64_t stripes);
  void WidenWeights(const ArrayKernels& arrays, const void* gamma, const void* beta) const;

  const SharedArrays& shared() const { return shared_; }
  // With its arrays laid out, but not yet at any slab.
  SlabState ForWorker(int64_t worker, bool allows_floats) const;

 private:
  const Plan& plan_;
  Scratch scratch_;
  SharedArrays shared_{};
};

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_WORKSPACE_H_
