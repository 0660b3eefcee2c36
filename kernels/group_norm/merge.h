// The moments of two disjoint regions together.

#ifndef FUSENORM_KERNELS_GROUP_NORM_MERGE_H_
#define FUSENORM_KERNELS_GROUP_NORM_MERGE_H_

#include <tuple>

#include "fusenorm/group_norm.h"

namespace fusenorm::internal::group_norm {

// Not inlined, so that its arithmetic cannot move out of the caller's floating-point mode.
[[gnu::noinline]] inline void MergeInto(const Moments& a, const Moments& b, Moments* both) {
  if (a.count == 0 || b.count == 0) {
    *both = a.count == 0 ? b : a;
    return;
  }
  // Starting from the larger region loses least, and makes the arguments' order immaterial.
  const bool a_is_larger = std::tie(a.count, a.mean) > std::tie(b.count, b.mean);
  const Moments& large = a_is_larger ? a : b;
  const Moments& small = a_is_larger ? b : a;
  const double count = large.count + small.count;
  const double large_share = large.count / count;
  const double small_share = small.count / count;
  const double gap = small.mean - large.mean;
  *both = {count, large.mean + gap * small_share,
           large.variance * large_share + small.variance * small_share +
               gap * gap * large_share * small_share};
}

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_KERNELS_GROUP_NORM_MERGE_H_
