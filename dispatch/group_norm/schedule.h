// Gives slabs to threads.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_SCHEDULE_H_
#define FUSENORM_DISPATCH_GROUP_NORM_SCHEDULE_H_

#include <algorithm>
#include <cstdint>

#include "dispatch/group_norm/plan.h"
#include "dispatch/runtime/parallel.h"

namespace fusenorm::internal {

// Calls body(worker, units, executor) on intervals that cover `units`, each unit being a slab of
// one or more samples. Threads take whole units, which keeps a slab in one core's cache. Large
// slabs that do not go round evenly come last, each with the executor to share its tiles out on.
template <typename Body>
void ForEachSlab(const Plan& plan, Interval units, Executor* executor, const Body& body) {
  const int64_t workers = plan.workers;
  if (workers == 1) return body(0, units, nullptr);

  const int64_t slab_elements = plan.most_slab_groups * plan.problem.GroupElements();
  const int64_t tiles = plan.period == Panel::kRows ? plan.TilesPerSum(/*by_groups=*/false)
                                                    : slab_elements / kTileElements;
  int64_t left_over = units.size() / 8 < workers ? units.size() % workers : 0;
  if (tiles < 2 * left_over) left_over = 0;

  // Adjacent slabs go together, so that the CPU's prefetching runs on from one to the next.
  const int64_t whole = units.size() - left_over;
  const int64_t chunks = std::min(whole, 4 * workers);
  ForEachUnit(executor, std::min(workers, chunks), chunks, [&](int64_t worker, int64_t chunk) {
    const Interval share = ShareOf(whole, {chunk, chunks});
    body(worker, Interval{units.begin + share.begin, units.begin + share.end}, nullptr);
  });
  if (left_over != 0) body(0, Interval{units.end - left_over, units.end}, executor);
}

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_GROUP_NORM_SCHEDULE_H_
