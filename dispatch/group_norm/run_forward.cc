// The forward call on a vector target.

#include <algorithm>

#include "dispatch/group_norm/normalization.h"
#include "dispatch/group_norm/passes.h"
#include "dispatch/group_norm/run.h"
#include "dispatch/group_norm/schedule.h"
#include "dispatch/runtime/errors.h"

namespace fusenorm::internal {
namespace {

constexpr int kSums = 2;

struct ForwardCall {
  const Problem& problem;
  const ForwardData& data;
  const ForwardKernels& kernels;
  const ColumnKernels& columns;
  bool sums_by_groups;
  bool allows_floats;
  Weights weights;
};

// Whether groups are contiguous, and long enough to be summed as runs.
bool SumsByGroups(const Problem& problem) {
  return problem.spatial == 1 ? problem.group_channels >= 4 : problem.layout == Layout::kNCHW;
}

bool AllowsFloats(const Problem& problem, Target target) {
  // SiLU magnifies the error of y up to eight times, which leaves no room for the extra roundings
  // of a target without a fused multiply-add.
  const bool too_coarse = target == Target::kSse4 && problem.dtype == DType::kF32 &&
                          problem.activation == Activation::kSilu;
  // For a tiny group, making float32 coefficients takes longer than they save.
  constexpr int64_t kLeastGroupElements = 16;
  return !too_coarse && problem.GroupElements() >= kLeastGroupElements;
}

void SumPowers(const ForwardCall& call, const Passes& passes, const SlabMemory& memory,
               const Groups& groups, Kernel kernel) {
  if (call.sums_by_groups) {
    passes.SumGroups(kernel, kSums);
    std::copy_n(memory.tile_sums[0], groups.count, groups.values[kFirstSum]);
    std::copy_n(memory.tile_sums[1], groups.count, groups.values[kSecondSum]);
  } else {
    passes.SumChannels(kernel, kSums);
    call.columns.sum_channels(groups, memory.tile_sums[0], nullptr, kFirstSum);
    call.columns.sum_channels(groups, memory.tile_sums[1], nullptr, kSecondSum);
  }
}

// The variance from plain sums loses mean² / variance times their precision. Where that is too
// much, the sums are taken again about the mean.
void MeasureMoments(const ForwardCall& call, const Passes& passes, const SlabMemory& memory,
                    const Groups& groups) {
  SumPowers(call, passes, memory, groups, call.kernels.sum);
  if (!call.columns.find_moments(groups, call.problem.dtype == DType::kF32 ? 8 : 128)) return;

  if (call.sums_by_groups) {
    std::copy_n(groups.values[kGroupPivot], groups.count, memory.doubles[kAnchor]);
  } else {
    call.columns.spread_doubles(groups, kGroupPivot, nullptr, memory.doubles[kAnchor]);
    passes.FinishDoubles(kAnchor + 1);
  }
  SumPowers(call, passes, memory, groups, call.kernels.sum_about_anchor);
  call.columns.refine_moments(groups);
}

void Normalize(const ForwardCall& call, const Passes& passes, const SlabMemory& memory,
               const Groups& groups, Interval channels) {
  const Weights weights = call.weights.From(channels.begin);
  int64_t in_doubles = call.columns.find_scales(groups);
  if (call.problem.spatial == 1) {
    return passes.MapSingleRow(call.kernels.map_single_row, {groups, weights.gamma, weights.beta});
  }
  if (!call.allows_floats) in_doubles = groups.count;
  if (in_doubles != groups.count) {
    const double factor = call.problem.activation == Activation::kSilu ? kToPowerOfTwo : 1;
    call.columns.anchor_at_zero(groups, weights.gamma, weights.beta, factor, memory.floats);
    passes.FinishFloats(kForwardCoefficients);
  }
  if (in_doubles != 0) {
    WriteAffine(call.columns, groups, weights, memory.doubles);
    passes.FinishDoubles(kForwardCoefficients);
  }
  passes.Map(call.kernels.map_floats, call.kernels.map_doubles, in_doubles);
}

void RunSlab(const ForwardCall& call, Passes& passes, const SlabMemory& memory, const Slab& slab) {
  const Groups groups = GroupsOf(call.problem, slab, memory);
  const int64_t slot = slab.sample * call.problem.groups + slab.groups.begin;
  passes.MoveTo(slab);
  if (call.data.given_moments != nullptr) {
    ReadMoments(call.data.given_moments + slot, groups);
  } else {
    MeasureMoments(call, passes, memory, groups);
  }
  for (int64_t i = 0; call.data.moments != nullptr && i < groups.count; ++i) {
    call.data.moments[slot + i] = {groups.elements, groups.values[kMean][i],
                                   groups.values[kVariance][i]};
  }
  if (call.data.y != nullptr) Normalize(call, passes, memory, groups, slab.channels);
}

}  // namespace

Status RunVectorForward(Target target, const Problem& problem, const ForwardData& data, Part part,
                        Executor* executor) {
  const Plan plan(problem, problem.batch, part, executor);
  const Interval units = ShareOf(problem.batch * plan.slabs, part);
  if (units.size() == 0) return {};

  const bool by_groups = SumsByGroups(problem);
  const ColumnKernels& columns = *kColumnKernels[target];
  Workspace workspace;
  Workspace::Needs needs{Weights::kArrays, kForwardCoefficients, kForwardCoefficients,
                         kSums * plan.TilesPerSum(by_groups), by_groups};
  if (problem.spatial == 1) {
    needs.floats = 0;
    needs.doubles = kAnchor + 1;
  }
  FUSENORM_RETURN_IF_ERROR(workspace.Reserve(plan, columns, needs));

  const Weights weights =
      data.y == nullptr ? Weights{}
                        : WidenWeights(problem, columns, data.gamma, data.beta, workspace.shared());
  const ForwardCall call{problem, data,      *kForwardKernels[target],
                         columns, by_groups, weights.suit_floats && AllowsFloats(problem, target),
                         weights};
  ForEachSlab(plan, units, executor, [&](int64_t worker, Interval mine, Executor* for_tiles) {
    const SlabMemory memory = workspace.ForWorker(worker);
    Passes passes(plan, columns, memory, data.x, nullptr, data.y, for_tiles);
    for (int64_t unit = mine.begin; unit < mine.end; ++unit) {
      RunSlab(call, passes, memory, plan.SlabAt(unit / plan.slabs, unit % plan.slabs));
    }
  });
  return {};
}

}  // namespace fusenorm::internal
