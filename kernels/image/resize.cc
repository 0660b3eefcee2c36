#include "kernels/image/resize.h"

namespace fusenorm::internal {

#define EVERY_TARGET(r)              \
  {                                  \
    { &(r), &(r), &(r), &(r), &(r) } \
  }
const PerTarget<const ResizeKernels*> kResizeKernels = EVERY_TARGET(kResizeReference);
const PerTarget<const ResizeKernels*> kNearestKernels = EVERY_TARGET(kNearestReference);

}  // namespace fusenorm::internal
