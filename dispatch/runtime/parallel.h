// Spreads units of work over an Executor.

#ifndef FUSENORM_DISPATCH_RUNTIME_PARALLEL_H_
#define FUSENORM_DISPATCH_RUNTIME_PARALLEL_H_

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "dispatch/runtime/float_mode.h"
#include "fusenorm/executor.h"

namespace fusenorm::internal {

// At least 1, and no more than are `useful`.
inline int64_t WorkerCount(const Executor* executor, int64_t useful) {
  if (executor == nullptr || useful <= 1) return 1;
  return std::clamp<int64_t>(executor->Concurrency(), 1, useful);
}

// Calls body(worker, unit) for each unit, in the default floating-point mode. A worker runs one
// unit at a time, so its number can index scratch memory.
//
// Free workers take units from the last downward, and each ends with the unit of its own number.
// So an Executor that runs its tasks last first gets the units in falling order, on every worker.
// The tests rely on that to see a unit write into the next one's memory.
template <typename Body>
void ForEachUnit(Executor* executor, int64_t workers, int64_t units, const Body& body) {
  if (workers <= 1) {
    const DefaultFloatMode mode;
    for (int64_t unit = 0; unit < units; ++unit) body(int64_t{0}, unit);
    return;
  }
  std::atomic<int64_t> next{units - 1};
  executor->ParallelFor(workers, [&](int64_t worker) {
    const DefaultFloatMode mode;
    for (int64_t unit; (unit = next.fetch_sub(1, std::memory_order_relaxed)) >= workers;) {
      body(worker, unit);
    }
    if (worker < units) body(worker, worker);
  });
}

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_PARALLEL_H_
