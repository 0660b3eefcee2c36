// The memory floor: the least time in which a kernel could write its output.

#ifndef FUSENORM_BENCH_FLOOR_H_
#define FUSENORM_BENCH_FLOOR_H_

#include <functional>
#include <vector>

#include "bench/matrix.h"

namespace fusenorm::bench {

// The ways to write the work's output on this CPU. Which is the quickest depends on the size.
std::vector<std::function<void()>> FloorCandidates(const Work& work, Executor* executor);

}  // namespace fusenorm::bench

#endif  // FUSENORM_BENCH_FLOOR_H_
