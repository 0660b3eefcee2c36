// Turns columns into rows. Each block of a vector transposes a square of its own, 16 bytes wide,
// and the squares of a vector's blocks lie one below the other.

#if defined(FUSENORM_KERNELS_IMAGE_SOURCES_TRANSPOSE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_SOURCES_TRANSPOSE_INL_H_
#undef FUSENORM_KERNELS_IMAGE_SOURCES_TRANSPOSE_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_SOURCES_TRANSPOSE_INL_H_
#endif

#include <algorithm>

#include "kernels/image/sources/sources.h"
#include "kernels/simd/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// `Packed` is an integer as large as an element of the result.
template <typename Packed, int kBytes = sizeof(Packed)>
class Transposition {
 public:
  static void Run(Span<const uint8_t* const> rows, int64_t offset, Elements elements, RowsOut to) {
    const int64_t bytes = elements.count * kBytes, count = static_cast<int64_t>(rows.size());
    // The far end of the next strip, which lies in the direction in which `to` is written.
    const int64_t ahead = offset + (to.stride < 0 ? -bytes : 2 * bytes - 1);
    for (int64_t top = 0; top < count; top += kRows, to.first += FUSENORM_VECTOR_BYTES) {
      // These rows are far more than the hardware follows. With this, an image that is not in the
      // cache takes 10 to 40% less time (Zen 4). The first-level cache could not hold them all.
      for (int i = 0; i < kRows; ++i) Prefetch<2>(rows[top + i], ahead);
      for (int64_t next = 0; next < elements.count; next += kSide) {
        // The last square overlaps the one before.
        const int64_t left = std::min(next, elements.count - kSide);
        const int64_t load = std::min(left * kBytes, bytes - 16);
        Square(rows.data() + top, offset + load, left * kBytes - load, {to.Row(left), to.stride});
      }
    }
  }

 private:
  using D = hn::ScalableTag<Packed>;
  static constexpr int kSide = 16 / sizeof(Packed);
  static constexpr int kRows = kSide * kBlocks;

  // The square begins `skipped` bytes into the 16 that are loaded.
  static HWY_INLINE void Square(const uint8_t* const* rows, int64_t offset, int64_t skipped,
                                RowsOut to) {
    const D d;
    hn::Vec<D> v[kSide];
    FUSENORM_UNROLL
    for (int i = 0; i < kSide; ++i) {
      const uint8_t* blocks[kBlocks];
      FUSENORM_UNROLL
      for (int block = 0; block < kBlocks; ++block) blocks[block] = rows[block * kSide + i];
      v[i] = hn::BitCast(d, Widened(LoadBlocks(blocks, offset), skipped));
    }
    // Shuffling the upper half of the rows into the lower, as with cards, rotates the bits of each
    // element's row and column by one.
    FUSENORM_UNROLL
    for (int done = 1; done < kSide; done *= 2) {
      hn::Vec<D> shuffled[kSide];
      FUSENORM_UNROLL
      for (int i = 0; i < kSide / 2; ++i) {
        shuffled[2 * i] = hn::InterleaveLower(d, v[i], v[i + kSide / 2]);
        shuffled[2 * i + 1] = hn::InterleaveUpper(d, v[i], v[i + kSide / 2]);
      }
      FUSENORM_UNROLL
      for (int i = 0; i < kSide; ++i) v[i] = shuffled[i];
    }
    FUSENORM_UNROLL
    for (int i = 0; i < kSide; ++i) hn::StoreU(hn::BitCast(DB(), v[i]), DB(), to.Row(i));
  }

  static HWY_INLINE VB Widened(VB loaded, [[maybe_unused]] int64_t skipped) {
    if constexpr (kBytes != 3) return loaded;
    static constexpr uint8_t kPicks[16] = {0, 1, 2, 0x80, 3, 4,  5,  0x80,
                                           6, 7, 8, 0x80, 9, 10, 11, 0x80};
    return hn::TableLookupBytesOr0(
        loaded, hn::LoadDup128(DB(), kPicks) + hn::Set(DB(), static_cast<uint8_t>(skipped)));
  }
};

inline void Transpose(Span<const uint8_t* const> rows, int64_t offset, Elements elements,
                      RowsOut to) {
  if (elements.stride != elements.bytes || elements.count * elements.bytes < 16)
    return kSourceReference.transpose(rows, offset, elements, to);
  if (elements.bytes == 1) return Transposition<uint8_t>::Run(rows, offset, elements, to);
  if (elements.bytes == 2) return Transposition<uint16_t>::Run(rows, offset, elements, to);
  if (elements.bytes == 3) return Transposition<uint32_t, 3>::Run(rows, offset, elements, to);
  Transposition<uint32_t>::Run(rows, offset, elements, to);
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_SOURCES_TRANSPOSE_INL_H_
