// Arithmetic on vectors of bytes: widening them to words, and narrowing the results.

#if defined(FUSENORM_KERNELS_SIMD_BYTES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_BYTES_INL_H_
#undef FUSENORM_KERNELS_SIMD_BYTES_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_BYTES_INL_H_
#endif

#include "kernels/simd/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

using DUW = hn::ScalableTag<uint16_t>;  // unsigned words
using VUW = hn::Vec<DUW>;

// A word for each byte of a vector.
struct Words {
  VUW even, odd;
};

// For words below 256.
HWY_INLINE VB JoinBytes(VUW even, VUW odd) {
  return hn::BitCast(DB(), even | hn::ShiftLeft<8>(odd));
}

// Set, with the value hidden from the compiler; call it before a loop. GCC builds a constant that
// it knows anew in each round, and turns a multiplication by one into up to six shifts and
// additions.
template <class D>
HWY_INLINE hn::Vec<D> Constant(D d, hn::TFromD<D> value) {
  return InRegister(hn::Set(d, value));
}

// An object, so that its mask is made once for a loop.
class BytesAndWords {
 public:
  HWY_INLINE BytesAndWords() : low_(Constant(DUW(), 0xFF)) {}

  HWY_INLINE Words Widen(VB v) const {
    const VUW words = hn::BitCast(DUW(), v);
    return {words & low_, hn::ShiftRight<8>(words)};
  }

  HWY_INLINE VB LowBytes(const Words& words) const {
    return JoinBytes(words.even & low_, words.odd);
  }

  HWY_INLINE VB HighBytes(const Words& words) const {
    return hn::BitCast(DB(), hn::ShiftRight<8>(words.even) | hn::AndNot(low_, words.odd));
  }

 private:
  VUW low_;
};

// `yes` where a byte of `v` is 128 or more, and `no` elsewhere.
HWY_INLINE VB IfTopBit(VB v, VB yes, VB no) {
  const hn::RebindToSigned<DB> d;
  return hn::BitCast(
      DB(), hn::IfNegativeThenElse(hn::BitCast(d, v), hn::BitCast(d, yes), hn::BitCast(d, no)));
}

// The low words of `even`'s lanes and of `odd`'s, in turn.
HWY_INLINE VUW JoinWords(VI even, VI odd) {
#if HWY_ARCH_X86 && FUSENORM_VECTOR_BYTES == 32
  return VUW{_mm256_blend_epi16(even.raw, hn::ShiftLeft<16>(odd).raw, 0xAA)};
#elif HWY_ARCH_X86 && FUSENORM_VECTOR_BYTES == 16
  return VUW{_mm_blend_epi16(even.raw, hn::ShiftLeft<16>(odd).raw, 0xAA)};
#else
  return hn::BitCast(DUW(), EvenAndOddWords(even, hn::ShiftLeft<16>(odd)));
#endif
}

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_BYTES_INL_H_
