// The vector types of the GroupNorm kernels.

#if defined(FUSENORM_KERNELS_GROUP_NORM_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_LANES_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_LANES_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_LANES_INL_H_
#endif

#include "kernels/group_norm/kernels.h"
#include "kernels/simd/doubles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

static_assert(kLanes <= kMaxLanes);

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_LANES_INL_H_
