// Cuts the fused kernel's work into sweeps of whole chunks. The chunks are laid along the output's
// memory rather than along each row, so their stores are aligned whatever the image's width.

#ifndef FUSENORM_KERNELS_IMAGE_NORMALIZE_SWEEP_H_
#define FUSENORM_KERNELS_IMAGE_NORMALIZE_SWEEP_H_

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/image/normalize/normalize.h"

namespace fusenorm::internal::image {

// The erase box as runs of pixel numbers, from the first that ends after a given pixel.
class ErasedRuns {
 public:
  ErasedRuns(const Rect& box, int64_t width, int64_t from);

  // Both are beyond every pixel once the runs are over.
  int64_t begin() const { return begin_; }
  int64_t end() const { return begin_ + length_; }

  [[gnu::always_inline]] void Next() { begin_ = begin_ < last_begin_ ? begin_ + period_ : kNever; }

  // A bit for each erased pixel of the chunk at `position`. Moves past the runs that end in it.
  [[gnu::always_inline]] int32_t TakeChunk(int64_t position) {
    int32_t bits = 0;
    for (; begin_ < position + kChunkPixels; Next()) {
      const int32_t from_begin = begin_ > position ? 0xFFFF << (begin_ - position) : 0xFFFF;
      if (end() > position + kChunkPixels) return bits | from_begin;
      bits |= from_begin & ((1 << (end() - position)) - 1);
    }
    return bits;
  }

 private:
  static constexpr int64_t kNever = INT64_MAX / 2;

  int64_t begin_ = kNever;
  int64_t last_begin_ = 0;
  int64_t length_ = 0;
  int64_t period_ = 0;
};

// Chunks whose pixels lie end to end. Addresses are integers here, as they pass the rows' ends.
struct Stretch {
  // Prefetching runs upward even through a flipped row, or the hardware's own would give up.
  [[gnu::always_inline]] const uint8_t* TakeChunk() {
    const auto* pixels = reinterpret_cast<const uint8_t*>(from);
    __builtin_prefetch(reinterpret_cast<const uint8_t*>(ahead));
    from += from_advance;
    ahead += ahead_advance;
    return pixels;
  }

  uintptr_t from, from_advance;
  uintptr_t ahead, ahead_advance;
  int64_t stop;
};

// Walks the source in stretches: the body of a row, and then the one chunk that straddles it and
// the next, from a copy of the two rows' ends.
class SourceWalk {
 public:
  // `rows` are at least a chunk wide, and their first pixel has the number `first_pixel`.
  SourceWalk(const ImageView& rows, int64_t first_pixel, bool flip, int64_t lead_pixels);

  // The stretch from `position` on, in a sweep that stops at `end`.
  [[gnu::always_inline]] Stretch Next(int64_t position, int64_t end) {
    if (position >= row_end_) {
      row_ += stride_;
      row_end_ += width_;
    }
    const int64_t left = row_end_ - position, done = width_ - left;
    Stretch stretch = {Address(row_, first_chunk_ + done * direction_),
                       static_cast<uintptr_t>(kChunkPixels * direction_),
                       Address(row_, lead_ + done * pixel_bytes_),
                       static_cast<uintptr_t>(kChunkPixels * pixel_bytes_),
                       std::min(position + (left & -kChunkPixels), end)};
    if ((left & (kChunkPixels - 1)) == 0 || row_end_ >= end) return stretch;
    // Copying well before the chunk is due lets the copy's stores finish first.
    if (seam_row_end_ != row_end_) CopySeam();
    if (left < kChunkPixels) {
      const int64_t start = direction_ > 0 ? left : kChunkPixels - left;
      stretch.from = Address(seam_, kSeamMiddle - start * pixel_bytes_);
      stretch.stop = position + kChunkPixels;
    }
    return stretch;
  }

 private:
  static constexpr int64_t kSeamMiddle = 4 * kChunkPixels;

  [[gnu::always_inline]] static uintptr_t Address(const uint8_t* base, int64_t offset) {
    return reinterpret_cast<uintptr_t>(base) + static_cast<uintptr_t>(offset);
  }

  [[gnu::always_inline]] void CopySeam() {
    const uint8_t* lower_end = row_ + (direction_ > 0 ? 0 : stride_) + width_ * pixel_bytes_;
    const uint8_t* upper = row_ + (direction_ > 0 ? stride_ : 0);
    const int64_t chunk_bytes = kChunkPixels * pixel_bytes_;
#pragma GCC unroll 4
    for (int64_t i = 0; i < kSeamMiddle; i += 16) {
      if (i == chunk_bytes) break;
      std::memcpy(seam_ + kSeamMiddle - 16 - i, lower_end - 16 - i, 16);
      std::memcpy(seam_ + kSeamMiddle + i, upper + i, 16);
    }
    seam_row_end_ = row_end_;
  }

  const uint8_t* row_;
  int64_t stride_;
  int64_t width_;
  int64_t row_end_;  // the number of the pixel after the row's last
  int64_t pixel_bytes_;
  int64_t direction_;    // the bytes from one output pixel's source to the next's
  int64_t first_chunk_;  // its offset in a row
  int64_t lead_;         // of the prefetches
  int64_t seam_row_end_ = 0;
  uint8_t seam_[2 * kSeamMiddle];
};

struct Sweep {
  SourceWalk source;
  ErasedRuns erased;
  int64_t begin;
  int64_t end;  // a whole number of chunks after `begin`
  uint8_t* to;  // where pixel `begin` goes, in the first plane
  int64_t plane_bytes;
  bool stream;  // if set, `to` is aligned for it in every plane
};

using SweepFunction = void (*)(const NormalizeJob& job, Sweep& sweep);

void RunSweeps(const NormalizeJob& job, int64_t begin, int64_t end, SweepFunction function);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_NORMALIZE_SWEEP_H_
