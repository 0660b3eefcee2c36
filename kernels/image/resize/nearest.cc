// Nearest-neighbour resizing: load each pixel with its surroundings, and shuffle those away.

#include <algorithm>
#include <cstring>

#include "kernels/elements.h"
#include "kernels/image/resize/resize.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/resize/nearest.cc"
#include <hwy/foreach_target.h>

#include "kernels/simd/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

// The scratch memory has one for each vector of output pixels.
struct Picks {
  int32_t offsets[kLanes];      // a window for each block, or a word for each lane
  uint8_t shuffle[4 * kLanes];  // moves each block's pixels to its start
};

// The bytes of a source row that the job's columns come from.
class SourceSpan {
 public:
  explicit SourceSpan(const ResizeJob& job)
      : job_(job),
        pixel_bytes_(PixelBytes(job.source.format)),
        bytes_{Start(0), Start(job.columns.size()) + pixel_bytes_} {}

  int64_t begin() const { return bytes_.begin; }
  int64_t size() const { return bytes_.size(); }

  // Of an output pixel's source, from the span's beginning. Those past the last repeat it.
  int64_t Offset(int64_t index) const { return Start(index) - bytes_.begin; }

  // Whether one load of 16 bytes holds any four neighbours, which is far quicker than a gather.
  bool HasWindows() const {
    const int64_t spread = DivideUp(3 * job_.source.width, job_.resized.width) + 1;
    return size() >= 16 && spread * pixel_bytes_ <= 16;
  }

 private:
  int64_t Start(int64_t index) const {
    const int64_t column = std::min(job_.columns.begin + index, job_.columns.end - 1);
    return NearestIndex(column, job_.source.width, job_.resized.width) * pixel_bytes_;
  }

  const ResizeJob& job_;
  int64_t pixel_bytes_;
  Interval bytes_;
};

size_t ScratchBytes(const ResizeJob& job) {
  return static_cast<size_t>(DivideUp(job.columns.size(), kLanes)) * sizeof(Picks);
}

void Start(const ResizeJob& job, uint8_t* scratch) {
  const SourceSpan span(job);
  const bool windows = span.HasWindows();
  const int64_t channels = PixelBytes(job.format);
  const int64_t last_load = std::max<int64_t>(span.size() - (windows ? 16 : 4), 0);
  std::memset(scratch, 0, ScratchBytes(job));
  for (int64_t i = 0; i < RoundUp(job.columns.size(), kLanes); ++i) {
    Picks& picks = reinterpret_cast<Picks*>(scratch)[i / kLanes];
    const int64_t lane = i % kLanes, offset = span.Offset(i);
    picks.offsets[lane] = static_cast<int32_t>(std::min(offset, last_load));
    const int64_t in_block = windows ? offset - picks.offsets[lane / 4 * 4]
                                     : offset - picks.offsets[lane] + lane % 4 * 4;
    for (int colour = 0; colour < channels; ++colour) {
      picks.shuffle[lane / 4 * 16 + lane % 4 * channels + colour] =
          static_cast<uint8_t>(in_block + ColourByte(job.source.format, colour));
    }
  }
}

HWY_INLINE VB LoadWindows(const uint8_t* row, const int32_t* offsets) {
  const uint8_t* windows[kBlocks];
  FUSENORM_UNROLL
  for (size_t block = 0; block < kBlocks; ++block) windows[block] = row + offsets[4 * block];
  return LoadBlocks(windows, 0);
}

// Single loads are quicker than the gather instructions of AMD's CPUs, and need no alignment.
template <class D>
HWY_INLINE hn::Vec<D> GatherWords(D d, const uint8_t* row, const int32_t* offsets) {
  if constexpr (hn::MaxLanes(D()) > 4) {
    const hn::Half<D> half;
    return hn::Combine(d, GatherWords(half, row, offsets + hn::Lanes(half)),
                       GatherWords(half, row, offsets));
  } else {
    hn::Vec<D> words = hn::Zero(d);
    FUSENORM_UNROLL
    for (size_t lane = 0; lane < 4; ++lane) {
      int32_t word = 0;
      std::memcpy(&word, row + offsets[lane], sizeof(word));
      words = hn::InsertLane(words, lane, word);
    }
    return words;
  }
}

template <bool kWindows>
HWY_INLINE void PickRow(const uint8_t* from, const Picks* picks, const int32_t* filled_words,
                        int64_t channels, int64_t bytes, uint8_t* to) {
  const auto join_blocks = hn::SetTableIndices(DI(), filled_words);
  for (int64_t i = 0; i < bytes; i += kLanes * channels, ++picks) {
    const VB loaded = kWindows ? LoadWindows(from, picks->offsets)
                               : hn::BitCast(DB(), GatherWords(DI(), from, picks->offsets));
    VI pixels = hn::BitCast(DI(), hn::TableLookupBytes(loaded, hn::Load(DB(), picks->shuffle)));
    if (kBlocks > 1) pixels = hn::TableLookupLanes(pixels, join_blocks);
    hn::StoreU(hn::BitCast(DB(), pixels), DB(), to + i);
  }
}

void MakeRows(const ResizeJob& job, uint8_t* scratch, Interval rows, uint8_t* to, int64_t stride) {
  const SourceSpan span(job);
  const bool windows = span.HasWindows();
  const auto* picks = reinterpret_cast<const Picks*>(scratch);
  const int64_t channels = PixelBytes(job.format), bytes = job.columns.size() * channels;
  int32_t filled_words[kLanes] = {};
  for (int block = 0; block < kBlocks; ++block) {
    for (int word = 0; word < channels; ++word) {
      filled_words[block * channels + word] = 4 * block + word;
    }
  }

  for (int64_t row = rows.begin, previous = -1; row < rows.end; ++row, to += stride) {
    const int64_t y = NearestIndex(row, job.source.height, job.resized.height);
    const uint8_t* from = job.source.pixels + y * job.source.row_stride + span.begin();
    if (y == previous) {
      CopyShort(to, to - stride, bytes);
    } else if (windows) {
      PickRow<true>(from, picks, filled_words, channels, bytes, to);
    } else {
      uint8_t word[4] = {};
      if (span.size() < 4) std::memcpy(word, from, static_cast<size_t>(span.size()));
      PickRow<false>(span.size() < 4 ? word : from, picks, filled_words, channels, bytes, to);
    }
    previous = y;
  }
}

constexpr ResizeKernels kKernels = {&ScratchBytes, &Start, &MakeRows};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const ResizeKernels*> kNearestKernels =
    FUSENORM_PER_TARGET(kKernels, &kNearestReference);

}  // namespace fusenorm::internal::image
#endif
