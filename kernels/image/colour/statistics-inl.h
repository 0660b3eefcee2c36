// What contrast, autocontrast and equalize must know of the whole window. Each class is given split
// bundles, a chunk at a time. The last bundle is filled up with copies of a real pixel, and
// Discount takes those copies out again.

#if defined(FUSENORM_KERNELS_IMAGE_COLOUR_STATISTICS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_COLOUR_STATISTICS_INL_H_
#undef FUSENORM_KERNELS_IMAGE_COLOUR_STATISTICS_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_COLOUR_STATISTICS_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/image/colour/grey-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::colour::HWY_NAMESPACE {

class GreyTotal {
 public:
  void Add(Bundles bundles) {
    const hn::ScalableTag<uint64_t> d;
    const GreyOf grey_of;
    auto totals = hn::Zero(d);
    for (const uint8_t* at = bundles.begin; at != bundles.end; at += kBundleBytes) {
      totals += hn::SumsOf8(grey_of(LoadColours(at)));
    }
    total_ += static_cast<int64_t>(hn::GetLane(hn::SumOfLanes(d, totals)));
  }

  void Discount(const uint8_t* bundle, int64_t copies) {
    HWY_ALIGN uint8_t greys[kBundlePixels];
    hn::Store(GreyOf()(LoadColours(bundle)), DB(), greys);
    total_ -= copies * greys[kBundlePixels - 1];
  }

  uint8_t RoundedMean(int64_t pixel_count) const {
    return static_cast<uint8_t>((total_ + pixel_count / 2) / pixel_count);
  }

 private:
  int64_t total_ = 0;
};

class Extremes {
 public:
  Extremes() {
    std::fill_n(lowest_, sizeof(lowest_), 255);
    std::fill_n(highest_, sizeof(highest_), 0);
  }

  void Add(Bundles bundles) {
    Colours low = LoadColours(lowest_), high = LoadColours(highest_);
    for (const uint8_t* at = bundles.begin; at != bundles.end; at += kBundleBytes) {
      const Colours c = LoadColours(at);
      low = {hn::Min(low.red, c.red), hn::Min(low.green, c.green), hn::Min(low.blue, c.blue)};
      high = {hn::Max(high.red, c.red), hn::Max(high.green, c.green), hn::Max(high.blue, c.blue)};
    }
    StoreColours(low, lowest_);
    StoreColours(high, highest_);
  }

  void Discount(const uint8_t* /*bundle*/, int64_t /*copies*/) {}

  int Lowest(int channel) const {
    const uint8_t* values = lowest_ + channel * kBundlePixels;
    return *std::min_element(values, values + kBundlePixels);
  }

  int Highest(int channel) const {
    const uint8_t* values = highest_ + channel * kBundlePixels;
    return *std::max_element(values, values + kBundlePixels);
  }

 private:
  HWY_ALIGN uint8_t lowest_[3 * kBundlePixels];
  HWY_ALIGN uint8_t highest_[3 * kBundlePixels];
};

class Histograms {
 public:
  void Add(Bundles bundles) {
    for (const uint8_t* at = bundles.begin; at != bundles.end; at += kBundleBytes) {
      for (int i = 0; i < kBundlePixels; i += kTallies) {
        FUSENORM_UNROLL
        for (int channel = 0; channel < 3; ++channel) {
          uint32_t values;  // One load for four, since the counters keep the load units busy.
          std::memcpy(&values, at + channel * kBundlePixels + i, sizeof(values));
          FUSENORM_UNROLL
          for (int tally = 0; tally < kTallies; ++tally) {
            ++tallies_[channel][tally][values >> 8 * tally & 0xFF];
          }
        }
      }
    }
  }

  void Discount(const uint8_t* bundle, int64_t copies) {
    for (int channel = 0; channel < 3; ++channel) {
      tallies_[channel][0][bundle[(channel + 1) * kBundlePixels - 1]] -= copies;
    }
  }

  std::array<int64_t, 256> Counts(int channel) const {
    std::array<int64_t, 256> counts = {};
    for (const auto& tally : tallies_[channel]) {
      for (int value = 0; value < 256; ++value) counts[value] += tally[value];
    }
    return counts;
  }

 private:
  // In a flat area, each increment of a counter would wait for the one before. So neighbouring
  // pixels count in separate tallies.
  static constexpr int kTallies = 4;

  // Padded, since a flat area is slower if its counters lie a power of two apart. Counters of 16
  // bits would take less cache, but are much slower to increment on Zen 3.
  int64_t tallies_[3][kTallies][256 + 4] = {};
};

}  // namespace fusenorm::internal::image::colour::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_COLOUR_STATISTICS_INL_H_
