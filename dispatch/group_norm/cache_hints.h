// When the passes prefetch, write around the cache, or go downwards through memory.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_
#define FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_

#include <atomic>

#include "dispatch/group_norm/plan.h"

namespace fusenorm::internal::group_norm {

// The tensors are those of a Job. `out` may be null.
CacheHints ChooseCacheHints(const Plan& plan, const void* x, const void* dy, const void* out);

// Null, unless a benchmark stores a function that changes each choice. bench/cache_hints.cc does,
// to show what a hint gains. One that gains under 5% on the tensors that it is for is not worth
// having.
std::atomic<void (*)(CacheHints&)>& CacheHintsEditor();

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_
