#include "dispatch/group_norm/backward_slab.h"

#include <algorithm>

namespace fusenorm::internal {

BackwardSlab::BackwardSlab(const BackwardCall& call, const SlabMemory& memory, Executor* for_tiles)
    : call_(call),
      problem_(call.plan.problem),
      columns_(call.columns),
      memory_(memory),
      passes_(call.plan, call.columns, memory_, call.data.x, call.data.dy, call.data.dx,
              for_tiles) {}

void BackwardSlab::Run(const Slab& slab, double* dgamma, double* dbeta) {
  const Table<double> doubles = memory_.doubles;
  passes_.MoveTo(slab);
  groups_ = GroupsOf(problem_, slab, memory_);
  channels_ = slab.channels.size();
  ReadMoments(call_.data.moments + slab.sample * problem_.groups + slab.groups.begin, groups_);
  int64_t in_doubles = columns_.find_scales(groups_);
  if (!call_.allows_floats) in_doubles = groups_.count;
  WriteAffine(columns_, groups_, call_.weights, slab.channels, doubles);

  if (in_doubles != groups_.count) in_doubles = SumInFloats();
  if (in_doubles != 0) SumInDoubles(in_doubles);

  if (call_.data.dgamma != nullptr) {
    columns_.spread_doubles(groups_, kGroupScale, doubles[kTemporary]);
    columns_.accumulate(doubles[kMomentSum], doubles[kTemporary], channels_,
                        dgamma + slab.channels.begin);
  }
  if (call_.data.dbeta != nullptr) {
    columns_.accumulate(doubles[kDzSum], nullptr, channels_, dbeta + slab.channels.begin);
  }
  if (call_.data.dx != nullptr) WriteDx(in_doubles);
}

void BackwardSlab::FindSlopes() {
  const Table<double> doubles = memory_.doubles;
  columns_.sum_channels(groups_, doubles[kDzSum], doubles[kScale], kFirstSum);
  columns_.sum_channels(groups_, doubles[kMomentSum], doubles[kScale], kSecondSum);
  columns_.find_slopes(groups_);
}

int64_t BackwardSlab::SumInFloats() {
  const Table<double> doubles = memory_.doubles;
  const Table<double> sums = memory_.tile_sums;
  const bool is_f32 = problem_.dtype == DType::kF32;
  columns_.anchor_at_zero(doubles, channels_, memory_.floats);
  columns_.find_pivots(groups_);
  columns_.spread_floats(groups_, kGroupPivot, memory_.floats[kPivot]);
  passes_.FinishFloats(kBackwardCoefficients);
  passes_.SumChannels(call_.kernels.sum_floats, kSums);

  // Move the second sum from its pivot, which is 0 for float32, to the mean.
  if (is_f32) {
    std::transform(doubles[kAnchor], doubles[kAnchor] + channels_, doubles[kTemporary],
                   [](double mean) { return -mean; });
  } else {
    columns_.spread_doubles(groups_, kPivotGap, doubles[kTemporary]);
  }
  std::copy_n(sums[0], channels_, doubles[kDzSum]);
  std::copy_n(sums[1], channels_, doubles[kMomentSum]);
  columns_.accumulate(sums[0], doubles[kTemporary], channels_, doubles[kMomentSum]);
  FindSlopes();

  // Float32 arithmetic errs by up to 6 * 2^-24 of dx's terms. A float32 dx may err by 64 * 2^-24 of
  // its largest value, and a 16-bit one by far more than the float32 sums can tell.
  columns_.multiply(sums[2], doubles[kScale], channels_, sums[2]);
  columns_.sum_channels(groups_, sums[2], doubles[kScale], kThirdSum);
  return columns_.check_cancellation(groups_, is_f32 ? 8 : 256);
}

void BackwardSlab::SumInDoubles(int64_t in_doubles) {
  const Table<double> doubles = memory_.doubles;
  const Table<double> sums = memory_.tile_sums;
  passes_.FinishDoubles(kForwardCoefficients);
  passes_.SumChannels(call_.kernels.sum_doubles, 2);

  // The other groups keep their sums, since their bits must not depend on their neighbours.
  const bool all = in_doubles == groups_.count;
  const int64_t size = all ? channels_ : groups_.channels;
  for (int64_t group = 0; group * size < channels_; ++group) {
    if (!all && groups_.values[kNeedsDoubles][group] == 0) continue;
    std::copy_n(sums[0] + group * size, size, doubles[kDzSum] + group * size);
    std::copy_n(sums[1] + group * size, size, doubles[kMomentSum] + group * size);
  }
  FindSlopes();
}

void BackwardSlab::WriteDx(int64_t in_doubles) {
  if (in_doubles != 0) {
    columns_.spread_doubles(groups_, kGroupShift, memory_.doubles[kShift]);
    columns_.spread_doubles(groups_, kGroupSlope, memory_.doubles[kSlope]);
    passes_.FinishDoubles(kSlope + 1);
  }
  if (in_doubles != groups_.count) {
    // Measured from the pivot rather than the mean, the slope's term has a constant more.
    columns_.accumulate(groups_.values[kGroupSlope], groups_.values[kPivotGap], groups_.count,
                        groups_.values[kGroupShift]);
    columns_.spread_floats(groups_, kGroupShift, memory_.floats[kShift]);
    columns_.spread_floats(groups_, kGroupSlope, memory_.floats[kSlope]);
    passes_.FinishFloats(kSlope + 1);
  }
  passes_.Map(call_.kernels.map_floats, call_.kernels.map_doubles, in_doubles);
}

}  // namespace fusenorm::internal
