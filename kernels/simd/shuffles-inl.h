// Ways to move data within vectors that Highway 1.0.3 lacks, or is slow at.

#if defined(FUSENORM_KERNELS_SIMD_SHUFFLES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_SHUFFLES_INL_H_
#undef FUSENORM_KERNELS_SIMD_SHUFFLES_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_SHUFFLES_INL_H_
#endif

#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

// Block i of the result is the 16 bytes at from[i] + offset.
HWY_INLINE VB LoadBlocks(const uint8_t* const* from, int64_t offset) {
  const hn::Full128<uint8_t> block;
  const auto first = hn::LoadU(block, from[0] + offset);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  __m512i all = _mm512_castsi128_si512(first.raw);
  all = _mm512_inserti32x4(all, hn::LoadU(block, from[1] + offset).raw, 1);
  all = _mm512_inserti32x4(all, hn::LoadU(block, from[2] + offset).raw, 2);
  return VB{_mm512_inserti32x4(all, hn::LoadU(block, from[3] + offset).raw, 3)};
#elif HWY_TARGET == HWY_AVX2
  return VB{_mm256_inserti128_si256(_mm256_castsi128_si256(first.raw),
                                    hn::LoadU(block, from[1] + offset).raw, 1)};
#else
  return first;
#endif
}

// The upper 16 bits of each lane.
HWY_INLINE hn::Vec<hn::Rebind<uint16_t, DU>> UpperHalves(VU v) {
  const hn::Rebind<uint16_t, DU> d16;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const hn::Twice<decltype(d16)> d;
  return hn::LowerHalf(d16, hn::ConcatOdd(d, hn::BitCast(d, v), hn::BitCast(d, v)));
#elif HWY_ARCH_X86
  const VB odd = hn::BitCast(DB(), hn::Set(hn::ScalableTag<uint64_t>(), 0x0F0E0B0A07060302));
  const VB packed = hn::TableLookupBytes(hn::BitCast(DB(), v), odd);
#if HWY_TARGET == HWY_AVX2
  return hn::Vec<decltype(d16)>{_mm256_castsi256_si128(_mm256_permute4x64_epi64(packed.raw, 8))};
#else
  return hn::BitCast(d16, hn::LowerHalf(packed));
#endif
#else
  return hn::TruncateTo(d16, hn::ShiftRight<16>(v));
#endif
}

// The same, rounded half up.
HWY_INLINE hn::Vec<hn::Rebind<uint16_t, DU>> RoundedUpperHalves(VU v) {
#if HWY_ARCH_ARM
  return hn::Vec<hn::Rebind<uint16_t, DU>>(vrshrn_n_u32(v.raw, 16));
#else
  return UpperHalves(v + hn::Set(DU(), 0x8000));
#endif
}

#if FUSENORM_HAS_WORD_PERMUTES
// Takes the lanes as unsigned.
template <class V>
HWY_INLINE VF ConvertRoundingUp(V v) {
  return VF{_mm512_cvt_roundepu32_ps(v.raw, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC)};
}

// Each 16-bit word of the result is the one of `v` that `indexes` names.
HWY_INLINE VI PermuteWords(VI v, VI indexes) {
  return VI{_mm512_permutexvar_epi16(indexes.raw, v.raw)};
}

// Gives a0 b0 c0 0 a1 b1 c1 0 and so on, in `low` and then in `high`.
template <class Half, class Whole>
HWY_INLINE void InterleaveThreeAndZero(Half a, Half b, Half c, Whole& low, Whole& high) {
  const __m512i ab = _mm512_inserti64x4(_mm512_castsi256_si512(a.raw), b.raw, 1);
  const __m512i c_and_junk = _mm512_castsi256_si512(c.raw);
  constexpr int64_t kFirst = 0x0000'0020'0010'0000, kNext = 0x0000'0001'0001'0001;
  const __m512i indexes = _mm512_setr_epi64(
      kFirst, kFirst + kNext, kFirst + 2 * kNext, kFirst + 3 * kNext, kFirst + 4 * kNext,
      kFirst + 5 * kNext, kFirst + 6 * kNext, kFirst + 7 * kNext);
  const __m512i later = _mm512_add_epi64(indexes, _mm512_set1_epi64(8 * kNext));
  low.raw = _mm512_maskz_permutex2var_epi16(0x77777777, ab, indexes, c_and_junk);
  high.raw = _mm512_maskz_permutex2var_epi16(0x77777777, ab, later, c_and_junk);
}
#endif

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_SHUFFLES_INL_H_
