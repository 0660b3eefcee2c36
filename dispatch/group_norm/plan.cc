#include "dispatch/group_norm/plan.h"

#include <algorithm>
#include <numeric>

#include "dispatch/runtime/parallel.h"

namespace fusenorm::internal {
namespace {

// A slab of runs is large enough to hide the latency between its passes, and stays in the
// second-level cache if its groups allow. Its coefficients stay in the first.
constexpr int64_t kSlabElements = 32768;
constexpr int64_t kSlabChannels = 1024;

// Rows are read in order, and so are cut only when their coefficients would outgrow the caches.
constexpr int64_t kSlabRowLength = 4096;

int64_t PeriodOf(const Problem& problem) {
  if (problem.spatial == 1 || problem.layout == Layout::kNHWC) return Panel::kRows;
  return problem.layout == Layout::kNC4HW4 ? kBlockChannels : 1;
}

// Folding multiplies the coefficients and sums, which enough rows must be left to pay for.
int64_t FoldOf(const Problem& problem) {
  int64_t fold = kMaxStep / std::gcd(problem.channels, kMaxStep);
  for (; fold > 1; fold /= 2) {
    const int64_t length = fold * problem.channels;
    const int64_t least_rows = length <= 2 * kMaxStep ? 2 : 16;
    if (length <= kSlabRowLength && problem.spatial >= least_rows * fold) break;
  }
  return fold;
}

}  // namespace

Plan::Plan(const Problem& problem_to_plan, int64_t samples, Part part, const Executor* executor)
    : problem(problem_to_plan), period(PeriodOf(problem)) {
  const int64_t elements = problem.batch * problem.SampleElements();
  workers = WorkerCount(executor, elements / kElementsPerWorker / part.count);

  bool tiles_share_work = true;
  if (period == Panel::kRows) {
    fold = FoldOf(problem);
    const int64_t rows = problem.spatial / fold;
    const int64_t least_rows = std::max<int64_t>(128, kTileElements / (fold * problem.channels));
    tile_rows = RoundUp(std::max(least_rows, std::min<int64_t>(rows / 16, 1024)), 32);
    tiles_share_work = rows >= workers * tile_rows;
    // Slabs begin on whole steps, so that they seldom share a cache line.
    grain = fold > 1 ? problem.groups : kMaxStep / std::gcd(problem.group_channels, kMaxStep);
    slabs = DivideUp(problem.channels, problem.spatial == 1 ? kSlabChannels : kSlabRowLength);
  } else {
    grain = period / std::gcd(problem.group_channels, period);
    slabs = std::max(problem.SampleElements() / kSlabElements, problem.channels / kSlabChannels);
  }

  const int64_t grains = DivideUp(problem.groups, grain);
  const int64_t ways = part.count > 1 ? part.count : tiles_share_work ? 1 : workers;
  slabs = std::clamp<int64_t>(slabs, 1, grains);
  if (samples * slabs / 8 < ways) {
    slabs = std::min(RoundUp(slabs, std::min(ways / std::gcd(samples, ways), grains)), grains);
  }
  most_slab_groups = std::min(DivideUp(grains, slabs) * grain, problem.groups);
}

Slab Plan::SlabAt(int64_t sample, int64_t index) const {
  if (slabs == 1) return {sample, {0, problem.groups}, {0, problem.channels}};
  const Interval grains = ShareOf(DivideUp(problem.groups, grain), {index, slabs});
  const Interval groups{grains.begin * grain, std::min(grains.end * grain, problem.groups)};
  return {
      sample, groups, {groups.begin * problem.group_channels, groups.end * problem.group_channels}};
}

int64_t Plan::TilesPerSum(bool by_groups) const {
  if (by_groups) return DivideUp(problem.GroupElements(), kTileElements);
  if (period != Panel::kRows) return DivideUp(problem.spatial * period, kTileElements);
  // Positions that do not fill a folded row are a tile of their own.
  return DivideUp(problem.spatial / fold, tile_rows) + (problem.spatial % fold != 0 ? 1 : 0);
}

}  // namespace fusenorm::internal
