// Gaussian blur in floats, with a vector for each channel. gaussian_plan.h has the outline.

#if defined(FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_INL_H_
#undef FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_INL_H_
#endif

#include <algorithm>
#include <cstring>

#include "kernels/image/blur/gaussian_plan.h"
#include "kernels/image/blur/gaussian_weights.h"
#include "kernels/image/window.h"
#include "kernels/numbers.h"
#include "kernels/simd/pixel_lanes-inl.h"
#include "kernels/simd/truncate-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::blur::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// Sums are made for two vectors of pixels at once, so that none waits for its last addition.
inline constexpr int64_t kBlurColumns = int64_t{2} * kLanes;

template <int kChannels>
class StripBlur {
 public:
  HWY_INLINE StripBlur(const GaussianPlan& plan, float* work, int64_t left, int64_t width)
      : plan_(plan),
        work_(work),
        left_(left),
        columns_(std::min(plan.strip_columns, width - left)),
        ring_stride_(kChannels * plan.strip_columns) {}

  HWY_INLINE void Run(const Window from, const Window to) const {
    const int64_t height = from.size.height;
    int64_t next = 0, next_slot = 0, slot = 0;
    for (int64_t row = 0; row < height; ++row, slot = SlotAt(slot + 1)) {
      for (; next < height && next <= row + plan_.radius_y; ++next) {
        if (next == 0) ReadLine(from.Row(0), from.size.width);
        BlurLine(RingRow(next_slot));
        next_slot = SlotAt(next_slot + 1);
        // A row early, since a load that straddles two stores waits until both are in the cache.
        if (next + 1 < height) ReadLine(from.Row(next + 1), from.size.width);
      }
      BlurRing(row, slot, height, to.Row(row) + 4 * left_);
    }
  }

 private:
  static constexpr int kSums = 2 * kChannels;

  // For a slot that is less than one turn outside the ring.
  HWY_INLINE int64_t SlotAt(int64_t slot) const {
    if (slot < 0) return slot + plan_.ring_rows;
    return slot < plan_.ring_rows ? slot : slot - plan_.ring_rows;
  }
  HWY_INLINE float* RingRow(int64_t slot) const { return work_ + plan_.ring + slot * ring_stride_; }

  // The strip's first column, in the line of floats.
  HWY_INLINE float* Line(int channel) const {
    return work_ + plan_.line + channel * plan_.line_columns +
           (plan_.line_columns - plan_.strip_columns) / 2;
  }

  // Lanes beyond the strip's last column get values too, which no output takes.
  HWY_INLINE void ReadLine(const uint8_t* row, int64_t width) const {
    const int64_t end = RoundUp(columns_, kBlurColumns) + plan_.radius_x;
    for (int64_t i = -RoundUp(plan_.radius_x, kLanes); i < end; i += kLanes) {
      const VI pixels = LoadMirrored(row, left_ + i, width);
      FUSENORM_UNROLL
      for (int c = 0; c < kChannels; ++c) {
        hn::Store(hn::ConvertTo(DF(), ChannelOfLanes(pixels, c)), DF(), Line(c) + i);
      }
    }
  }

  // A lane that even the mirror leaves outside the row may hold anything.
  static HWY_INLINE VI LoadMirrored(const uint8_t* row, int64_t column, int64_t width) {
    if (HWY_LIKELY(column >= 0 && column + kLanes <= width)) {
      return LoadPixelLanes(row + 4 * column);
    }
    const int64_t last = std::max<int64_t>(Mirrored(column + kLanes - 1, width), -kLanes);
    const VI mirrored = hn::Reverse(DI(), LoadPixelLanes(row + 4 * last));
    if (column < 0 || column >= width) return mirrored;
    return hn::IfThenElse(hn::FirstN(DI(), width - column), LoadPixelLanes(row + 4 * column),
                          mirrored);
  }

  // `values(distance, i)` is the vector of sum i at that distance from the centre.
  template <class Values>
  static HWY_INLINE void WeightedSums(const float* weights, int64_t radius, const Values& values,
                                      VF (&sums)[kSums]) {
    FUSENORM_UNROLL
    for (int i = 0; i < kSums; ++i) sums[i] = hn::Set(DF(), weights[0]) * values(0, i);
    for (int64_t distance = 1; distance <= radius; ++distance) {
      const VF weight = hn::Set(DF(), weights[distance]);
      FUSENORM_UNROLL
      for (int i = 0; i < kSums; ++i) {
        sums[i] += weight * (values(-distance, i) + values(distance, i));
      }
    }
  }

  HWY_INLINE void BlurLine(float* to) const {
    for (int64_t column = 0; column < columns_; column += kBlurColumns) {
      VF sums[kSums];
      const auto values = [&](int64_t distance, int i) HWY_ATTR {
        return hn::LoadU(DF(), Line(i % kChannels) + column + i / kChannels * kLanes + distance);
      };
      WeightedSums(work_, plan_.radius_x, values, sums);
      FUSENORM_UNROLL
      for (int i = 0; i < kSums; ++i, to += kLanes) hn::Store(sums[i], DF(), to);
    }
  }

  HWY_INLINE void BlurRing(int64_t row, int64_t slot, int64_t height, uint8_t* to) const {
    auto* rows = reinterpret_cast<int32_t*>(work_ + plan_.row_starts) + plan_.radius_y;
    for (int64_t distance = -plan_.radius_y; distance <= plan_.radius_y; ++distance) {
      rows[distance] = static_cast<int32_t>(SlotAt(slot + Mirrored(row + distance, height) - row) *
                                            ring_stride_);
    }
    for (int64_t column = 0; column < columns_; column += kBlurColumns) {
      VF sums[kSums];
      const float* ring = RingRow(0) + kChannels * column;
      const auto values = [&](int64_t distance, int64_t i) HWY_ATTR {
        return hn::Load(DF(), ring + rows[distance] + i * kLanes);
      };
      WeightedSums(work_ + plan_.weights_y, plan_.radius_y, values, sums);
      FUSENORM_UNROLL
      for (int64_t half = 0; half < 2; ++half) {
        VI channels[kChannels];
        FUSENORM_UNROLL
        for (int c = 0; c < kChannels; ++c) {
          channels[c] = TruncateInRange(sums[half * kChannels + c] + hn::Set(DF(), 0.5f));
        }
        StorePixelLanes(JoinChannelLanes(channels), to + 4 * (column + half * kLanes));
      }
    }
  }

  const GaussianPlan plan_;
  float* const work_;
  const int64_t left_;
  const int64_t columns_;
  const int64_t ring_stride_;
};

// The last strip's vectors spill into the next row's start, so the strips go from right to left.
inline void GaussianBlur(const Effect& effect, const Window& from, const Window& to,
                         uint8_t* work) {
  const GaussianPlan plan(effect, from.size);
  auto* floats = reinterpret_cast<float*>(work);
  MakeGaussianWeights(effect.values[0], plan.radius_x, floats);
  MakeGaussianWeights(effect.values[0], plan.radius_y, floats + plan.weights_y);
  const int64_t width = from.size.width;
  for (int64_t left = RoundUp(width, plan.strip_columns) - plan.strip_columns; left >= 0;
       left -= plan.strip_columns) {
    from.has_alpha ? StripBlur<4>(plan, floats, left, width).Run(from, to)
                   : StripBlur<3>(plan, floats, left, width).Run(from, to);
  }
}

}  // namespace fusenorm::internal::image::blur::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_INL_H_
