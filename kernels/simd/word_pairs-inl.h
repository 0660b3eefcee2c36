// Arithmetic on lanes that hold two 16-bit words each.

#if defined(FUSENORM_KERNELS_SIMD_WORD_PAIRS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_WORD_PAIRS_INL_H_
#undef FUSENORM_KERNELS_SIMD_WORD_PAIRS_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_WORD_PAIRS_INL_H_
#endif

#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

// The same two words in every lane.
HWY_INLINE VW WordPairs(int16_t first, int16_t second) {
  return hn::BitCast(DW(), hn::Set(DI(), second * 65536 + static_cast<uint16_t>(first)));
}

// The sum of each lane's two products.
HWY_INLINE VI DotPairs(VW a, VW b) {
  VI others = hn::Zero(DI());
  const VI sums = hn::ReorderWidenMulAccumulate(DI(), a, b, hn::Zero(DI()), others);
  return hn::RearrangeToOddPlusEven(sums, others);
}

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_WORD_PAIRS_INL_H_
