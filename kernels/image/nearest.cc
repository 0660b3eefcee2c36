// Nearest-neighbour resizing: gather a word for each pixel, and squeeze out the spare bytes.

#include <algorithm>
#include <cstring>

#include "kernels/elements.h"
#include "kernels/image/resize.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/nearest.cc"
#include <hwy/foreach_target.h>

#include "kernels/image/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {
namespace {

// The scratch memory has one for each vector of output pixels.
struct Picks {
  int32_t offsets[kLanes];
  uint8_t shuffle[4 * kLanes];  // moves each block's pixels to its start
};

int64_t RowBytes(const ResizeJob& job) { return job.source.width * PixelBytes(job.source.format); }

size_t ScratchBytes(const ResizeJob& job) {
  return static_cast<size_t>(DivideUp(job.columns.length(), kLanes)) * sizeof(Picks);
}

void Start(const ResizeJob& job, uint8_t* scratch) {
  const PixelFormat format = job.source.format;
  const int64_t channels = PixelBytes(job.format),
                last_word = std::max<int64_t>(RowBytes(job) - 4, 0);
  std::memset(scratch, 0, ScratchBytes(job));
  for (int64_t i = 0; i < job.columns.length(); ++i) {
    Picks& picks = reinterpret_cast<Picks*>(scratch)[i / kLanes];
    const int64_t lane = i % kLanes;
    const int64_t start = NearestIndex(job.columns.begin + i, job.source.width, job.resized.width) *
                          PixelBytes(format);
    const int64_t word = std::min(start, last_word);
    // Lanes past the last pixel are gathered too, so they start out at a pixel that is wanted.
    std::fill_n(picks.offsets + lane, lane == 0 ? kLanes : 1, static_cast<int32_t>(word));
    for (int colour = 0; colour < channels; ++colour) {
      picks.shuffle[lane / 4 * 16 + lane % 4 * channels + colour] =
          static_cast<uint8_t>(lane % 4 * 4 + start - word + ColourByte(format, colour));
    }
  }
}

// The words lie at any address, which Highway's emulated gather does not allow.
HWY_INLINE VI GatherWords(const uint8_t* row, const int32_t* offsets) {
#if HWY_MAX_BYTES > 16
  return hn::GatherOffset(DI(), reinterpret_cast<const int32_t*>(row), hn::Load(DI(), offsets));
#else
  VI words = hn::Zero(DI());
  FUSENORM_UNROLL
  for (size_t lane = 0; lane < kLanes; ++lane) {
    int32_t word = 0;
    std::memcpy(&word, row + offsets[lane], sizeof(word));
    words = hn::InsertLane(words, lane, word);
  }
  return words;
#endif
}

void MakeRows(const ResizeJob& job, uint8_t* scratch, Interval rows, uint8_t* to, int64_t stride) {
  const int64_t channels = PixelBytes(job.format), bytes = job.columns.length() * channels;
  int32_t filled_words[kLanes] = {};
  for (int block = 0; block < kBlocks; ++block) {
    for (int word = 0; word < channels; ++word)
      filled_words[block * channels + word] = 4 * block + word;
  }
  const auto join_blocks = hn::SetTableIndices(DI(), filled_words);

  for (int64_t row = rows.begin, previous = -1; row < rows.end; ++row, to += stride) {
    const int64_t y = NearestIndex(row, job.source.height, job.resized.height);
    if (y == previous) {
      CopyShort(to, to - stride, bytes);
      continue;
    }
    previous = y;
    const uint8_t* from = job.source.pixels + y * job.source.row_stride;
    uint8_t short_row[4] = {};
    if (RowBytes(job) < 4) {
      std::memcpy(short_row, from, static_cast<size_t>(RowBytes(job)));
      from = short_row;
    }
    const Picks* picks = reinterpret_cast<const Picks*>(scratch);
    for (int64_t i = 0; i < bytes; i += kLanes * channels, ++picks) {
      VI pixels = hn::BitCast(
          DI(), hn::TableLookupBytes(hn::BitCast(DB(), GatherWords(from, picks->offsets)),
                                     hn::Load(DB(), picks->shuffle)));
      if (kBlocks > 1) pixels = hn::TableLookupLanes(pixels, join_blocks);
      hn::StoreU(hn::BitCast(DB(), pixels), DB(), to + i);
    }
  }
}

constexpr ResizeKernels kKernels = {&ScratchBytes, &Start, &MakeRows};

}  // namespace
}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal {

const PerTarget<const ResizeKernels*> kNearestKernels =
    FUSENORM_PER_TARGET(kKernels, &kNearestReference);

}  // namespace fusenorm::internal
#endif
