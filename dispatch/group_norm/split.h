// How a GroupNorm call's work is shared out among parts and threads.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_SPLIT_H_
#define FUSENORM_DISPATCH_GROUP_NORM_SPLIT_H_

#include <algorithm>
#include <cstdint>

#include "fusenorm/group_norm.h"
#include "kernels/interval.h"

namespace fusenorm::internal {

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

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_GROUP_NORM_SPLIT_H_
