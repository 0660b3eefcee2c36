#include "dispatch/group_norm/backward_slab.h"

#include <algorithm>
#include <cmath>

namespace fusenorm::internal {

BackwardSlab::BackwardSlab(const BackwardCall& call, const SlabMemory& memory, Executor* for_tiles)
    : call_(call),
      problem_(call.plan.problem),
      columns_(call.columns),
      memory_(memory),
      passes_(call.plan, call.columns, memory_, call.data.x, call.data.dy, call.data.dx,
              for_tiles) {}

void BackwardSlab::Run(const Slab& slab, double* dgamma, double* dbeta) {
  const int64_t first_channel = slab.channels.begin;
  passes_.MoveTo(slab);
  groups_ = GroupsOf(problem_, slab, memory_);
  weights_ = call_.weights.From(first_channel);
  channels_ = slab.channels.size();
  ReadMoments(call_.data.moments + slab.sample * problem_.groups + slab.groups.begin, groups_);
  const int64_t in_doubles = columns_.find_scales(groups_);
  if (problem_.spatial == 1) {
    RunSingleRow(problem_.ChannelStart(slab.sample, first_channel));
  } else {
    RunTiled(first_channel, call_.allows_floats ? in_doubles : groups_.count);
  }
  if (call_.data.dgamma != nullptr) {
    columns_.accumulate_dgamma(groups_, memory_.tile_sums, dgamma + first_channel);
  }
  if (call_.data.dbeta != nullptr) {
    columns_.accumulate(memory_.tile_sums[0], channels_, dbeta + first_channel);
  }
}

void BackwardSlab::RunSingleRow(int64_t start) {
  const RowSource source{groups_, weights_.gamma, weights_.beta};
  passes_.RunSingleRow(call_.kernels.sum_single_row, source);
  std::fill_n(groups_.values[kSumGap], groups_.count, 0.0);
  if (call_.data.dx == nullptr) return;
  if (problem_.group_channels == 1) {
    // A lone element's y is beta whatever its x. Its dx must be 0 and not a rounding error, or else
    // NaN if the group is spoiled.
    passes_.ZeroSingleRow();
    for (int64_t i = 0; i < channels_; ++i) {
      const double term =
          memory_.tile_sums[0][i] * weights_.gamma[i] * groups_.values[kGroupScale][i];
      if (!std::isfinite(term)) StoreElement(problem_.dtype, call_.data.dx, start + i, NAN);
    }
    return;
  }
  FindSlopes();
  passes_.MapSingleRow(call_.kernels.map_single_row, source);
}

void BackwardSlab::RunTiled(int64_t first_channel, int64_t in_doubles) {
  // Unless SiLU's derivative goes into them, a float32 tensor's sums are as good as float64's, and
  // need not be taken again where dx cancels.
  const bool exact_sums = problem_.dtype == DType::kF32 && problem_.activation != Activation::kSilu;
  const bool in_floats = in_doubles != groups_.count;
  if (in_floats) SumInFloats(call_.gamma_squared + first_channel);
  if (in_floats && !exact_sums) in_doubles = CheckCancellation();
  if (in_doubles != 0) SumInDoubles(in_doubles);
  if (call_.data.dx == nullptr) return;
  if (in_floats && exact_sums) in_doubles = CheckCancellation();
  WriteDx(in_doubles);
}

void BackwardSlab::FindSlopes() {
  columns_.sum_channels(groups_, memory_.tile_sums[0], weights_.gamma, kFirstSum);
  columns_.sum_channels(groups_, memory_.tile_sums[1], weights_.gamma, kSecondSum);
  columns_.find_slopes(groups_);
}

void BackwardSlab::SumInFloats(const double* gamma_squared) {
  const Table<double> values = groups_.values;
  const bool is_f32 = problem_.dtype == DType::kF32;
  if (problem_.activation == Activation::kNone) {
    columns_.spread_floats(groups_, kGroupScale, weights_.gamma, memory_.floats[kScale]);
  } else {
    columns_.anchor_at_zero(groups_, weights_.gamma, weights_.beta, 1, memory_.floats);
  }
  columns_.find_pivots(groups_);
  columns_.spread_floats(groups_, kGroupPivot, nullptr, memory_.floats[kPivot]);
  passes_.FinishFloats(kBackwardCoefficients);
  passes_.SumChannels(call_.kernels.sum_floats, kSums);
  for (int64_t i = 0; i < groups_.count; ++i) {
    values[kSumGap][i] = is_f32 ? -values[kMean][i] : values[kPivotGap][i];
  }
  FindSlopes();
  columns_.sum_channels(groups_, memory_.tile_sums[2], gamma_squared, kThirdSum);
}

// Float32 arithmetic errs by up to 6 * 2^-24 of dx's terms. A float32 dx may err by 64 * 2^-24 of
// its largest value, and a 16-bit one by far more than the float32 sums can tell.
int64_t BackwardSlab::CheckCancellation() const {
  return columns_.check_cancellation(groups_, problem_.dtype == DType::kF32 ? 8 : 256);
}

void BackwardSlab::SumInDoubles(int64_t in_doubles) {
  const Table<double> sums = memory_.tile_sums;
  const Table<double> doubles = memory_.doubles;
  WriteAffine(columns_, groups_, weights_, doubles);
  passes_.FinishDoubles(kForwardCoefficients);

  // The other groups keep their sums, since their bits must not depend on their neighbours.
  const bool mixed = in_doubles != groups_.count;
  for (int sum = 0; mixed && sum < 2; ++sum)
    std::copy_n(sums[sum], channels_, doubles[kKeptSums + sum]);
  passes_.SumChannels(call_.kernels.sum_doubles, 2);
  for (int64_t group = 0; group < groups_.count; ++group) {
    if (!mixed || groups_.values[kNeedsDoubles][group] != 0) {
      groups_.values[kSumGap][group] = 0;
      continue;
    }
    const int64_t first = group * groups_.channels;
    for (int sum = 0; sum < 2; ++sum) {
      std::copy_n(doubles[kKeptSums + sum] + first, groups_.channels, sums[sum] + first);
    }
  }
  FindSlopes();
}

void BackwardSlab::WriteDx(int64_t in_doubles) {
  const Table<double> values = groups_.values;
  if (in_doubles != 0) {
    WriteAffine(columns_, groups_, weights_, memory_.doubles);
    columns_.spread_doubles(groups_, kGroupShift, nullptr, memory_.doubles[kShift]);
    columns_.spread_doubles(groups_, kGroupSlope, nullptr, memory_.doubles[kSlope]);
    passes_.FinishDoubles(kSlope + 1);
  }
  if (in_doubles != groups_.count) {
    // Measured from the pivot rather than the mean, the slope's term has a constant more.
    for (int64_t i = 0; i < groups_.count; ++i) {
      values[kGroupShift][i] += values[kGroupSlope][i] * values[kPivotGap][i];
    }
    columns_.spread_floats(groups_, kGroupShift, nullptr, memory_.floats[kShift]);
    columns_.spread_floats(groups_, kGroupSlope, nullptr, memory_.floats[kSlope]);
    passes_.FinishFloats(kSlope + 1);
  }
  passes_.Map(call_.kernels.map_floats, call_.kernels.map_doubles, in_doubles);
}

}  // namespace fusenorm::internal
