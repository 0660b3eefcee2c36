// Transposes a band of source rows, so that each lane of a vector is a row.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_BAND_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_BAND_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_BAND_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_BAND_INL_H_
#endif

#include <algorithm>
#include <cstring>

#include "kernels/image/pixels.h"
#include "kernels/image/resize/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

inline constexpr int64_t kVectorWords = 2 * kLanes;  // of 16 bits

// A tile is what 16 bytes of each row give.
constexpr int64_t TilePairs(int64_t channels) { return channels == 1 ? 8 : 2; }

// Where a band's rows start. Rows of less than 16 bytes are copied.
struct BandRows {
  BandRows(const uint8_t* const* source_rows, int64_t first_byte, int64_t bytes)
      : last_offset(std::max<int64_t>(bytes - 16, 0)) {
    for (int row = 0; row < kLanes; ++row) {
      rows[row] = source_rows[row] + first_byte;
      if (bytes >= 16) continue;
      std::memset(short_rows[row], 0, 16);
      std::memcpy(short_rows[row], source_rows[row] + first_byte, static_cast<size_t>(bytes));
      rows[row] = short_rows[row];
    }
  }

  const uint8_t* rows[kLanes];
  int64_t last_offset;  // at which 16 bytes can be loaded
  uint8_t short_rows[kLanes][16];
};

// A sliding window over the transposed band. For each pair of columns it has a vector a channel.
template <int kChannels>
class TransposedBand {
  static constexpr int64_t kTilePairs = TilePairs(kChannels);

 public:
  static constexpr int64_t kPairWords = kChannels * kVectorWords;

  // `capacity` counts the pairs that `memory` holds.
  HWY_INLINE TransposedBand(const BandRows& rows, PixelFormat format, const uint8_t* shuffle,
                            int16_t* memory, int64_t capacity)
      : shuffle_(hn::LoadDup128(DB(), shuffle)),
        rows_(rows),
        pair_bytes_(2 * PixelBytes(format)),
        memory_(memory),
        capacity_(capacity) {}

  // Slides on to these pairs.
  HWY_INLINE void Cover(int64_t begin, int64_t end) {
    if (begin >= end_) {
      begin_ = end_ = begin & -kTilePairs;
    } else if (end + 2 * kTilePairs > begin_ + capacity_) {
      const int16_t* kept = At(begin);
      for (int64_t i = 0; i < (end_ - begin) * kPairWords; i += kVectorWords) {
        hn::Store(hn::Load(DW(), kept + i), DW(), memory_ + i);
      }
      begin_ = begin;
    }
    while (end_ < end) {
      const int64_t offset = end_ * pair_bytes_;
      Prefetch(offset);
#if HWY_TARGET == HWY_AVX3
      if (HWY_LIKELY(offset > 0 && offset + kTilePairs * pair_bytes_ <= rows_.last_offset)) {
        TransposeTwoTiles(offset);
        continue;
      }
#endif
      if (HWY_LIKELY(offset <= rows_.last_offset)) {
        TransposeTile(offset, shuffle_);
      } else {
        // Load earlier, to stay within the row. What lies past its end has no weight.
        TransposeTile(rows_.last_offset, Shifted(offset - rows_.last_offset));
      }
    }
  }

  HWY_INLINE int16_t* At(int64_t pair) const { return memory_ + (pair - begin_) * kPairWords; }

 private:
  static constexpr uintptr_t kPrefetchLead = 192;
  static constexpr int kTileVectors = kChannels == 3 ? 3 : 4;

  HWY_INLINE VB Shifted(int64_t bytes) const {
    return shuffle_ + hn::Set(DB(), static_cast<uint8_t>(bytes));
  }

  // The hardware follows few of these many rows at once. They take turns to be prefetched.
  HWY_INLINE void Prefetch(int64_t offset) {
    constexpr int kRowsATurn = HWY_TARGET == HWY_AVX3 ? kLanes / 2 : kLanes / 4;
    turn_ = (turn_ + kRowsATurn) % kLanes;
    FUSENORM_UNROLL
    for (int i = 0; i < kRowsATurn; ++i) {
      const auto row = reinterpret_cast<uintptr_t>(rows_.rows[turn_ + i]);
      __builtin_prefetch(
          reinterpret_cast<const uint8_t*>(row + static_cast<uintptr_t>(offset) + kPrefetchLead));
    }
  }

  HWY_INLINE void TransposeTile(int64_t offset, VB shuffle) {
    VI quads[4];
    FUSENORM_UNROLL
    for (int i = 0; i < 4; ++i) {
      const uint8_t* blocks[kBlocks];
      FUSENORM_UNROLL
      for (int block = 0; block < kBlocks; ++block) blocks[block] = rows_.rows[4 * block + i];
      quads[i] = hn::BitCast(DI(), hn::TableLookupBytes(LoadBlocks(blocks, offset), shuffle));
    }
    TransposeInBlocks(quads);
    Append(quads);
  }

#if HWY_TARGET == HWY_AVX3
  // Loading 32 bytes of a row, with the tiles' boundary in the middle, takes half the shuffles.
  HWY_INLINE void TransposeTwoTiles(int64_t offset) {
    const int64_t early = 16 - kTilePairs * pair_bytes_;
    const VB shuffle = hn::OddEvenBlocks(shuffle_, Shifted(early));
    const hn::Half<DB> half;
    VI halves[2][4];
    FUSENORM_UNROLL
    for (int h = 0; h < 2; ++h) {
      FUSENORM_UNROLL
      for (int i = 0; i < 4; ++i) {
        const uint8_t* const* rows = rows_.rows + 8 * h + i;
        const VB bytes = JoinHalves(hn::LoadU(half, rows[0] + offset - early),
                                    hn::LoadU(half, rows[4] + offset - early));
        halves[h][i] = hn::BitCast(DI(), hn::TableLookupBytes(bytes, shuffle));
      }
      TransposeInBlocks(halves[h]);
    }
    FUSENORM_UNROLL
    for (int i = 0; i < kTileVectors; ++i) SplitEvenAndOddBlocks(halves[0][i], halves[1][i]);
    Append(halves[0]);
    Append(halves[1]);
  }
#endif

  HWY_INLINE void Append(const VI (&quads)[4]) {
    const hn::RebindToUnsigned<DW> d;
    int16_t* to = At(end_);
    FUSENORM_UNROLL
    for (int i = 0; i < kTileVectors; ++i) {
      const auto bytes = hn::BitCast(d, quads[i]);
      int16_t* first = to + (kChannels == 1 ? 2 * i : i) * kVectorWords;
      hn::Store(hn::BitCast(DW(), bytes & hn::Set(d, 0xFF)), DW(), first);
      hn::Store(hn::BitCast(DW(), hn::ShiftRight<8>(bytes)), DW(), first + kPairWords);
    }
    end_ += kTilePairs;
  }

  VB shuffle_;
  const BandRows& rows_;
  int64_t pair_bytes_;
  int16_t* memory_;
  int64_t capacity_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  size_t turn_ = 0;
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_BAND_INL_H_
