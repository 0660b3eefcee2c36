#include "kernels/image/colour/colour.h"

namespace fusenorm::internal::image {

#define FUSENORM_REFERENCE(target, name, highway, needs, unused) &kColourReference,
const PerTarget<const ColourKernels*> kColourKernels = {
    {FUSENORM_FOR_EACH_VECTOR_TARGET(FUSENORM_REFERENCE, ) & kColourReference}};

}  // namespace fusenorm::internal::image
