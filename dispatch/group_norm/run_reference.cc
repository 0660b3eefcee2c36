// The calls on the scalar target, whose unit of work is a group.

#include "dispatch/group_norm/run.h"
#include "dispatch/runtime/errors.h"
#include "dispatch/runtime/parallel.h"
#include "dispatch/runtime/scratch.h"
#include "kernels/group_norm/reference.h"

namespace fusenorm::internal::group_norm {
namespace {

int64_t WorkersFor(const Executor* executor, int64_t units, int64_t unit_elements) {
  return WorkerCount(executor, std::min(units, units * unit_elements / kElementsPerWorker));
}

}  // namespace

void RunReferenceForward(const Problem& problem, const ForwardData& data, Part part,
                         Executor* executor) {
  const Interval share = ShareOf(problem.batch * problem.groups, part);
  const int64_t workers = WorkersFor(executor, share.size(), problem.GroupElements());
  ForEachUnit(executor, workers, share.size(), [&](int64_t /*worker*/, int64_t unit) {
    const int64_t slot = share.begin + unit;
    ReferenceForward(problem, data, slot / problem.groups, slot % problem.groups);
  });
}

Status RunReferenceBackward(const Problem& problem, const BackwardData& data, Part part,
                            Executor* executor) {
  const Interval share = ShareOf(problem.groups, part);
  const int64_t workers =
      WorkersFor(executor, share.size(), problem.batch * problem.GroupElements());
  Scratch scratch;
  Arena measured;
  measured.Take<WeightGradientSums>(problem.group_channels);
  FUSENORM_RETURN_IF_ERROR(scratch.Reserve(measured.bytes(), workers));
  ForEachUnit(executor, workers, share.size(), [&](int64_t worker, int64_t unit) {
    ReferenceBackward(problem, data, share.begin + unit,
                      scratch.ForWorker(worker).Take<WeightGradientSums>(problem.group_channels));
  });
  return {};
}

}  // namespace fusenorm::internal::group_norm
