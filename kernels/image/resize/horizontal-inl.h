// The horizontal pass, on a band of as many rows as a vector has lanes.
//
// The band is transposed so that a lane is a row. Then an output pixel is a few whole-vector
// multiplies by its weights, with no lane idle and no shuffle, at any scale. The result is
// transposed back as pairs of rows, which is what the vertical pass multiplies.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_HORIZONTAL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_HORIZONTAL_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_HORIZONTAL_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_HORIZONTAL_INL_H_
#endif

#include <algorithm>

#include "kernels/image/resize/band-inl.h"
#include "kernels/image/resize/weights-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

inline constexpr int kBandPairs = kLanes / 2;

class HorizontalPass {
 public:
  explicit HorizontalPass(const ResizeJob& job)
      : weights_(job.Horizontal(), job.columns, false),
        format_(job.source.format),
        channels_(PixelBytes(job.format)) {
    const Axis axis = job.Horizontal();
    const Interval taps = axis.Taps(job.columns);
    first_byte_ = taps.begin * PixelBytes(format_);
    row_bytes_ = taps.size() * PixelBytes(format_);
    // Enough bilinear weights' roundings could add up to a grey level.
    clamps_ = job.filter == Filter::kBicubic || axis.MostTaps() > 8192;

    // Room for the taps of kLanes outputs, and for more while that fits in the first-level cache.
    constexpr int64_t kCachedBytes = 8192;
    const auto spread = static_cast<int64_t>(axis.scale * kLanes) + axis.MostTaps();
    capacity_ = std::max(std::min(spread, taps.size()) / 2 + 2 + 3 * TilePairs(channels_),
                         kCachedBytes / (channels_ * HWY_MAX_BYTES));

    // Each 32-bit word gets one channel of four pixels, as the pairs 0, 1 and 2, 3 interleaved.
    for (int i = 0; i < 16; ++i) {
      const int pixel = i % 2 * 2 + i / 2 % 2, word = i / 4;
      shuffle_[i] = static_cast<uint8_t>(channels_ == 1 ? 4 * word + pixel
                                                        : pixel * PixelBytes(format_) +
                                                              ColourByte(format_, word));
    }
  }

  int64_t Bytes() const { return weights_.Bytes() + RoundUp(WindowBytes(), 64); }

  void Start(Filter filter, uint8_t* memory) {
    weights_.Fill(filter, memory);
    window_ = reinterpret_cast<int16_t*>(memory + weights_.Bytes());
  }

  // Filters kLanes source rows into kBandPairs rows of pairs. `columns` counts from the job's
  // first, begins at a multiple of kLanes, and is rounded up to one.
  void Run(const uint8_t* const* source_rows, Interval columns, int16_t* const* to) const {
    const BandRows rows(source_rows, first_byte_, row_bytes_);
    if (channels_ == 1) return RunWith<1>(rows, columns, to);
    channels_ == 3 ? RunWith<3>(rows, columns, to) : RunWith<4>(rows, columns, to);
  }

 private:
  int64_t WindowBytes() const { return capacity_ * channels_ * HWY_MAX_BYTES; }

  template <int kChannels>
  static HWY_INLINE void FilterPixel(const TransposedBand<kChannels>& band, Taps taps,
                                     Total* totals) {
    const int16_t* pixels = band.At(taps.first_pair());
    WeightedSums<kChannels> sums(taps.Weights(0), pixels);
    for (int64_t pair = 1, pairs = taps.pairs(); pair < pairs; ++pair) {
      sums.Add(taps.Weights(pair), pixels + pair * TransposedBand<kChannels>::kPairWords);
    }
    FUSENORM_UNROLL
    for (int c = 0; c < kChannels; ++c) totals[c] = sums[c];
  }

  template <int kBegin, int kEnd>
  static HWY_INLINE void Round(const Total* totals, VW* packed) {
    FUSENORM_UNROLL
    for (int i = kBegin; i < kEnd; ++i) packed[i] = RoundToPixels(totals[2 * i], totals[2 * i + 1]);
  }

  template <int kChannels>
  HWY_NOINLINE void RunWith(const BandRows& rows, Interval columns, int16_t* const* to) const {
    const WeightTable weights = weights_;
    TransposedBand<kChannels> band(rows, format_, shuffle_, window_, capacity_);
    for (int64_t column = columns.begin; column < columns.end; column += kLanes) {
      band.Cover(weights[column].first_pair(), weights[column + kLanes - 1].end_pair());

      // Each vector holds two of the output's values, for all the rows.
      VW values[kChannels * kBandPairs];
#pragma GCC unroll 1
      for (int two = 0; two < kBandPairs; ++two) {
        Total totals[2 * kChannels];
        const Taps left = weights[column + 2 * two];
        VW* packed = values + two * kChannels;
        FilterPixel(band, left, totals);
        Round<0, kChannels / 2>(totals, packed);  // early, to free their registers
        FilterPixel(band, left.Next(), totals + kChannels);
        Round<kChannels / 2, kChannels>(totals, packed);
      }
#pragma GCC unroll 1
      for (int i = 0; i < kChannels; ++i) {
        StorePairs(values + i * kBandPairs, to,
                   (column - columns.begin) * 2 * kChannels + i * kVectorWords);
      }
    }
  }

  HWY_INLINE void StorePairs(const VW* values, int16_t* const* to, int64_t offset) const {
    VI pairs[kBandPairs];
    FUSENORM_UNROLL
    for (int i = 0; i < kBandPairs; ++i) pairs[i] = hn::BitCast(DI(), values[i]);
    if (clamps_) {
      FUSENORM_UNROLL
      for (int i = 0; i < kBandPairs; ++i) {
        pairs[i] = hn::BitCast(DI(), hn::Clamp(values[i], hn::Zero(DW()), hn::Set(DW(), 255)));
      }
    }
    TransposePacked(pairs);
    FUSENORM_UNROLL
    for (int i = 0; i < kBandPairs; ++i)
      hn::Store(hn::BitCast(DW(), pairs[i]), DW(), to[i] + offset);
  }

  WeightTable weights_;
  PixelFormat format_;
  int64_t channels_;
  int64_t first_byte_;
  int64_t row_bytes_;
  int64_t capacity_;
  bool clamps_;
  uint8_t shuffle_[16];
  int16_t* window_ = nullptr;
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_HORIZONTAL_INL_H_
