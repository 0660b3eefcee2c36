// The transposes and packs of the resize. AVX2 is slow to move data between the halves of a
// vector, so it packs within them and crosses over once at the end.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_SHUFFLES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_SHUFFLES_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_SHUFFLES_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_SHUFFLES_INL_H_
#endif

#include "kernels/simd/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// Transposes the 4 by 4 matrix that each block of the four vectors makes.
HWY_INLINE void TransposeInBlocks(VI (&v)[4]) {
  const DI di;
  const hn::Repartition<int64_t, DI> d64;
  const auto low01 = hn::BitCast(d64, hn::InterleaveLower(di, v[0], v[1]));
  const auto low23 = hn::BitCast(d64, hn::InterleaveLower(di, v[2], v[3]));
  const auto high01 = hn::BitCast(d64, hn::InterleaveUpper(di, v[0], v[1]));
  const auto high23 = hn::BitCast(d64, hn::InterleaveUpper(di, v[2], v[3]));
  v[0] = hn::BitCast(di, hn::InterleaveLower(d64, low01, low23));
  v[1] = hn::BitCast(di, hn::InterleaveUpper(d64, low01, low23));
  v[2] = hn::BitCast(di, hn::InterleaveLower(d64, high01, high23));
  v[3] = hn::BitCast(di, hn::InterleaveUpper(d64, high01, high23));
}

#if HWY_TARGET == HWY_AVX3
template <class Half>
HWY_INLINE VB JoinHalves(Half low, Half high) {
  return VB{_mm512_inserti64x4(_mm512_castsi256_si512(low.raw), high.raw, 1)};
}

// Leaves the even blocks of both vectors in the first, and the odd ones in the second.
HWY_INLINE void SplitEvenAndOddBlocks(VI& first, VI& second) {
  const __m512i even = _mm512_shuffle_i32x4(first.raw, second.raw, 0x88);
  second.raw = _mm512_shuffle_i32x4(first.raw, second.raw, 0xDD);
  first.raw = even;
}
#endif

// The upper 16 bits of all the lanes, in an order that TransposePacked and PackedToBytes undo.
HWY_INLINE VW PackUpperHalves(VI first, VI second) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4
  return hn::ReorderDemote2To(DW(), hn::ShiftRight<16>(first), hn::ShiftRight<16>(second));
#else
  return hn::ConcatOdd(DW(), hn::BitCast(DW(), second), hn::BitCast(DW(), first));
#endif
}

// Lanes that fit in 16 bits, in the same order.
HWY_INLINE VW PackSmall(VI first, VI second) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4
  return hn::ReorderDemote2To(DW(), first, second);
#else
  return hn::ConcatEven(DW(), hn::BitCast(DW(), second), hn::BitCast(DW(), first));
#endif
}

// v[i] packs the vectors 2i and 2i + 1. Afterwards it has lanes 2i and 2i + 1 of each vector.
HWY_INLINE void TransposePacked(VI (&v)[kLanes / 2]) {
  const DI di;
  constexpr int kHalf = kLanes / 4;
#if HWY_TARGET == HWY_AVX2
  VI even[kHalf], odd[kHalf];
  FUSENORM_UNROLL
  for (int i = 0; i < kHalf; ++i) {
    const __m256 a = _mm256_castsi256_ps(v[2 * i].raw), b = _mm256_castsi256_ps(v[2 * i + 1].raw);
    even[i].raw = _mm256_castps_si256(_mm256_shuffle_ps(a, b, 0x88));
    odd[i].raw = _mm256_castps_si256(_mm256_shuffle_ps(a, b, 0xDD));
  }
  v[0] = hn::ConcatLowerLower(di, even[1], even[0]);
  v[1] = hn::ConcatLowerLower(di, odd[1], odd[0]);
  v[2] = hn::ConcatUpperUpper(di, even[1], even[0]);
  v[3] = hn::ConcatUpperUpper(di, odd[1], odd[0]);
#else
  // Each round moves the lowest bit of a word's index to the top.
  FUSENORM_UNROLL
  for (int round = 1; round <= kHalf; round *= 2) {
    VI next[2 * kHalf];
    FUSENORM_UNROLL
    for (int i = 0; i < kHalf; ++i) {
      next[i] = hn::ConcatEven(di, v[2 * i + 1], v[2 * i]);
      next[kHalf + i] = hn::ConcatOdd(di, v[2 * i + 1], v[2 * i]);
    }
    FUSENORM_UNROLL
    for (int i = 0; i < 2 * kHalf; ++i) v[i] = next[i];
  }
#endif
}

// Two packed vectors as bytes, clamped, in the order of the four vectors' lanes.
HWY_INLINE VB PackedToBytes(VW first, VW second) {
#if HWY_TARGET == HWY_AVX3
  const __m512i order = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7);
  return VB{_mm512_permutex2var_epi64(_mm512_packus_epi16(first.raw, second.raw), order, order)};
#elif HWY_TARGET == HWY_AVX2
  const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
  return VB{_mm256_permutevar8x32_epi32(_mm256_packus_epi16(first.raw, second.raw), order)};
#elif HWY_TARGET == HWY_SSE4
  return VB{_mm_packus_epi16(first.raw, second.raw)};
#else
  const hn::Half<DB> half;
  return hn::Combine(DB(), hn::DemoteTo(half, second), hn::DemoteTo(half, first));
#endif
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_SHUFFLES_INL_H_
