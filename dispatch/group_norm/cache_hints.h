// When the passes prefetch, write around the cache, or go downwards through memory. The gains were
// measured on Zen 5, and are alike with AVX-512 and AVX2 unless a comment says otherwise.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_
#define FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_

#include <algorithm>
#include <cstdint>

#include "dispatch/group_norm/plan.h"

namespace fusenorm::internal::group_norm {

// This many bytes do not stay in the last-level cache.
inline constexpr int64_t kBeyondCache = 14 << 20;

// A CPU makes a load wait for a recent store whose address has the same last 12 bits. So if the
// output lies just after an input's place in a page, an upward loop keeps waiting for its own
// stores. That is common: malloc puts tensors of whole pages 16 to 128 bytes apart in this sense.
// It slows runs down 1.2 to 1.7 times (Zen 4), and going downwards avoids it. Rows gain nothing.
inline bool ShouldDescend(const void* x, const void* dy, const void* out) {
  const auto gap = [](const void* from, const void* to) {  // 1 to 4096 bytes
    return (reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from) - 1) % 4096 + 1;
  };
  const uintptr_t upwards = std::min(gap(x, out), gap(dy, out));
  return upwards < 512 && upwards < std::min(gap(out, x), gap(out, dy));
}

// The tensors are those of a Job. `out` may be null.
inline CacheHints ChooseCacheHints(const Plan& plan, const void* x, const void* dy,
                                   const void* out) {
  const Problem& problem = plan.problem;
  const int64_t element_bytes = ElementBytes(problem.dtype);
  const int64_t tensors = plan.direction == Direction::kForward ? 2 : 3;
  const int64_t call_bytes = tensors * problem.batch * problem.SampleElements() * element_bytes;
  const int64_t slab_bytes = plan.most_slab_groups * problem.GroupElements() * element_bytes;
  // Fetching a smaller cold output gains 10 to 40% too, but would cost a warm one up to 8% (Zen 4).
  const bool is_large = call_bytes >= (problem.output_is_cold ? 512 << 10 : 4 << 20);
  CacheHints hints;
  // Rows in main memory are up to 2.4 times as fast for it. A small call gains nothing.
  hints.prefetch_rows = is_large;
  // Main memory delivers rows up to 25% sooner if they are asked for in the order of their
  // addresses. Rows in a cache take 15% less time if only the next strips are fetched.
  hints.by_bands = call_bytes >= kBeyondCache;
  // A pass of its own for the reach would read this slab from main memory once more, and the larger
  // a group, the likelier it is to need one. On a trained VAE's gradients this gains 10 to 30%, and
  // costs a slab that needs no reach about 6% (Zen 4). The 16-bit types seldom need it.
  hints.early_reach = problem.dtype == DType::kF32 && slab_bytes >= kBeyondCache;
  hints.descends = ShouldDescend(x, dy, out);
  // In place, the output's cache lines have just been read.
  if (out == nullptr || out == x || out == dy) return hints;

  // An output that would not stay in the cache anyway gains 20% on average from streaming. A cold
  // one need not be read before it is written, so it gains from a smaller size on: 15 to 30% inside
  // a model, where a warm one would lose up to 20% (Zen 3 and 4). A SiLU that reads the output next
  // takes the same time either way. Threads share the memory's bandwidth, so each must have as
  // much.
  constexpr int64_t kColdPerWorker = 4 << 20;
  hints.stream =
      call_bytes >= (problem.output_is_cold ? std::min(kColdPerWorker * plan.workers, kBeyondCache)
                                            : kBeyondCache);
  // Without an activation, this gains 10 to 27% on a large batch. A small call on Zen 3 would lose
  // up to 20%, and a slab whose input and output overflow the second-level cache together 27%.
  const bool runs_stream = hints.stream && problem.spatial * plan.period >= kLeastAlignedRun;
  const bool has_small_slabs = slab_bytes <= (256 << 10);
  hints.prefetch_out = is_large && !runs_stream && has_small_slabs;
  if (call_bytes < kBeyondCache) return hints;

  // The inputs come from main memory now. A map's own have just been summed and are in the cache,
  // so the next slab can come in meanwhile, if there is room for it. That gains 5 to 18% (Zen 4 and
  // 5). A 16-bit forward call would lose 8%, since its sum is slow enough to hide the wait.
  if (plan.direction == Direction::kBackward) {
    hints.prefetch_slab = has_small_slabs;
  } else {
    hints.prefetch_slab = problem.dtype == DType::kF32 && slab_bytes <= kBeyondCache / 3;
  }
  // On Zen 4 this gains up to 50% on rows and 35% on the runs of small slabs. It also fills the
  // gaps where the CPU dropped a prefetch of the next slab, which would cost up to 60%.
  if (plan.period == Panel::kRows || has_small_slabs || hints.prefetch_slab)
    hints.lead = 8192 / element_bytes;
  return hints;
}

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_
