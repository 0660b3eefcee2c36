#include "dispatch/group_norm/workspace.h"

#include "dispatch/errors.h"

namespace fusenorm::internal {
namespace {

// Leaves room for the kernels to run over, and keeps arrays of floats on cache lines too.
int64_t PitchFor(int64_t values) { return RoundUp(values, kMaxLanes) + kMaxLanes; }

}  // namespace

Status Workspace::Reserve(const Plan& plan, const Needs& needs) {
  const int64_t columns = plan.most_slab_groups * plan.problem.group_channels * plan.fold;
  needs_ = needs;
  shared_pitch_ = PitchFor(plan.problem.channels);
  group_pitch_ = PitchFor(plan.most_slab_groups);
  column_pitch_ = PitchFor(columns + kMaxStep);  // rows may begin up to a step late
  sum_pitch_ = needs.sums_by_groups ? group_pitch_ : PitchFor(columns);
  worker_doubles_ = kGroupValueCount * group_pitch_ + needs.floats * column_pitch_ / 2 +
                    needs.doubles * column_pitch_ + needs.tile_sums * sum_pitch_;
  size_t bytes = 0;
  if (__builtin_mul_overflow(worker_doubles_ * sizeof(double), plan.workers, &bytes) ||
      __builtin_add_overflow(bytes, needs.shared * shared_pitch_ * sizeof(double), &bytes)) {
    bytes = SIZE_MAX;
  }
  return scratch_.Reserve(bytes);
}

SlabMemory Workspace::ForWorker(int64_t worker) const {
  double* groups = Doubles(needs_.shared * shared_pitch_ + worker * worker_doubles_);
  double* doubles = groups + kGroupValueCount * group_pitch_;
  double* tile_sums = doubles + needs_.doubles * column_pitch_;
  auto* floats = reinterpret_cast<float*>(tile_sums + needs_.tile_sums * sum_pitch_);
  return {{groups, group_pitch_},
          {floats, column_pitch_},
          {doubles, column_pitch_},
          {tile_sums, sum_pitch_}};
}

}  // namespace fusenorm::internal
