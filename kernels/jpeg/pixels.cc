#include "kernels/jpeg/pixels.h"

#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/jpeg/pixels.cc"
#include <hwy/foreach_target.h>

#include "kernels/jpeg/idct-inl.h"
#include "kernels/jpeg/rgb-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::jpeg::HWY_NAMESPACE {
namespace {

constexpr PixelKernels kKernels = {&InverseDct, &ToRgb};

}  // namespace
}  // namespace fusenorm::internal::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::jpeg {

const PerTarget<const PixelKernels*> kPixelKernels =
    FUSENORM_PER_TARGET(kKernels, &kPixelReference);

}  // namespace fusenorm::internal::jpeg
#endif
