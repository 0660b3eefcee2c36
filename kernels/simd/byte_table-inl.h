// Looking each byte of a vector up in a table of 256 bytes.

#if defined(FUSENORM_KERNELS_SIMD_BYTE_TABLE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_BYTE_TABLE_INL_H_
#undef FUSENORM_KERNELS_SIMD_BYTE_TABLE_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_BYTE_TABLE_INL_H_
#endif

#include "kernels/simd/bytes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

// Every form of the class is used alike. Arrange puts a table into the form that the constructor
// wants, in place. The table is aligned to 64 bytes, and outlives the object.
#if FUSENORM_HAS_BYTE_DOTS

class ByteTable {
 public:
  static HWY_INLINE void Arrange(uint8_t* /*table*/) {}

  HWY_INLINE explicit ByteTable(const uint8_t* table) {
    for (int i = 0; i < 4; ++i) quarters_[i] = hn::Load(DB(), table + 64 * i);
  }

  HWY_INLINE VB operator()(VB v) const {
    const VB low{_mm512_permutex2var_epi8(quarters_[0].raw, v.raw, quarters_[1].raw)};
    const VB high{_mm512_permutex2var_epi8(quarters_[2].raw, v.raw, quarters_[3].raw)};
    return IfTopBit(v, high, low);
  }

 private:
  VB quarters_[4];
};

#elif FUSENORM_HAS_WORD_PERMUTES

// Fetches the pair of entries that holds each byte's own, and then picks one of the two.
class ByteTable {
 public:
  static HWY_INLINE void Arrange(uint8_t* table) {
    uint8_t pairs[256];
    for (int i = 0; i < 128; ++i) {
      pairs[2 * i] = table[i];
      pairs[2 * i + 1] = table[i + 128];
    }
    hwy::CopyBytes<256>(pairs, table);
  }

  HWY_INLINE explicit ByteTable(const uint8_t* table) {
    for (int i = 0; i < 4; ++i) quarters_[i] = hn::Load(DB(), table + 64 * i);
  }

  HWY_INLINE VB operator()(VB v) const {
    constexpr __mmask64 kOddBytes = 0xAAAA'AAAA'AAAA'AAAA;
    const __m512i even = Pairs(v.raw), odd = Pairs(_mm512_srli_epi16(v.raw, 8));
    const VB low{_mm512_mask_blend_epi8(kOddBytes, even, _mm512_slli_epi16(odd, 8))};
    const VB high{_mm512_mask_blend_epi8(kOddBytes, _mm512_srli_epi16(even, 8), odd)};
    return IfTopBit(v, high, low);
  }

 private:
  // By the low 7 bits of each word.
  HWY_INLINE __m512i Pairs(__m512i words) const {
    return _mm512_mask_blend_epi16(
        _mm512_test_epi16_mask(words, _mm512_set1_epi16(64)),
        _mm512_permutex2var_epi16(quarters_[0].raw, words, quarters_[1].raw),
        _mm512_permutex2var_epi16(quarters_[2].raw, words, quarters_[3].raw));
  }

  VB quarters_[4];
};

#elif HWY_ARCH_X86

// A shuffle looks in one row of 16 entries, and gives 0 for a negative index. With the index
// lowered by 16 for each row, a byte thus takes an entry from every row up to its own. Each row is
// stored as its XOR with the row before, so that all but the byte's own cancel. The table's halves
// are searched side by side, and the byte's top bit chooses.
class ByteTable {
 public:
  static HWY_INLINE void Arrange(uint8_t* table) {
    const hn::Full128<uint8_t> d;
    for (int row = 15; row > 0; --row) {
      uint8_t* at = table + 16 * row;
      if (row != 8) hn::Store(hn::Load(d, at) ^ hn::Load(d, at - 16), d, at);
    }
  }

  HWY_INLINE explicit ByteTable(const uint8_t* table) : table_(table) {}

  HWY_INLINE VB operator()(VB v) const {
    const DB d;
    VB index = v & hn::Set(d, 127), low = hn::Zero(d), high = low;
    FUSENORM_UNROLL
    for (int row = 0; row < 8; ++row) {
      low ^= hn::TableLookupBytesOr0(hn::LoadDup128(d, table_ + 16 * row), index);
      high ^= hn::TableLookupBytesOr0(hn::LoadDup128(d, table_ + 16 * row + 128), index);
      index -= hn::Set(d, 16);
      // Otherwise the compiler puts all the XORs last, and runs out of registers.
      asm("" : "+x"(low.raw), "+x"(high.raw), "+x"(index.raw));
    }
    return IfTopBit(v, high, low);
  }

 private:
  const uint8_t* table_;
};

#else

class ByteTable {
 public:
  static HWY_INLINE void Arrange(uint8_t* /*table*/) {}

  HWY_INLINE explicit ByteTable(const uint8_t* table) : table_(table) {}

  // An index beyond a quarter's 64 entries leaves its byte as it was.
  HWY_INLINE VB operator()(VB v) const {
    uint8x16_t found = vqtbl4q_u8(vld1q_u8_x4(table_), v.raw);
    FUSENORM_UNROLL
    for (int quarter = 1; quarter < 4; ++quarter) {
      v -= hn::Set(DB(), 64);
      found = vqtbx4q_u8(found, vld1q_u8_x4(table_ + 64 * quarter), v.raw);
    }
    return VB(found);
  }

 private:
  const uint8_t* table_;
};

#endif

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_BYTE_TABLE_INL_H_
