#include "dispatch/group_norm/workspace.h"

#include <algorithm>

#include "dispatch/runtime/errors.h"

namespace fusenorm::internal::group_norm {
namespace {

// Gives each of `arrays` room for `count` values, and for the kernels to run over by a vector.
template <typename... T>
void Take(Arena& arena, int64_t count, T*&... arrays) {
  ((arrays = arena.Take<T>(count + kMaxLanes)), ...);
}

SharedArrays LayOutShared(const Plan& plan, int64_t stripes, Arena& arena) {
  SharedArrays shared{};
  Take(arena, plan.most_slab_samples * plan.problem.channels, shared.weights.gamma,
       shared.weights.beta);
  Take(arena, plan.most_slab_samples * plan.problem.groups, shared.weights.extreme);
  // One for each vector of doubles, and the narrowest holds two.
  Take(arena, plan.most_slab_groups * plan.problem.group_channels / 2, shared.lane_groups);
  if (stripes != 0)
    Take(arena, stripes * PitchFor(plan.problem.channels), shared.dgamma, shared.dbeta);
  return shared;
}

SlabState LayOutSlab(const Plan& plan, Arena& arena) {
  SlabState slab{};
  slab.problem = plan.problem;
  slab.sums_by_groups = plan.sums_by_groups;
  const int64_t groups = plan.most_slab_groups;
  const int64_t channels = groups * plan.problem.group_channels;
  // An aligned row begins up to a strip late, and ends in the columns of the next row.
  const int64_t columns = channels * plan.positions_per_row + (plan.aligns_rows ? kWidestStrip : 0);
  if (columns > channels) slab.repeat_up_to = columns;
  const int64_t sums = plan.partial_sums * SumsPitch(plan);
  GroupValues& group = slab.group;
  Coefficients<float>& floats = slab.floats;
  Coefficients<double>& doubles = slab.doubles;

  Take(arena, groups, group.mean, group.variance, group.scale, group.pivot, group.sums.plain,
       group.sums.times_x, group.mark);
  Take(arena, sums, slab.sums.plain, slab.sums.times_x);
  Take(arena, columns, doubles.anchor, slab.marks);
  if (!slab.IsSingleRow()) {
    Take(arena, columns, floats.anchor, floats.scale, floats.offset, doubles.scale, doubles.offset);
  }
  if (plan.direction == Direction::kForward) return slab;

  Take(arena, groups, group.sums.squared, group.doubted_square, group.sums_gap, group.slope,
       group.shift);
  if (!slab.IsSingleRow()) {
    Take(arena, sums, slab.sums.squared, slab.sums.reach);
    Take(arena, channels, slab.float_sums.plain, slab.float_sums.times_x);
    Take(arena, columns, floats.pivot, floats.slope, floats.shift, doubles.slope, doubles.shift);
  }
  return slab;
}

}  // namespace

Status Workspace::Reserve(const ArrayKernels& arrays, int64_t stripes) {
  Arena measured_shared;
  Arena measured_slab;
  LayOutShared(plan_, stripes, measured_shared);
  LayOutSlab(plan_, measured_slab);
  FUSENORM_RETURN_IF_ERROR(
      scratch_.Reserve(measured_slab.bytes(), plan_.workers, measured_shared.bytes()));
  Arena arena = scratch_.Shared();
  shared_ = LayOutShared(plan_, stripes, arena);
  const int64_t size = plan_.problem.group_channels;
  arrays.find_lane_groups(size, plan_.most_slab_groups * size, shared_.lane_groups);
  return {};
}

void Workspace::WidenWeights(const ArrayKernels& arrays, const void* gamma,
                             const void* beta) const {
  const Problem& problem = plan_.problem;
  arrays.widen(problem.weight_dtype, gamma, problem.channels, /*absent=*/1, shared_.weights.gamma);
  arrays.widen(problem.weight_dtype, beta, problem.channels, /*absent=*/0, shared_.weights.beta);
  const int64_t channels = plan_.most_slab_samples * problem.channels;
  for (double* values : {shared_.weights.gamma, shared_.weights.beta}) {
    for (int64_t done = problem.channels; done < channels; done *= 2) {
      std::copy_n(values, std::min(done, channels - done), values + done);
    }
  }
  arrays.find_extreme_weights(shared_.weights, plan_.most_slab_samples * problem.groups,
                              problem.group_channels);
}

SlabState Workspace::ForWorker(int64_t worker, bool allows_floats) const {
  Arena arena = scratch_.ForWorker(worker);
  SlabState slab = LayOutSlab(plan_, arena);
  slab.allows_floats = allows_floats;
  slab.lane_groups = shared_.lane_groups;
  return slab;
}

}  // namespace fusenorm::internal::group_norm
