// Even shares of a range of work, for parts and for threads.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_SHARES_H_
#define FUSENORM_DISPATCH_GROUP_NORM_SHARES_H_

#include <algorithm>
#include <cstdint>

#include "dispatch/runtime/parallel.h"
#include "fusenorm/group_norm.h"
#include "kernels/interval.h"

namespace fusenorm::internal::group_norm {

using Part = GroupNormSpec::Part;

// With fewer elements than this, another thread costs more than it saves.
inline constexpr int64_t kElementsPerWorker = 16384;

// A part's even share of 0 to `total`.
inline Interval ShareOf(int64_t total, Part part) {
  if (part.count == 1) return {0, total};
  const int64_t least = total / part.count;
  const int64_t longer = total % part.count;
  const int64_t begin = part.index * least + std::min(part.index, longer);
  return {begin, begin + least + (part.index < longer ? 1 : 0)};
}

// Calls body(worker, share) on shares that cover `range`. A few for each worker even the load out,
// and are still long enough for the CPU's prefetching to run on from one item to the next.
template <typename Body>
void ForEachShare(Executor* executor, int64_t workers, Interval range, const Body& body) {
  const int64_t shares = std::min(workers == 1 ? 1 : 4 * workers, range.size());
  ForEachUnit(executor, std::min(workers, shares), shares, [&](int64_t worker, int64_t index) {
    const Interval share = ShareOf(range.size(), {index, shares});
    body(worker, Interval{range.begin + share.begin, range.begin + share.end});
  });
}

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_SHARES_H_
