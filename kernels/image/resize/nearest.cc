// Nearest-neighbour resizing: load each pixel with its surroundings, and shuffle those away.

#include "kernels/image/resize/nearest.h"

#include <algorithm>
#include <cstring>

#include "kernels/image/pixels.h"
#include "kernels/numbers.h"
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

// How to make one vector of output pixels.
struct Shuffle {
  int32_t offsets[kLanes];    // of a load for each lane, or for each block's first lane
  uint8_t bytes[4 * kLanes];  // moves each block's pixels to its start
};
static_assert(sizeof(Shuffle) == kNearestWorkBytes * kLanes);

int64_t RowBytes(const NearestJob& job) {
  return (job.picks[job.columns - 1] + 1) * job.pixel_bytes;
}

// Whether one load of 16 bytes holds any four neighbours, which is far quicker than a load for
// each.
bool LoadsBlocks(const NearestJob& job) {
  bool fits = RowBytes(job) >= 16;
  for (int64_t i = 0; i < job.columns; i += 4) {
    fits = fits &&
           (job.picks[std::min(i + 3, job.columns - 1)] - job.picks[i] + 1) * job.pixel_bytes <= 16;
  }
  return fits;
}

void Start(NearestJob& job) {
  job.loads_blocks = LoadsBlocks(job);
  const int64_t last_load = std::max<int64_t>(RowBytes(job) - (job.loads_blocks ? 16 : 4), 0);
  std::memset(job.work, 0, static_cast<size_t>(RoundUp(job.columns, kLanes) * kNearestWorkBytes));
  for (int64_t i = 0; i < RoundUp(job.columns, kLanes); ++i) {
    Shuffle& shuffle = reinterpret_cast<Shuffle*>(job.work)[i / kLanes];
    const int64_t lane = i % kLanes,
                  offset = job.picks[std::min(i, job.columns - 1)] * job.pixel_bytes;
    shuffle.offsets[lane] = static_cast<int32_t>(std::min(offset, last_load));
    const int64_t in_block = job.loads_blocks ? offset - shuffle.offsets[lane / 4 * 4]
                                              : offset - shuffle.offsets[lane] + lane % 4 * 4;
    for (int64_t c = 0; c < job.channels; ++c) {
      shuffle.bytes[lane / 4 * 16 + lane % 4 * job.channels + c] =
          static_cast<uint8_t>(in_block + c);
    }
  }
}

HWY_INLINE VB GatherBlocks(const uint8_t* row, const int32_t* offsets) {
  const uint8_t* blocks[kBlocks];
  FUSENORM_UNROLL
  for (size_t block = 0; block < kBlocks; ++block) blocks[block] = row + offsets[4 * block];
  return LoadBlocks(blocks, 0);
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

template <bool kLoadsBlocks>
void PickRowsWith(const NearestJob& job, const uint8_t* const* rows, int64_t count, uint8_t* to,
                  int64_t stride) {
  // Each block's four pixels fill `channels` of its lanes. This brings those lanes together.
  const auto channels = static_cast<int32_t>(job.channels);
  const VI lane = hn::Iota(DI(), 0),
           block = hn::ShiftRight<16>(lane * hn::Set(DI(), 65536 / channels + 1));
  const auto join_blocks = hn::IndicesFromVec(
      DI(), (lane + block * hn::Set(DI(), 4 - channels)) & hn::Set(DI(), kLanes - 1));

  const int64_t bytes = job.columns * channels, row_bytes = RowBytes(job);
  for (int64_t y = 0; y < count; ++y, to += stride) {
    const uint8_t* from = rows[y];
    if (y > 0 && from == rows[y - 1]) {
      std::memcpy(to, to - stride, static_cast<size_t>(bytes));
      continue;
    }
    // The hardware does not foresee a jump to another row. With this, a source that is not in the
    // cache takes up to a third less time (Zen 4). After the last row, the same jump is a guess.
    const int64_t next = std::min(y + 1, count - 1);
    const int64_t ahead = next > 0 ? BytesFrom(rows[next - 1], rows[next]) : 0;
    uint8_t short_row[4] = {};
    if (!kLoadsBlocks && row_bytes < 4) {
      std::memcpy(short_row, from, static_cast<size_t>(row_bytes));
      from = short_row;
    }
    const auto* shuffle = reinterpret_cast<const Shuffle*>(job.work);
    for (int64_t i = 0; i < bytes; i += int64_t{kLanes} * channels, ++shuffle) {
      FUSENORM_UNROLL
      for (int first = 0; first < kLanes; first += kLoadsBlocks ? 16 : 4)
        Prefetch(from, ahead + shuffle->offsets[first]);
      const VB loaded = kLoadsBlocks ? GatherBlocks(from, shuffle->offsets)
                                     : hn::BitCast(DB(), GatherWords(DI(), from, shuffle->offsets));
      VI pixels = hn::BitCast(DI(), hn::TableLookupBytes(loaded, hn::Load(DB(), shuffle->bytes)));
      if (kBlocks > 1) pixels = hn::TableLookupLanes(pixels, join_blocks);
      hn::StoreU(hn::BitCast(DB(), pixels), DB(), to + i);
    }
  }
}

void PickRows(const NearestJob& job, const uint8_t* const* rows, int64_t count, uint8_t* to,
              int64_t stride) {
  job.loads_blocks ? PickRowsWith<true>(job, rows, count, to, stride)
                   : PickRowsWith<false>(job, rows, count, to, stride);
}

constexpr NearestKernels kKernels = {&Start, &PickRows};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const NearestKernels*> kNearestKernels =
    FUSENORM_PER_TARGET(kKernels, &kNearestReference);

}  // namespace fusenorm::internal::image
#endif
