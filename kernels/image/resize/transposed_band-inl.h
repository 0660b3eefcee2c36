// Transposes a band of source rows, so that each lane of a vector is a row. It takes a slice of 16
// bytes from each row at a time, and holds only the columns that are still needed.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSED_BAND_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSED_BAND_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSED_BAND_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSED_BAND_INL_H_
#endif

#include <cstdint>

#include "kernels/image/resize/band_rows-inl.h"
#include "kernels/image/resize/sums-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

constexpr int64_t SliceBundles(int64_t channels) { return (channels == 1 ? 16 : 4) / kBundleTaps; }

// For each bundle of columns, it has a vector for each of a pixel's kChannels, or for each of
// kPlanes grey planes.
template <int kChannels, int kPlanes>
class TransposedBand {
  static constexpr int64_t kSliceBundles = SliceBundles(kChannels);

 public:
  static constexpr int64_t kBundleLanes = int64_t{kChannels} * kPlanes * kLanes;

  HWY_INLINE TransposedBand(const HorizontalPass& pass, const uint8_t* const* rows,
                            const Band& band)
      : lead_(pass, band, int64_t{kPlanes} * kLanes),
        to_next_band_(band.ahead),
        shuffle_(SliceShuffle(pass.job.pixel_bytes)),
        spread_(Spread(pass.job.pixel_bytes)),
        rows_(rows),
        last_offset_(LoadableRows<16>::LastOffset(pass.row_bytes)),
        bundle_bytes_(kBundleTaps * pass.job.pixel_bytes),
        memory_(reinterpret_cast<int32_t*>(pass.work)),
        capacity_(pass.plan.work_bytes / (kBundleLanes * 4)) {}

  // Moves on to hold these bundles.
  HWY_INLINE void Cover(int64_t begin, int64_t end) {
    if (begin >= end_) {
      begin_ = end_ = begin & -kSliceBundles;
    } else if (end + 4 * kSliceBundles > begin_ + capacity_) {
      const int32_t* kept = At(begin);
      for (int64_t i = 0; i < (end_ - begin) * kBundleLanes; i += kLanes) {
        hn::Store(hn::Load(DI(), kept + i), DI(), memory_ + i);
      }
      begin_ = begin;
    }
    int64_t offset = end_ * bundle_bytes_;
    const int64_t slice_bytes = kSliceBundles * bundle_bytes_;
#if FUSENORM_VECTOR_BYTES == 64
    for (; end_ < end && offset + 48 <= last_offset_; offset += 4 * slice_bytes) {
      FUSENORM_UNROLL
      for (int plane = 0; plane < kPlanes; ++plane) TransposeFourSlices(plane, offset);
      end_ += 4 * kSliceBundles;
    }
#endif
    for (; end_ < end && offset <= last_offset_; offset += slice_bytes) {
      PrefetchSomeRows(offset);
      TransposeSlices(offset, shuffle_);
    }
    // Load earlier, to stay within the row. What lies past its end has no weight.
    for (; end_ < end; offset += slice_bytes) {
      TransposeSlices(last_offset_,
                      shuffle_ + hn::Set(DB(), static_cast<uint8_t>(offset - last_offset_)));
    }
  }

  HWY_INLINE int32_t* At(int64_t bundle) const {
    return memory_ + (bundle - begin_) * kBundleLanes;
  }

 private:
  static constexpr int kSliceVectors = kChannels == 3 ? 3 : 4;

  // Gives each lane four neighbouring pixels of one channel. For bundles of two, they come in the
  // order 0, 2, 1, 3, so that the even bytes are one bundle and the odd bytes the next.
  static HWY_INLINE VB SliceShuffle(int64_t pixel_bytes) {
    constexpr int32_t kPixels = kBundleTaps == 4 ? 0x03020100 : 0x03010200;
    constexpr int32_t kNext = (kChannels == 1 ? 4 : 1) * 0x01010101;
    constexpr int32_t kStarts[4] = {0, kNext, 2 * kNext, 3 * kNext};
    const VI pixels = hn::Set(DI(), kPixels * static_cast<int32_t>(pixel_bytes));
    return hn::BitCast(DB(), hn::LoadDup128(DI(), kStarts) + pixels);
  }

  // The indexes for SlicesInBlocks(). A slice of colour pixels is `pixel_bytes` lanes long.
  static HWY_INLINE VB Spread(int64_t pixel_bytes) {
    const VI lane = hn::Iota(DI(), 0);
    const VI start = hn::ShiftRight<2>(lane) * hn::Set(DI(), static_cast<int32_t>(pixel_bytes));
    if constexpr (!FUSENORM_HAS_BYTE_DOTS)
      return hn::BitCast(DB(), start + (lane & hn::Set(DI(), 3)));
    return hn::BitCast(DB(), start * hn::Set(DI(), 0x04040404)) + SliceShuffle(pixel_bytes);
  }

  // The hardware follows few of these many rows at once. A cache line holds four slices or more, so
  // the rows take turns to be prefetched.
  HWY_INLINE void PrefetchSomeRows(int64_t offset) {
    turn_ = (turn_ + kBlocks) % kLanes;
    FUSENORM_UNROLL
    for (int i = 0; i < kPlanes * kBlocks; ++i)
      Prefetch(rows_[turn_ * kPlanes + i], lead_.From(offset));
  }

  // One from each plane.
  HWY_INLINE void TransposeSlices(int64_t offset, VB shuffle) {
    FUSENORM_UNROLL
    for (int plane = 0; plane < kPlanes; ++plane) TransposeSlice(plane, offset, shuffle);
    end_ += kSliceBundles;
  }

  HWY_INLINE void TransposeSlice(int plane, int64_t offset, VB shuffle) const {
    VI quads[4];
    FUSENORM_UNROLL
    for (int i = 0; i < 4; ++i) {
      const uint8_t* blocks[kBlocks];
      FUSENORM_UNROLL
      for (int block = 0; block < kBlocks; ++block)
        blocks[block] = rows_[plane * kLanes + 4 * block + i];
      quads[i] = hn::BitCast(DI(), hn::TableLookupBytes(LoadBlocks(blocks, offset), shuffle));
    }
    TransposeInBlocks(quads);
    Keep(quads, end_, plane);
  }

#if FUSENORM_VECTOR_BYTES == 64
  // One load of a whole vector from each row takes half the instructions of four loads of a slice.
  HWY_INLINE void TransposeFourSlices(int plane, int64_t offset) const {
    VI slices[4][4];  // by slice and quad, once they are transposed
    VI quads[4][4];   // by quad and block of rows
    FUSENORM_UNROLL
    for (int block = 0; block < 4; ++block) {
      VI rows[4];
      FUSENORM_UNROLL
      for (int i = 0; i < 4; ++i) {
        const uint8_t* row = rows_[plane * kLanes + 4 * block + i];
        Prefetch(row, lead_.From(offset));
        // So many rows leave each too short a lead for main memory. This saves 10% there (Zen 5).
        if constexpr (kPlanes > 1) Prefetch<2>(row, offset + to_next_band_);
        rows[i] = hn::BitCast(DI(), SlicesInBlocks(hn::LoadU(DB(), row + offset)));
      }
      TransposeInBlocks(rows);
      FUSENORM_UNROLL
      for (int quad = 0; quad < kSliceVectors; ++quad) quads[quad][block] = rows[quad];
    }
    FUSENORM_UNROLL
    for (int quad = 0; quad < kSliceVectors; ++quad) {
      TransposeBlocks(quads[quad]);
      FUSENORM_UNROLL
      for (int slice = 0; slice < 4; ++slice) slices[slice][quad] = quads[quad][slice];
    }
    FUSENORM_UNROLL
    for (int i = 0; i < 4; ++i) Keep(slices[i], end_ + i * kSliceBundles, plane);
  }

  // Gives each block one slice, and shuffles it.
  HWY_INLINE VB SlicesInBlocks(VB bytes) const {
#if FUSENORM_HAS_BYTE_DOTS
    return kChannels == 1 ? bytes : PermuteBytes(bytes, spread_);
#else
    if constexpr (kChannels == 3) {
      bytes = hn::BitCast(
          DB(), hn::TableLookupLanes(hn::BitCast(DI(), bytes),
                                     hn::IndicesFromVec(DI(), hn::BitCast(DI(), spread_))));
    }
    return hn::TableLookupBytes(bytes, shuffle_);
#endif
  }
#endif

  HWY_INLINE void Keep(const VI (&quads)[4], int64_t bundle, int plane) const {
    // A grey slice's vectors are different columns, and a colour slice's different channels.
    constexpr int64_t kStep = kChannels == 1 ? 4 / kBundleTaps * kBundleLanes : kLanes;
    const hn::RebindToUnsigned<DW> d;
    int32_t* to = At(bundle) + plane * kLanes;
    FUSENORM_UNROLL
    for (int i = 0; i < kSliceVectors; ++i) {
      if constexpr (kBundleTaps == 4) {
        hn::Store(quads[i], DI(), to + i * kStep);
      } else {
        const auto bytes = hn::BitCast(d, quads[i]);
        int32_t* first = to + i * kStep;
        hn::Store(hn::BitCast(DI(), bytes & hn::Set(d, 0xFF)), DI(), first);
        hn::Store(hn::BitCast(DI(), hn::ShiftRight<8>(bytes)), DI(), first + kBundleLanes);
      }
    }
  }

  PrefetchLead lead_;
  int64_t to_next_band_;
  VB shuffle_;
  VB spread_;
  const uint8_t* const* rows_;
  int64_t last_offset_;  // at which a slice can be loaded
  int64_t bundle_bytes_;
  int32_t* memory_;
  int64_t capacity_;  // in bundles
  int64_t begin_ = 0;
  int64_t end_ = 0;
  size_t turn_ = 0;
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSED_BAND_INL_H_
