// Conversions to int32, toward zero, for values that are known to fit. On x86, Highway's own spend
// further instructions on those that do not.

#if defined(FUSENORM_KERNELS_SIMD_TRUNCATE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_TRUNCATE_INL_H_
#undef FUSENORM_KERNELS_SIMD_TRUNCATE_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_TRUNCATE_INL_H_
#endif

#include "kernels/simd/doubles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

HWY_INLINE VI TruncateInRange(VF v) {
#if !HWY_ARCH_X86
  return hn::ConvertTo(DI(), v);
#elif FUSENORM_VECTOR_BYTES == 64
  return VI{_mm512_cvttps_epi32(v.raw)};
#elif FUSENORM_VECTOR_BYTES == 32
  return VI{_mm256_cvttps_epi32(v.raw)};
#else
  return VI{_mm_cvttps_epi32(v.raw)};
#endif
}

HWY_INLINE hn::Vec<hn::Half<DI>> TruncateInRange(VD v) {
#if !HWY_ARCH_X86
  return hn::DemoteTo(hn::Half<DI>(), v);
#elif FUSENORM_VECTOR_BYTES == 64
  return {_mm512_cvttpd_epi32(v.raw)};
#elif FUSENORM_VECTOR_BYTES == 32
  return {_mm256_cvttpd_epi32(v.raw)};
#else
  return {_mm_cvttpd_epi32(v.raw)};
#endif
}

HWY_INLINE VI TruncateInRange(const Wide& v) {
  return hn::Combine(DI(), TruncateInRange(v.high), TruncateInRange(v.low));
}

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_TRUNCATE_INL_H_
