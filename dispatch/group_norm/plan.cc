#include "dispatch/group_norm/plan.h"

#include <algorithm>
#include <numeric>

#include "dispatch/runtime/parallel.h"

namespace fusenorm::internal::group_norm {
namespace {

// A slab of runs is large enough to hide the latency between its passes, and stays in the
// second-level cache if its groups allow. Its coefficients stay in the first.
constexpr int64_t kSlabElements = 32768;
constexpr int64_t kSlabChannels = 1024;

// Small samples are joined up to these sizes, which spreads the fixed cost of a slab. On Zen 3 it
// makes a batch of samples with 4 elements 6 to 9 times as fast.
constexpr int64_t kJoinedElements = 8192;
constexpr int64_t kJoinedChannels = 512;

// Rows are best read whole, and so are cut only when their coefficients would outgrow the caches.
constexpr int64_t kSlabRowLength = 4096;

int64_t PeriodOf(const Problem& problem) {
  if (problem.spatial == 1) return Panel::kRows;
  switch (problem.layout) {
    case Layout::kNCHW:
    case Layout::kNC4HW4:
      return problem.SpatialStride();
    case Layout::kNHWC:
      return Panel::kRows;
  }
  FUSENORM_UNREACHABLE();
}

// Joining rows multiplies the work on coefficients and sums, so enough rows must be left to repay
// it.
int64_t PositionsPerRow(const Problem& problem) {
  int64_t positions = kWidestStrip / std::gcd(problem.channels, kWidestStrip);
  for (; positions > 1; positions /= 2) {
    const int64_t length = positions * problem.channels;
    const int64_t least_rows = length <= 2 * kWidestStrip ? 2 : 16;
    if (length <= kSlabRowLength && problem.spatial >= least_rows * positions) break;
  }
  return positions;
}

// Whether adjacent samples lie in memory as one sample with all their channels would.
bool SamplesCanJoin(const Problem& problem) {
  return problem.StoredChannels() == problem.channels &&
         (problem.layout != Layout::kNHWC || problem.spatial == 1);
}

}  // namespace

Plan::Plan(const Problem& checked, Direction call_direction, int64_t samples, Part part,
           const Executor* executor)
    : problem(checked), direction(call_direction), period(PeriodOf(problem)) {
  const int64_t elements = problem.batch * problem.SampleElements();
  workers =
      WorkerCount(executor, std::min(elements / kElementsPerWorker / part.count, kMostWorkers));
  // That needs groups that are contiguous and not tiny. The backward call needs each channel's
  // sums.
  sums_by_groups = direction == Direction::kForward &&
                   (problem.spatial == 1 ? problem.group_channels >= 4 : period == 1);

  bool enough_panels = true;  // in one slab, for all the workers
  if (period == Panel::kRows) {
    positions_per_row = PositionsPerRow(problem);
    const int64_t rows = problem.spatial / positions_per_row;
    const int64_t length = positions_per_row * problem.channels;
    // Sixteen panels, unless they would be very large, or so small that their sums cost much.
    const int64_t least_rows = std::max<int64_t>(128, kPanelElements / length);
    panel_rows = RoundUp(std::max(least_rows, std::min<int64_t>(rows / 16, 1024)), 32);
    enough_panels = rows >= workers * panel_rows;
    // Positions that do not fill a joined row are a panel of their own.
    partial_sums =
        DivideUp(rows, panel_rows) + (rows * positions_per_row < problem.spatial ? 1 : 0);
    // Slabs begin on whole strips, so that they seldom share a cache line. Joined rows are not cut.
    group_multiple = positions_per_row > 1
                         ? problem.groups
                         : kWidestStrip / std::gcd(problem.group_channels, kWidestStrip);
    slabs = DivideUp(problem.channels, problem.spatial == 1 ? kSlabChannels : kSlabRowLength);
    aligns_rows = rows >= 16 && length % kWidestStrip == 0;
  } else {
    partial_sums = DivideUp(problem.spatial * period, kPanelElements);
    group_multiple = period / std::gcd(problem.group_channels, period);
    slabs = std::max(problem.SampleElements() / kSlabElements, problem.channels / kSlabChannels);
  }
  if (sums_by_groups) partial_sums = DivideUp(problem.GroupElements(), kPanelElements);

  // Parts take whole slabs, and so do workers that cannot share a slab's panels. If each would get
  // fewer than eight, a few more slabs are cut so that all get the same number.
  const int64_t takers = part.count > 1 ? part.count : enough_panels ? 1 : workers;
  const int64_t most_slabs = DivideUp(problem.groups, group_multiple);
  slabs = std::clamp<int64_t>(slabs, 1, most_slabs);
  if (samples * slabs / 8 < takers) {
    const int64_t multiple = std::min(takers / std::gcd(samples, takers), most_slabs);
    slabs = std::min(RoundUp(slabs, multiple), most_slabs);
  }
  most_slab_groups = std::min(DivideUp(most_slabs, slabs) * group_multiple, problem.groups);
  if (slabs > 1) aligns_rows = false;  // a slab's rows are then not contiguous

  if (slabs == 1 && SamplesCanJoin(problem)) {
    const int64_t fitting =
        std::min(kJoinedElements / problem.SampleElements(), kJoinedChannels / problem.channels);
    // Enough slabs are left to share out evenly.
    const int64_t sharers = std::min(workers * std::min(part.count, problem.batch), problem.batch);
    const int64_t spare = sharers == 1 ? problem.batch : problem.batch / 8 / sharers;
    most_slab_samples = std::max<int64_t>(std::min(fitting, spare), 1);
    most_slab_groups *= most_slab_samples;
  }
}

Slab Plan::SlabAt(Interval samples, int64_t index) const {
  const int64_t count = std::min(samples.size(), most_slab_samples);
  samples.end = samples.begin + count;
  if (slabs == 1) return {samples, {0, count * problem.groups}, {0, count * problem.channels}};
  const Interval share = ShareOf(DivideUp(problem.groups, group_multiple), {index, slabs});
  const int64_t begin = share.begin * group_multiple;
  const int64_t end = std::min(share.end * group_multiple, problem.groups);
  return {samples, {begin, end}, {begin * problem.group_channels, end * problem.group_channels}};
}

}  // namespace fusenorm::internal::group_norm
