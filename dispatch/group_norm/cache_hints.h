// When the passes prefetch, and when they write around the cache. The gains were measured on Zen 5,
// and are alike with AVX-512 and AVX2 unless a comment says otherwise.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_
#define FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_

#include <cstdint>

#include "dispatch/group_norm/plan.h"

namespace fusenorm::internal::group_norm {

// `writes_apart` says that there is an output, and that it is none of the inputs.
inline CacheHints ChooseCacheHints(const Plan& plan, bool writes_apart) {
  const Problem& problem = plan.problem;
  const int64_t element_bytes = ElementBytes(problem.dtype);
  const int64_t tensors = plan.direction == Direction::kForward ? 2 : 3;
  const int64_t call_bytes = tensors * problem.batch * problem.SampleElements() * element_bytes;
  const bool is_large = call_bytes >= (4 << 20);
  CacheHints hints;
  // Rows in main memory are up to 2.4 times as fast for it. Rows in cache would be up to 15%
  // slower.
  hints.prefetch_rows = is_large;
  // In place, the output's cache lines have just been read.
  if (!writes_apart) return hints;

  // An output this large would not stay in the last-level cache anyway. It gains 20% on average.
  // From 4 MB on, Zen 3 would gain 15 to 30% if the output's memory is cold, but lose up to 20% if
  // it is in cache. A SiLU that reads the output next takes the same time either way.
  hints.stream = call_bytes >= (14 << 20);
  // Without an activation, this gains 10 to 27% on a large batch. A small call on Zen 3 would lose
  // up to 20%, and a slab whose input and output overflow the second-level cache together 27%.
  const bool runs_stream = hints.stream && problem.spatial * plan.period >= kLeastAlignedRun;
  const int64_t slab_bytes = plan.most_slab_groups * problem.GroupElements() * element_bytes;
  hints.prefetch_out = is_large && !runs_stream && slab_bytes <= (256 << 10);
  return hints;
}

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_
