#include "kernels/image/normalize.h"

#include "kernels/image/noise.h"
#include "kernels/image/resize.h"

namespace fusenorm::internal {

#define EVERY_TARGET(r)              \
  {                                  \
    { &(r), &(r), &(r), &(r), &(r) } \
  }
const PerTarget<const NormalizeKernels*> kNormalizeKernels = EVERY_TARGET(kNormalizeReference);
const PerTarget<const NoiseKernels*> kNoiseKernels = EVERY_TARGET(kNoiseReference);
const PerTarget<const ResizeKernels*> kResizeKernels = EVERY_TARGET(kResizeReference);
const PerTarget<const ResizeKernels*> kNearestKernels = EVERY_TARGET(kNearestReference);

void FinishStreaming() {}

}  // namespace fusenorm::internal
