#include "kernels/image/sources/sources.h"

#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/sources/sources.cc"
#include <hwy/foreach_target.h>

#include "kernels/image/sources/composite-inl.h"
#include "kernels/image/sources/interleave-inl.h"
#include "kernels/image/sources/pack-inl.h"
#include "kernels/image/sources/transpose-inl.h"
#include "kernels/image/sources/yuv-inl.h"
#include "kernels/image/sources/yuv_picking-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

constexpr SourceKernels kKernels = {&Interleave,      &Pack,     &Transpose, &YuvToRgb,
                                    &YuvPicking::Run, &Composite};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const SourceKernels*> kSourceKernels =
    FUSENORM_PER_TARGET(kKernels, &kSourceReference);

}  // namespace fusenorm::internal::image
#endif
