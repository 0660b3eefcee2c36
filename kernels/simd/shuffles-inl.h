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

// The even 16-bit words of one vector, and the odd ones of another.
HWY_INLINE VW EvenAndOddWords(VI even, VI odd) {
#if HWY_ARCH_X86 && FUSENORM_VECTOR_BYTES == 64
  return VW{_mm512_mask_blend_epi16(0xAAAAAAAA, even.raw, odd.raw)};
#else
  return hn::OddEven(hn::BitCast(DW(), odd), hn::BitCast(DW(), even));
#endif
}

// In each block, leaves the even lanes of both vectors in the first, and the odd ones in the
// second.
HWY_INLINE void SplitEvenAndOddInBlocks(VI& first, VI& second) {
  const VF a = hn::BitCast(DF(), first), b = hn::BitCast(DF(), second);
#if FUSENORM_VECTOR_BYTES == 64
  const VF even{_mm512_shuffle_ps(a.raw, b.raw, 0x88)}, odd{_mm512_shuffle_ps(a.raw, b.raw, 0xDD)};
#elif FUSENORM_VECTOR_BYTES == 32
  const VF even{_mm256_shuffle_ps(a.raw, b.raw, 0x88)}, odd{_mm256_shuffle_ps(a.raw, b.raw, 0xDD)};
#else
  const VF even = hn::ConcatEven(DF(), b, a), odd = hn::ConcatOdd(DF(), b, a);
#endif
  first = hn::BitCast(DI(), even);
  second = hn::BitCast(DI(), odd);
}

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

// Each block of the result has the lanes of `first`'s block as words, and then those of `second`'s.
// They must fit.
HWY_INLINE VW PackInBlocks(VI first, VI second) {
#if HWY_ARCH_X86
  return hn::ReorderDemote2To(DW(), first, second);
#else
  return hn::ConcatEven(DW(), hn::BitCast(DW(), second), hn::BitCast(DW(), first));
#endif
}

// The same, with the upper half of each lane.
HWY_INLINE VW PackUpperHalvesInBlocks(VI first, VI second) {
#if HWY_ARCH_X86 && FUSENORM_VECTOR_BYTES == 64
  // One permute of words would do, but Skylake-X takes as long for it as for three shuffles.
  const __m512i upper = _mm512_set1_epi64(0x0F0E'0B0A'0706'0302);
  return VW{_mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(first.raw, upper), 0xFF00'FF00'FF00'FF00,
                                     second.raw, upper)};
#elif HWY_ARCH_X86
  return PackInBlocks(hn::ShiftRight<16>(first), hn::ShiftRight<16>(second));
#else
  return hn::ConcatOdd(DW(), hn::BitCast(DW(), second), hn::BitCast(DW(), first));
#endif
}

// The same, from words to bytes, clamped to 0..255.
HWY_INLINE VB PackInBlocks(VW first, VW second) {
#if HWY_ARCH_ARM
  const hn::Half<DB> half;
  return hn::Combine(DB(), hn::DemoteTo(half, second), hn::DemoteTo(half, first));
#elif FUSENORM_VECTOR_BYTES == 64
  return VB{_mm512_packus_epi16(first.raw, second.raw)};
#elif FUSENORM_VECTOR_BYTES == 32
  return VB{_mm256_packus_epi16(first.raw, second.raw)};
#else
  return VB{_mm_packus_epi16(first.raw, second.raw)};
#endif
}

// Sixteen lanes in their order, clamped to 0..255.
HWY_INLINE hn::Vec128<uint8_t> ClampSixteenToBytes(const VI (&v)[4 / kBlocks]) {
#if FUSENORM_VECTOR_BYTES == 64
  // The DemoteTo of Highway 1.0 wraps around from 32768 on.
  return hn::Vec128<uint8_t>{_mm512_cvtusepi32_epi8(hn::Max(v[0], hn::Zero(DI())).raw)};
#elif FUSENORM_VECTOR_BYTES == 32
  const __m256i words = _mm256_packs_epi32(v[0].raw, v[1].raw);
  const __m128i bytes =
      _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  return hn::Vec128<uint8_t>{_mm_shuffle_epi32(bytes, 0xD8)};
#elif HWY_ARCH_X86
  return PackInBlocks(PackInBlocks(v[0], v[1]), PackInBlocks(v[2], v[3]));
#else
  const hn::Half<DW> half;
  return PackInBlocks(hn::Combine(DW(), hn::DemoteTo(half, v[1]), hn::DemoteTo(half, v[0])),
                      hn::Combine(DW(), hn::DemoteTo(half, v[3]), hn::DemoteTo(half, v[2])));
#endif
}

// Four vectors that were packed to words and then to bytes, with their values back in order.
HWY_INLINE VB InOrderAfterPacking(VB packed) {
  if constexpr (kBlocks == 1) return packed;
  const VI lane = hn::Iota(DI(), 0);
  const VI from =
      hn::ShiftLeft<2>(lane & hn::Set(DI(), kBlocks - 1)) | hn::ShiftRight<kBlocks / 2>(lane);
  return hn::BitCast(
      DB(), hn::TableLookupLanes(hn::BitCast(DI(), packed), hn::IndicesFromVec(DI(), from)));
}

// Leaves the even blocks of both vectors in the first, and the odd ones in the second.
HWY_INLINE void SplitEvenAndOddBlocks([[maybe_unused]] VI& first, [[maybe_unused]] VI& second) {
#if FUSENORM_VECTOR_BYTES == 64
  const __m512i even = _mm512_shuffle_i32x4(first.raw, second.raw, 0x88);
  second.raw = _mm512_shuffle_i32x4(first.raw, second.raw, 0xDD);
  first.raw = even;
#elif FUSENORM_VECTOR_BYTES == 32
  const VI even = hn::ConcatLowerLower(DI(), second, first);
  second = hn::ConcatUpperUpper(DI(), second, first);
  first = even;
#endif
}

// Transposes the square matrix of blocks that these vectors make.
HWY_INLINE void TransposeBlocks([[maybe_unused]] VI (&v)[kBlocks]) {
#if FUSENORM_VECTOR_BYTES == 64
  SplitEvenAndOddBlocks(v[0], v[1]);
  SplitEvenAndOddBlocks(v[2], v[3]);
  SplitEvenAndOddBlocks(v[0], v[2]);
  SplitEvenAndOddBlocks(v[1], v[3]);
#elif FUSENORM_VECTOR_BYTES == 32
  SplitEvenAndOddBlocks(v[0], v[1]);
#endif
}

#if FUSENORM_HAS_BYTE_DOTS
// Each byte of the result is the one of `v` that `indexes` names, modulo 64.
HWY_INLINE VB PermuteBytes(VB v, VB indexes) {
  return VB{_mm512_permutexvar_epi8(indexes.raw, v.raw)};
}

// Adds the dot product of four unsigned and four signed bytes to each lane. The intrinsic cannot be
// used: Highway 1.0.3 enables AVX-VNNI for this target in place of AVX-512 VNNI.
HWY_INLINE VI AddByteDots(VI sums, VI unsigned_bytes, VI signed_bytes) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(unsigned_bytes.raw), "v"(signed_bytes.raw));
  return sums;
}
#endif

// The upper 16 bits of each lane.
HWY_INLINE hn::Vec<hn::Rebind<uint16_t, DU>> UpperHalves(VU v) {
  const hn::Rebind<uint16_t, DU> d16;
#if FUSENORM_HAS_WORD_PERMUTES
  // ConcatOdd would overwrite one of its two inputs, and so need a copy.
  const VU odd = hn::Iota(DU(), 0) * hn::Set(DU(), 0x0004'0004) + hn::Set(DU(), 0x0003'0001);
  return hn::BitCast(d16, hn::LowerHalf(VU{_mm512_permutexvar_epi16(odd.raw, v.raw)}));
#elif HWY_ARCH_X86 && FUSENORM_VECTOR_BYTES == 16
  const VB odd = hn::BitCast(DB(), hn::Set(hn::ScalableTag<uint64_t>(), 0x0F0E0B0A07060302));
  return hn::BitCast(d16, hn::LowerHalf(hn::TableLookupBytes(hn::BitCast(DB(), v), odd)));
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
