// When the passes prefetch, write around the cache, or go downwards through memory.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_
#define FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_

#include "dispatch/group_norm/plan.h"

namespace fusenorm::internal::group_norm {

// The tensors are those of a Job. `out` may be null.
CacheHints ChooseCacheHints(const Plan& plan, const void* x, const void* dy, const void* out);

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_CACHE_HINTS_H_
