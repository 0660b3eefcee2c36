// The forward call on a vector target.

#include "dispatch/group_norm/cache_hints.h"
#include "dispatch/group_norm/passes.h"
#include "dispatch/group_norm/run.h"
#include "dispatch/group_norm/schedule.h"
#include "dispatch/group_norm/workspace.h"
#include "dispatch/runtime/errors.h"

namespace fusenorm::internal::group_norm {
namespace {

void RunSlab(const ForwardKernels& kernels, const ForwardData& data, const Slab& slab,
             Passes& passes, SlabState& state) {
  passes.MoveTo(slab, data.given_moments);
  if (data.given_moments == nullptr) {
    passes.Sum(kernels.guess_pivots(state, passes.job()) ? kernels.sum_about_pivot : kernels.sum);
    if (kernels.find_moments(state)) {
      passes.Sum(kernels.sum_about_pivot);
      kernels.refine_moments(state);
    }
  }
  if (data.moments != nullptr) {
    const auto count = static_cast<double>(state.problem.GroupElements());
    Moments* moments = data.moments + slab.samples.begin * state.problem.groups + slab.groups.begin;
    for (int64_t i = 0; i < state.groups; ++i) {
      moments[i] = {count, state.group.mean[i], state.group.variance[i]};
    }
  }
  if (data.y != nullptr) {
    kernels.prepare_map(state);
    passes.Map(kernels.map_floats, kernels.map_doubles);
  }
}

}  // namespace

Status RunVectorForward(Target target, const Problem& problem, const ForwardData& data, Part part,
                        Executor* executor) {
  const Plan plan(problem, Direction::kForward, problem.batch, part, executor);
  const Interval units =
      ShareOf(DivideUp(problem.batch, plan.most_slab_samples) * plan.slabs, part);
  if (units.size() == 0) return {};

  const ForwardKernels& kernels = *kForwardKernels[target];
  const ArrayKernels& arrays = *kArrayKernels[target];
  Workspace workspace(plan);
  FUSENORM_RETURN_IF_ERROR(workspace.Reserve(arrays, /*stripes=*/0));
  const Weights weights = workspace.shared().weights;
  if (data.y != nullptr) workspace.WidenWeights(arrays, data.gamma, data.beta);
  const bool allows_floats = kernels.allows_floats(problem);
  const CacheHints cache = ChooseCacheHints(plan, data.x, data.x, data.y);

  ForEachSlab(plan, units, executor, [&](int64_t worker, Interval mine, Executor* for_panels) {
    SlabState state = workspace.ForWorker(worker, allows_floats);
    Passes passes(plan, arrays, weights, state, {state, data.x, data.x, data.y, cache}, for_panels);
    for (int64_t unit = mine.begin; unit < mine.end; ++unit) {
      const Interval samples{unit / plan.slabs * plan.most_slab_samples, problem.batch};
      RunSlab(kernels, data, plan.SlabAt(samples, unit % plan.slabs), passes, state);
    }
  });
  return {};
}

}  // namespace fusenorm::internal::group_norm
