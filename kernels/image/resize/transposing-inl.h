// The horizontal pass for large scales: each lane is a row.
//
// The band is transposed. Then an output pixel is a few whole-vector multiplies by its weights,
// with no lane idle and no shuffle, at any scale. The results are transposed back into the ring's
// slots.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSING_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSING_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSING_INL_H_
#endif

#include <algorithm>

#include "kernels/image/resize/transposed_band-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

class TransposingPass {
 public:
  static constexpr int kBandRows = kLanes;

  // Room for the taps of one group's outputs, and for more while that fits in the first-level
  // cache.
  static int64_t WorkBytes(const HorizontalJob& job) {
    constexpr int64_t kCachedBytes = 8192;
    const int64_t spread =
        std::min(static_cast<int64_t>(job.axis.scale * kLanes), job.axis.length) +
        job.axis.MostTaps();
    const int64_t bundles = spread / kBundleTaps + 3 + 3 * SliceBundles(job.channels);
    return bundles * job.channels * FUSENORM_VECTOR_BYTES + kCachedBytes;
  }

  static void Run(const HorizontalPass& pass, const Band& band, Interval columns) {
    if (pass.job.channels == 1) return RunWith<1>(pass, band, columns);
    pass.job.channels == 3 ? RunWith<3>(pass, band, columns) : RunWith<4>(pass, band, columns);
  }

 private:
  template <int kChannels>
  static HWY_INLINE void FilterPixel(const int32_t* pixels, Entry entry, Total* totals) {
    Sum sums[kChannels];
    const auto add = [&](int64_t bundle) HWY_ATTR {
      const Weights weights = entry.WeightsOf(bundle);
      FUSENORM_UNROLL
      for (int c = 0; c < kChannels; ++c, pixels += kLanes)
        sums[c].Add(hn::Load(DI(), pixels), weights);
    };
    add(0);
    for (int64_t bundle = 1, bundles = entry.count(); bundle < bundles; ++bundle) add(bundle);
    FUSENORM_UNROLL
    for (int c = 0; c < kChannels; ++c) totals[c] = sums[c].total();
  }

  // Turns kLanes values of every row, two to a vector, into a vector for each slot.
  static HWY_INLINE void StoreInSlots(const VW* values, [[maybe_unused]] bool clamps,
                                      int32_t* const* slots, int64_t offset) {
    // A block has four rows, and so this many bundles of them.
    constexpr int kBlockBundles = 4 / kBundleTaps;
    const DI di;
    VI fours[kBlockBundles][kBlocks];  // of values
    FUSENORM_UNROLL
    for (int i = 0; i < kBlocks; ++i) {
      const VW first = values[2 * i], second = values[2 * i + 1];
#if FUSENORM_HAS_BYTE_DOTS
      fours[0][i] = hn::BitCast(di, PackInBlocks(first, second));
#else
      fours[0][i] = hn::BitCast(di, clamps ? Clamped(first) : first);
      fours[1][i] = hn::BitCast(di, clamps ? Clamped(second) : second);
      SplitEvenAndOddInBlocks(fours[0][i], fours[1][i]);
#endif
    }
    FUSENORM_UNROLL
    for (int bundle = 0; bundle < kBlockBundles; ++bundle) {
      TransposeBlocks(fours[bundle]);
      FUSENORM_UNROLL
      for (int i = 0; i < kBlocks; ++i)
        hn::Store(fours[bundle][i], di, slots[i * kBlockBundles + bundle] + offset);
    }
  }

  template <int kChannels>
  static HWY_NOINLINE void RunWith(const HorizontalPass& pass, const Band& band, Interval columns) {
    const LoadableRows<16> loadable(band, kBandRows, pass.row_bytes);
    TransposedBand<kChannels> transposed(pass, loadable.rows, band.ahead);
    // Enough bilinear weights' roundings could add up to a grey level.
    const bool clamps =
        pass.job.axis.filter != Filter::kBilinear || pass.job.axis.MostTaps() > 8192;
    for (int64_t column = columns.begin; column < columns.end; column += kLanes) {
      const Entry group(pass.weights, column), last = group.Later(kLanes - 1);
      transposed.Cover(group.first(), last.first() + last.count());

      VW values[kChannels * kLanes / 2];
#pragma GCC unroll 1
      for (int64_t pixel = 0; pixel < kLanes; pixel += 2) {
        const Entry left = group.Later(pixel), right = left.Later(1);
        VW* to = values + pixel / 2 * kChannels;
        Total totals[2 * kChannels];
        FilterPixel<kChannels>(transposed.At(left.first()), left, totals);
        // These go early, to free their registers.
        FUSENORM_UNROLL
        for (int i = 0; i < kChannels / 2; ++i)
          to[i] = RoundToPixels(totals[2 * i], totals[2 * i + 1]);
        FilterPixel<kChannels>(transposed.At(right.first()), right, totals + kChannels);
        FUSENORM_UNROLL
        for (int i = kChannels / 2; i < kChannels; ++i)
          to[i] = RoundToPixels(totals[2 * i], totals[2 * i + 1]);
      }
#pragma GCC unroll 1
      for (int64_t i = 0; i < kChannels; ++i) {
        StoreInSlots(values + i * kLanes / 2, clamps, band.slots,
                     (column - columns.begin) * kChannels + i * kLanes);
      }
    }
  }
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSING_INL_H_
