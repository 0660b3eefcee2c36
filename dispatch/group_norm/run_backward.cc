// The backward call on a vector target.

#include <algorithm>

#include "dispatch/group_norm/cache_hints.h"
#include "dispatch/group_norm/passes.h"
#include "dispatch/group_norm/run.h"
#include "dispatch/group_norm/schedule.h"
#include "dispatch/group_norm/workspace.h"
#include "dispatch/runtime/errors.h"

namespace fusenorm::internal::group_norm {
namespace {

// The batch is cut into stripes of adjacent samples, each with its own sums for dgamma and dbeta.
// Their number follows from the shape alone, so threads do not change the order of the additions,
// and it keeps those sums to a sixteenth of the tensor's size.
int64_t StripeCount(const Problem& problem) {
  return std::clamp<int64_t>(problem.batch * problem.spatial / 128, 1,
                             std::min<int64_t>(problem.batch, 64));
}

// Moves the groups whose dx cancels to doubles.
void CheckCancellation(const BackwardKernels& kernels, const Passes& passes, SlabState& state) {
  if (!state.AnyInFloats() || !kernels.doubt_floats(state)) return;
  if (!passes.job().cache.early_reach) passes.Sum(kernels.find_reach, Finds::kReach);
  kernels.settle_doubts(state, passes.job());
}

void RunSlab(const BackwardKernels& kernels, const BackwardData& data, const Slab& slab,
             Passes& passes, SlabState& state) {
  passes.MoveTo(slab, data.moments);
  kernels.prepare_sum_floats(state);
  if (state.AnyInFloats()) {
    if (passes.job().cache.early_reach) {
      passes.Sum(kernels.sum_floats_with_reach, Finds::kAll);
    } else {
      passes.Sum(kernels.sum_floats, Finds::kSumsAndSquares);
    }
    kernels.finish_sum_floats(state);
  }
  // Left until after the sum in doubles, the check moves only a group's map.
  const bool checks_late = kernels.float_sums_suffice(state.problem);
  if (!checks_late) CheckCancellation(kernels, passes, state);
  if (state.AnyInDoubles()) {
    kernels.prepare_sum_doubles(state);
    passes.Sum(kernels.sum_doubles);
    kernels.finish_sum_doubles(state);
  }
  if (data.dx != nullptr) {
    if (checks_late) CheckCancellation(kernels, passes, state);
    kernels.prepare_map(state);
    passes.Map(kernels.map_floats, kernels.map_doubles);
  }
}

}  // namespace

Status RunVectorBackward(Target target, const Problem& problem, const BackwardData& data, Part part,
                         Executor* executor) {
  // A part takes its channels of every sample, so that it can finish their dgamma and dbeta.
  const int64_t stripes = StripeCount(problem);
  const Plan plan(problem, Direction::kBackward, part.count > 1 ? 1 : stripes, part, executor);
  const Interval slabs = ShareOf(plan.slabs, part);
  if (slabs.size() == 0) return {};

  const BackwardKernels& kernels = *kBackwardKernels[target];
  const ArrayKernels& arrays = *kArrayKernels[target];
  Workspace workspace(plan);
  FUSENORM_RETURN_IF_ERROR(workspace.Reserve(arrays, stripes));
  workspace.WidenWeights(arrays, data.gamma, data.beta);
  const SharedArrays& shared = workspace.shared();
  const bool allows_floats = kernels.allows_floats(problem);
  const CacheHints cache = ChooseCacheHints(plan, data.x, data.dy, data.dx);
  const int64_t pitch = PitchFor(problem.channels);
  if (data.dgamma != nullptr) std::fill_n(shared.dgamma, stripes * pitch, 0.0);
  if (data.dbeta != nullptr) std::fill_n(shared.dbeta, stripes * pitch, 0.0);

  // A unit is the same slab of each of a stripe's samples.
  const Interval units{0, stripes * slabs.size()};
  ForEachSlab(plan, units, executor, [&](int64_t worker, Interval mine, Executor* for_panels) {
    SlabState state = workspace.ForWorker(worker, allows_floats);
    Passes passes(plan, arrays, shared.weights, state, {state, data.x, data.dy, data.dx, cache},
                  for_panels);
    // Take a stripe's units together, sample by sample, to go through memory in order.
    for (int64_t unit = mine.begin; unit < mine.end;) {
      const int64_t stripe = unit / slabs.size();
      const int64_t first = slabs.begin + unit % slabs.size();
      const int64_t end = std::min(slabs.end, first + mine.end - unit);
      const Interval samples = ShareOf(problem.batch, {stripe, stripes});
      for (int64_t sample = samples.begin; sample < samples.end; sample += plan.most_slab_samples) {
        for (int64_t index = first; index < end; ++index) {
          const Slab slab = plan.SlabAt({sample, samples.end}, index);
          RunSlab(kernels, data, slab, passes, state);
          const int64_t at = stripe * pitch + slab.channels.begin;
          kernels.add_weight_gradients(state, data.dgamma != nullptr ? shared.dgamma + at : nullptr,
                                       data.dbeta != nullptr ? shared.dbeta + at : nullptr);
        }
      }
      unit += end - first;
    }
  });

  const Interval channels{plan.SlabAt({0, 1}, slabs.begin).channels.begin,
                          plan.SlabAt({0, 1}, slabs.end - 1).channels.end};
  const auto finish = [&](double* sums, void* output) {
    if (output == nullptr) return;
    arrays.add_in_pairs(sums, stripes, pitch);
    arrays.narrow(
        sums + channels.begin, channels.size(), problem.weight_dtype,
        static_cast<uint8_t*>(output) + channels.begin * ElementBytes(problem.weight_dtype));
  };
  finish(shared.dgamma, data.dgamma);
  finish(shared.dbeta, data.dbeta);
  return {};
}

}  // namespace fusenorm::internal::group_norm
