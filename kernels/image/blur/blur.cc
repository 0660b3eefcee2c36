#include "kernels/image/blur/blur.h"

#include "kernels/image/blur/gaussian_plan.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/blur/blur.cc"
#include <hwy/foreach_target.h>

#include "kernels/image/blur/gaussian-inl.h"
#include "kernels/image/blur/sharpness-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

using namespace blur::HWY_NAMESPACE;

constexpr BlurKernels kKernels = {&Sharpness, &GaussianBlur};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

int64_t GaussianBlurWorkBytes(const Effect& effect, Size size) {
  return GaussianPlan(effect, size).end * int64_t{sizeof(float)};
}

const PerTarget<const BlurKernels*> kBlurKernels = FUSENORM_PER_TARGET(kKernels, &kBlurReference);

}  // namespace fusenorm::internal::image
#endif
