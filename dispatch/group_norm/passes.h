// One worker's passes over its slabs: finds a slab's panels in the tensor, and runs a kernel on
// each.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_PASSES_H_
#define FUSENORM_DISPATCH_GROUP_NORM_PASSES_H_

#include <cstdint>

#include "dispatch/group_norm/plan.h"

namespace fusenorm::internal::group_norm {

class Passes {
 public:
  // `state` is the job's. Without an `executor`, the calling thread runs all the panels.
  Passes(const Plan& plan, const ArrayKernels& arrays, Weights weights, SlabState& state,
         const Job& job, Executor* executor)
      : plan_(plan),
        problem_(plan.problem),
        arrays_(arrays),
        weights_(weights),
        state_(state),
        job_(job),
        executor_(executor) {}

  const Job& job() const { return job_; }

  // Points the state at a slab. `moments` are the whole tensor's, or null if they are not yet
  // known.
  void MoveTo(const Slab& slab, const Moments* moments);

  // Leaves each channel's totals in SlabState::sums, or each group's if the plan says so.
  void Sum(Pass kernel, Finds finds = Finds::kSums) const;

  // Writes the slab's output, each group with the kernel for its precision.
  void Map(Pass in_floats, Pass in_doubles) const;

 private:
  Panel WholeSlab() const;
  Panel LeftOverRow() const;

  void MapAlignedRows(Pass kernel, const Panel& panel) const;
  void ZeroPaddingChannels() const;

  const Plan& plan_;
  const Problem& problem_;
  const ArrayKernels& arrays_;
  const Weights weights_;
  SlabState& state_;
  const Job job_;
  Executor* const executor_;
  Slab slab_{};
};

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_PASSES_H_
