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
#include <utility>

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
    const int64_t pixels = (bundles.end - bundles.begin) / 4;
    if (tallied_ + pixels > kMostTallied) Settle();
    tallied_ += pixels;
    for (const uint8_t* at = bundles.begin; at != bundles.end; at += kBundleBytes) {
      for (int i = 0; i < kBundlePixels; i += kTallies) {
        FUSENORM_UNROLL
        for (int tally = 0; tally < kTallies; ++tally) {
          FUSENORM_UNROLL
          for (int channel = 0; channel < 3; ++channel) {
            ++tallies_[channel][tally][at[channel * kBundlePixels + i + tally]];
          }
        }
      }
    }
  }

  void Discount(const uint8_t* bundle, int64_t copies) {
    for (int channel = 0; channel < 3; ++channel) {
      counts_[channel][bundle[(channel + 1) * kBundlePixels - 1]] -= copies;
    }
  }

  const std::array<int64_t, 256>& Counts(int channel) {
    if (tallied_ != 0) Settle();
    return counts_[channel];
  }

 private:
  // In a flat area, each increment of a counter would wait for the one before. So neighbouring
  // pixels count in separate tallies, whose counters are narrow to keep them in the cache.
  // Settle empties them into the wide counts before they can overflow.
  static constexpr int kTallies = 4;
  static constexpr int64_t kMostTallied = int64_t{kTallies} * UINT16_MAX;

  void Settle() {
    for (int channel = 0; channel < 3; ++channel) {
      for (int value = 0; value < 256; ++value) {
        uint32_t count = 0;
        for (auto& tally : tallies_[channel]) count += std::exchange(tally[value], 0);
        counts_[channel][value] += count;
      }
    }
    tallied_ = 0;
  }

  // Padded, since a flat area is slower if its counters lie a power of two apart.
  uint16_t tallies_[3][kTallies][256 + 16] = {};
  int64_t tallied_ = 0;
  std::array<int64_t, 256> counts_[3] = {};
};

}  // namespace fusenorm::internal::image::colour::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_COLOUR_STATISTICS_INL_H_
