// Bilinear and bicubic resizing: the vertical pass, and the ring of rows that feeds it.

// With this pass, GCC keeps each sum twice, under two types, and copies it at every tap. Before
// GCC 12, the pragma would also undo -ffp-contract=off.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 12
#pragma GCC optimize("no-tree-pre")
#endif

#include "kernels/image/resize/resize.h"

#include <algorithm>
#include <new>

#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/resize/resize.cc"
#include <hwy/foreach_target.h>

#include "kernels/image/resize/horizontal-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

// Lives at the start of the scratch memory.
class Resizer {
 public:
  explicit Resizer(const ResizeJob& job)
      : source_(job.source),
        axis_(job.Vertical()),
        first_row_(job.rows.begin),
        source_rows_(axis_.Taps(job.rows)),
        skips_rows_(axis_.scale > 2 * axis_.support),
        horizontal_(job),
        weights_(axis_, job.rows, skips_rows_),
        width_(job.columns.size()),
        channels_(PixelBytes(job.format)),
        slots_(weights_.MostPairs() + kBandPairs - 1) {
    const int64_t fitting = kMostRingBytes / (slots_ * channels_ * 4) / kStripUnit * kStripUnit;
    strip_width_ = std::min(width_, std::max(fitting, kStripUnit));
    const int64_t values = RoundUp(RoundUp(strip_width_, kLanes) * channels_, 4 * kLanes);
    // The odd cache line keeps the slots from competing for the same sets.
    slot_words_ = RoundUp(2 * values, 64) + 32;
  }

  int64_t Bytes() const {
    return HeaderBytes() + horizontal_.Bytes() + weights_.Bytes() + slots_ * slot_words_ * 2;
  }

  void Start(Filter filter) {
    uint8_t* memory = reinterpret_cast<uint8_t*>(this) + HeaderBytes();
    horizontal_.Start(filter, memory);
    memory += horizontal_.Bytes();
    weights_.Fill(filter, memory);
    ring_ = reinterpret_cast<int16_t*>(memory + weights_.Bytes());
  }

  void MakeRows(Interval rows, uint8_t* to, int64_t stride) {
    // The last strip goes first, as it alone writes past its end.
    for (int64_t left = (width_ - 1) / strip_width_ * strip_width_; left >= 0;
         left -= strip_width_) {
      const Interval columns = {left, std::min(left + strip_width_, width_)};
      if (strip_width_ < width_) held_ = {0, 0};
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const Taps taps = weights_[row - first_row_];
        if (taps.first_pair() < held_.begin || taps.first_pair() > held_.end) {
          held_ = {taps.first_pair(), taps.first_pair()};
        }
        while (held_.end < taps.end_pair()) FilterNextBand(columns);
        FilterVertically(taps, columns.size() * channels_,
                         to + (row - rows.begin) * stride + left * channels_);
      }
    }
  }

 private:
  // A wider ring is cut into strips of columns.
  static constexpr int64_t kMostRingBytes = 1 << 20;
  static constexpr int64_t kStripUnit = 64;

  static int64_t HeaderBytes() { return RoundUp(sizeof(Resizer), 64); }

  int64_t SlotOf(int64_t pair) const {
    return static_cast<uint32_t>(pair) % static_cast<uint32_t>(slots_);
  }

  // Rows are numbered as the weights number them. Those past the last repeat it.
  int64_t SourceRow(int64_t number) const {
    Interval rows = source_rows_;
    if (skips_rows_) {
      const auto taps = static_cast<int64_t>(2 * axis_.support);
      rows.begin = axis_.Taps(first_row_ + number / taps).begin;
      number %= taps;
    }
    return std::min(rows.begin + number, rows.end - 1);
  }

  void FilterNextBand(Interval columns) {
    const uint8_t* rows[kLanes];
    for (int i = 0; i < kLanes; ++i) {
      rows[i] = source_.pixels + SourceRow(2 * held_.end + i) * source_.row_stride;
    }
    int16_t* slots[kBandPairs];
    for (int64_t i = 0, slot = SlotOf(held_.end); i < kBandPairs; ++i, ++slot) {
      slots[i] = ring_ + (slot < slots_ ? slot : slot - slots_) * slot_words_;
    }
    horizontal_.Run(rows, columns, slots);
    held_.end += kBandPairs;
    held_.begin = std::max(held_.begin, held_.end - slots_);
  }

  // Most rows have few pairs, and knowing how many keeps their weights in registers.
  HWY_INLINE void FilterVertically(Taps taps, int64_t values, uint8_t* to) const {
    if (taps.pairs() == 1) return FilterVertically<1>(taps, values, to);
    if (taps.pairs() == 2) return FilterVertically<2>(taps, values, to);
    if (taps.pairs() == 3) return FilterVertically<3>(taps, values, to);
    FilterVertically<4>(taps, values, to);
  }

  // kHeld is the number of pairs, or for 4, the least.
  template <int kHeld>
  HWY_INLINE void FilterVertically(Taps taps, int64_t values, uint8_t* HWY_RESTRICT to) const {
    const int64_t pairs = taps.pairs(), slot_words = slot_words_, ring_words = slots_ * slot_words;
    int64_t slots[kHeld] = {SlotOf(taps.first_pair()) * slot_words};
    PairWeights weights[kHeld] = {taps.Weights(0)};
    FUSENORM_UNROLL
    for (int pair = 1; pair < kHeld; ++pair) {
      slots[pair] = NextSlot(slots[pair - 1], slot_words, ring_words);
      weights[pair] = taps.Weights(pair);
    }
    const int16_t* column = ring_;
    for (int64_t i = 0; i < values; i += 4 * kLanes, column += 4 * kVectorWords) {
      WeightedSums<4> sums(weights[0], column + slots[0]);
      FUSENORM_UNROLL
      for (int pair = 1; pair < kHeld; ++pair) sums.Add(weights[pair], column + slots[pair]);
      for (int64_t pair = kHeld, slot = slots[kHeld - 1]; kHeld == 4 && pair < pairs; ++pair) {
        slot = NextSlot(slot, slot_words, ring_words);
        sums.Add(taps.Weights(pair), column + slot);
      }
      hn::StoreU(PackedToBytes(RoundToPixels(sums[0], sums[1]), RoundToPixels(sums[2], sums[3])),
                 DB(), to + i);
    }
  }

  static HWY_INLINE int64_t NextSlot(int64_t slot, int64_t slot_words, int64_t ring_words) {
    return slot + slot_words == ring_words ? 0 : slot + slot_words;
  }

  ImageView source_;
  Axis axis_;
  int64_t first_row_;
  Interval source_rows_;
  bool skips_rows_;
  HorizontalPass horizontal_;
  WeightTable weights_;
  int64_t width_;
  int64_t channels_;
  int64_t slots_;  // each holds a pair of rows
  int64_t strip_width_;
  int64_t slot_words_;
  int16_t* ring_ = nullptr;
  Interval held_ = {0, 0};  // the pairs in the ring
};

size_t ScratchBytes(const ResizeJob& job) { return static_cast<size_t>(Resizer(job).Bytes()); }

void Start(const ResizeJob& job, uint8_t* scratch) {
  (new (scratch) Resizer(job))->Start(job.filter);
}

void MakeRows(const ResizeJob& /*job*/, uint8_t* scratch, Interval rows, uint8_t* to,
              int64_t stride) {
  std::launder(reinterpret_cast<Resizer*>(scratch))->MakeRows(rows, to, stride);
}

constexpr ResizeKernels kKernels = {&ScratchBytes, &Start, &MakeRows};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const ResizeKernels*> kResizeKernels =
    FUSENORM_PER_TARGET(kKernels, &kResizeReference);

}  // namespace fusenorm::internal::image
#endif
