// The inverse DCT. Each 16 bytes of a vector work on a JPEG block of their own, and a lane holds
// two frequencies of one line, which one instruction multiplies by their cosines and adds.

#if defined(FUSENORM_KERNELS_JPEG_IDCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_JPEG_IDCT_INL_H_
#undef FUSENORM_KERNELS_JPEG_IDCT_INL_H_
#else
#define FUSENORM_KERNELS_JPEG_IDCT_INL_H_
#endif

#include "kernels/jpeg/pixels.h"
#include "kernels/simd/bytes-inl.h"
#include "kernels/simd/word_pairs-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::jpeg::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// Pair p is the frequencies 2p and 2p + 1 of kFrequencyOrder.
template <int kSide>
HWY_INLINE VI TimesCosines(const VI (&pairs)[4], int p, int sample) {
  const int32_t* const factors = CosinesFor(kSide).factors[sample];
  const int32_t first = factors[kFrequencyOrder[2 * p]],
                second = factors[kFrequencyOrder[2 * p + 1]];
  const VW words = hn::BitCast(DW(), pairs[p]);
  if (first == 0 && second == 0) return hn::Zero(DI());
  // That factor does not fit a word, but its negative does. The other one is then 0.
  if (first == 32768) return hn::Neg(DotPairs(words, WordPairs(-32768, 0)));
  return DotPairs(words, WordPairs(static_cast<int16_t>(first), static_cast<int16_t>(second)));
}

// Samples past kSide are 0.
template <int kSide, int kShift>
HWY_INLINE void Transform(const VI (&pairs)[4], int32_t offset, VI (&samples)[kBlockSide]) {
  const VI rounding = hn::Set(DI(), (offset << kShift) + (1 << (kShift - 1)));
  FUSENORM_UNROLL
  for (int i = kSide; i < kBlockSide; ++i) samples[i] = hn::Zero(DI());
  FUSENORM_UNROLL
  for (int i = 0; 4 * i < kSide; ++i) {
    // Two samples have the same cosines for frequencies 0 and 4, and opposite ones for 2 and 6.
    const VI same = TimesCosines<kSide>(pairs, 0, i) + rounding;
    const VI opposite = TimesCosines<kSide>(pairs, 1, i);
    FUSENORM_UNROLL
    for (int j = 0; j < (kSide >= 4 ? 2 : 1); ++j) {
      const int sample = j == 0 ? i : kSide / 2 - 1 - i;
      const VI even = j == 0 ? same + opposite : same - opposite;
      const VI odd = TimesCosines<kSide>(pairs, 2, sample) + TimesCosines<kSide>(pairs, 3, sample);
      samples[sample] = hn::ShiftRight<kShift>(even + odd);
      samples[kSide - 1 - sample] = hn::ShiftRight<kShift>(even - odd);
    }
  }
}

// Each 16 bytes are two rows of a block.
template <class D>
HWY_INLINE void StoreTwoRows(D /*d*/, hn::Vec<D> rows, uint8_t* to, int64_t step,
                             int64_t row_stride) {
  constexpr int64_t kHalfBlocks = hn::MaxLanes(D()) / 32;
  const hn::Half<D> half;
  if constexpr (kHalfBlocks == 0) {
    hn::StoreU(hn::LowerHalf(half, rows), half, to);
    hn::StoreU(hn::UpperHalf(half, rows), half, to + row_stride);
  } else {
    StoreTwoRows(half, hn::LowerHalf(half, rows), to, step, row_stride);
    StoreTwoRows(half, hn::UpperHalf(half, rows), to + kHalfBlocks * step, step, row_stride);
  }
}

// `samples[x]` has column x of up to four rows.
template <int kSide>
HWY_INLINE void StoreRows(const VI (&samples)[kBlockSide], uint8_t* to, int64_t step,
                          int64_t row_stride) {
  alignas(16) static constexpr uint8_t kByRows[16] = {0, 4, 8,  12, 1, 5, 9,  13,
                                                      2, 6, 10, 14, 3, 7, 11, 15};
  VI halves[2];
  FUSENORM_UNROLL
  for (int64_t h = 0; h < 2; ++h) {
    const VI* const v = samples + 4 * h;
    const VB bytes = PackInBlocks(PackInBlocks(v[0], v[1]), PackInBlocks(v[2], v[3]));
    halves[h] = hn::BitCast(DI(), hn::TableLookupBytes(bytes, hn::LoadDup128(DB(), kByRows)));
  }
  if constexpr (kSide < kBlockSide) {
    alignas(FUSENORM_VECTOR_BYTES) int32_t rows[kLanes];
    hn::Store(halves[0], DI(), rows);
    KeepInMemory(rows);
    FUSENORM_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      if (i % 4 < kSide) hwy::CopyBytes<kSide>(rows + i, to + i / 4 * step + i % 4 * row_stride);
    }
    return;
  }
  StoreTwoRows(DB(), hn::BitCast(DB(), hn::InterleaveLower(DI(), halves[0], halves[1])), to, step,
               row_stride);
  StoreTwoRows(DB(), hn::BitCast(DB(), hn::InterleaveUpper(DI(), halves[0], halves[1])),
               to + 2 * row_stride, step, row_stride);
}

template <int kSide>
bool InverseDctTo(const BlockRun& given) {
  const BlockRun run = given;
  VUW most_sum = hn::Zero(DUW());
  for (int64_t i = 0; i < run.count; i += kBlocks) {
    const uint8_t* blocks[kBlocks];
    FUSENORM_UNROLL
    for (int b = 0; b < kBlocks; ++b)
      blocks[b] =
          reinterpret_cast<const uint8_t*>(run.coefficients + (i + b) * run.coefficient_step);

    VI columns[2][kBlockSide];  // the even ones and the odd ones
    FUSENORM_UNROLL
    for (int h = 0; h < 2; ++h) {
      VI pairs[4];
      VUW sums = hn::Zero(DUW());
      FUSENORM_UNROLL
      for (int p = 0; p < 4; ++p) {
        const int64_t place = 32 * h + 8 * p;
        const VW values = hn::BitCast(DW(), LoadBlocks(blocks, 2 * place)) *
                          hn::LoadDup128(DW(), run.quantization + place);
        const VUW magnitudes = hn::BitCast(DUW(), hn::Abs(values));
        sums = p == 0 ? magnitudes : hn::SaturatedAdd(sums, magnitudes);
        pairs[p] = hn::BitCast(DI(), values);
      }
      const VUW other_rows = hn::BitCast(DUW(), hn::ShiftRight<16>(hn::BitCast(DU(), sums)));
      most_sum = hn::Max(most_sum, hn::SaturatedAdd(sums, other_rows));
      Transform<kSide, CosinesFor(kSide).column_shift>(pairs, 0, columns[h]);
    }

    FUSENORM_UNROLL
    for (int top = 0; top < kSide; top += 4) {
      VI pairs[4], samples[kBlockSide];
      FUSENORM_UNROLL
      for (int y = 0; y < 4; ++y)
        pairs[y] = hn::BitCast(DI(), PackInBlocks(columns[0][top + y], columns[1][top + y]));
      TransposeInBlocks(pairs);
      Transform<kSide, CosinesFor(kSide).row_shift>(pairs, 128, samples);
      StoreRows<kSide>(samples, run.samples + i * run.sample_step + top * run.row_stride,
                       run.sample_step, run.row_stride);
    }
  }
  return hn::AllFalse(DUW(), most_sum > hn::Set(DUW(), kMostColumnSum));
}

inline bool InverseDct(const BlockRun& run) {
  if (run.side == 8) return InverseDctTo<8>(run);
  if (run.side == 4) return InverseDctTo<4>(run);
  return run.side == 2 ? InverseDctTo<2>(run) : InverseDctTo<1>(run);
}

}  // namespace fusenorm::internal::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_JPEG_IDCT_INL_H_
