#include "kernels/image/warp/warp.h"

namespace fusenorm::internal::image {

int64_t AffineWorkBytes(const Effect& /*effect*/, Size /*size*/) { return 0; }

#define REFERENCE(target, name, highway, needs, unused) &kWarpReference,
const PerTarget<const WarpKernels*> kWarpKernels = {
    {FUSENORM_FOR_EACH_VECTOR_TARGET(REFERENCE, ) & kWarpReference}};

}  // namespace fusenorm::internal::image
