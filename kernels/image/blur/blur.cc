#include "kernels/image/blur/blur.h"

namespace fusenorm::internal::image {

int64_t GaussianBlurWorkBytes(const Effect& effect, Size size) {
  return 4 * (size.width + static_cast<int64_t>(effect.values[1] + effect.values[2]));
}

#define REFERENCE(target, name, highway, needs, unused) &kBlurReference,
const PerTarget<const BlurKernels*> kBlurKernels = {
    {FUSENORM_FOR_EACH_VECTOR_TARGET(REFERENCE, ) & kBlurReference}};

}  // namespace fusenorm::internal::image
