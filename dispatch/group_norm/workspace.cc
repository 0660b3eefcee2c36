#include "dispatch/group_norm/workspace.h"

#include <algorithm>

#include "dispatch/runtime/errors.h"

namespace fusenorm::internal {
namespace {

// Leaves room for the kernels to run over, and keeps arrays of floats on cache lines too.
int64_t PitchFor(int64_t values) { return RoundUp(values, kMaxLanes) + kMaxLanes; }

}  // namespace

Status Workspace::Reserve(const Plan& plan, const ColumnKernels& kernels, const Needs& needs) {
  const int64_t slab_channels = plan.most_slab_groups * plan.problem.group_channels;
  const int64_t columns = slab_channels * plan.fold;
  needs_ = needs;
  shared_pitch_ = PitchFor(plan.problem.channels);
  group_pitch_ = PitchFor(plan.most_slab_groups);
  column_pitch_ = PitchFor(columns + kMaxStep);  // rows may begin up to a step late
  sum_pitch_ = needs.sums_by_groups ? group_pitch_ : PitchFor(columns);
  worker_doubles_ = kGroupValueCount * group_pitch_ + needs.floats * column_pitch_ / 2 +
                    needs.doubles * column_pitch_ + needs.tile_sums * sum_pitch_;
  // The reaches come last. The narrowest vectors need one, as large as a double, for two channels.
  static_assert(sizeof(GroupReach) == sizeof(double));
  int64_t doubles = 0;
  if (__builtin_mul_overflow(worker_doubles_, plan.workers, &doubles) || doubles > INT64_MAX / 16) {
    return OutOfMemory("cannot allocate scratch memory for %" PRId64 " channels", slab_channels);
  }
  doubles += needs.shared * shared_pitch_;
  const int64_t count = doubles + PitchFor(slab_channels) / 2;
  Arena measured;
  measured.Take<double>(count);
  FUSENORM_RETURN_IF_ERROR(scratch_.Reserve(measured.bytes(), 1));
  doubles_ = scratch_.ForWorker(0).Take<double>(count);
  reaches_ = reinterpret_cast<GroupReach*>(Doubles(doubles));
  kernels.find_reaches(plan.problem.group_channels, plan.most_slab_groups, reaches_);
  return {};
}

SlabMemory Workspace::ForWorker(int64_t worker) const {
  double* groups = Doubles(needs_.shared * shared_pitch_ + worker * worker_doubles_);
  double* doubles = groups + kGroupValueCount * group_pitch_;
  double* tile_sums = doubles + needs_.doubles * column_pitch_;
  auto* floats = reinterpret_cast<float*>(tile_sums + needs_.tile_sums * sum_pitch_);
  return {{groups, group_pitch_},
          reaches_,
          {floats, column_pitch_},
          {doubles, column_pitch_},
          {tile_sums, sum_pitch_}};
}

}  // namespace fusenorm::internal
