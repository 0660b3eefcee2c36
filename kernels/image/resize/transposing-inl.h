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
  // Room for the taps of one group's outputs, and for more while that fits in the first-level
  // cache.
  static HorizontalPlan Plan(const HorizontalJob& job) {
    constexpr int64_t kCachedBytes = 8192;
    const int64_t spread = std::min(static_cast<int64_t>(job.Spacing() * kLanes), job.axis.length) +
                           job.axis.MostTaps();
    const int64_t bundles = spread / kBundleTaps + 3 + 5 * SliceBundles(job.channels);
    // Three planes at once share each load of a weight, as a colour pixel's channels do. That
    // takes 10 to 25% less time than one after the other (Zen 5).
    const int64_t planes = job.planes == 3 ? 3 : 1;
    const int64_t bytes = bundles * job.channels * planes * FUSENORM_VECTOR_BYTES + kCachedBytes;
    return {Bundling::kShared, kBandRows, bytes, /*picks=*/0, /*loads_once=*/false, planes};
  }

  template <class Sum>
  static void Run(const HorizontalPass& pass, const Band& band, Interval columns) {
    if (pass.plan.band_planes == 3) return RunWith<Sum, 1, 3>(pass, band, columns);
    if (pass.job.channels == 1) return RunWith<Sum, 1>(pass, band, columns);
    pass.job.channels == 3 ? RunWith<Sum, 3>(pass, band, columns)
                           : RunWith<Sum, 4>(pass, band, columns);
  }

 private:
  static constexpr int kBandRows = kLanes;

  // Filters kPixels neighbours in one loop. Past its own count of bundles, each has zero weights.
  template <class Sum, int kChannels, int kPixels, class Transposed>
  static HWY_INLINE void FilterPixels(const Transposed& band, Entry first, int precision,
                                      typename Sum::Total* totals) {
    const int32_t* pixels[kPixels];
    int64_t bundles = first.count();
    FUSENORM_UNROLL
    for (int i = 0; i < kPixels; ++i) {
      pixels[i] = band.At(first.Later(i).first());
      bundles = std::max(bundles, first.Later(i).count());
    }
    Sum sums[kPixels * kChannels];
    const auto add = [&](int64_t bundle) HWY_ATTR {
      FUSENORM_UNROLL
      for (int i = 0; i < kPixels; ++i) {
        const Weights weights = first.Later(i).WeightsOf(bundle);
        FUSENORM_UNROLL
        for (int c = 0; c < kChannels; ++c) {
          sums[i * kChannels + c].Add(hn::Load(DI(), pixels[i] + (bundle * kChannels + c) * kLanes),
                                      weights);
        }
      }
    };
    // Many pixels have no more than three bundles, and gain 2% from not entering a loop.
    add(0);
    if (bundles > 1) add(1);
    if (bundles > 2) add(2);
    for (int64_t bundle = 3; bundle < bundles; ++bundle) add(bundle);
    FUSENORM_UNROLL
    for (int i = 0; i < kPixels * kChannels; ++i) totals[i] = sums[i].total(precision);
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

  template <class Sum, int kRowChannels, int kPlanes = 1>
  static HWY_NOINLINE void RunWith(const HorizontalPass& pass, const Band& band, Interval columns) {
    constexpr int kChannels = kRowChannels * kPlanes;
    // A grey pixel alone is too little work for a loop.
    constexpr int kTogether = kChannels == 1 ? 4 : 1, kTurnPixels = std::max(kTogether, 2);
    const LoadableRows<16> loadable(band, kPlanes * kBandRows, pass.row_bytes);
    TransposedBand<kRowChannels, kPlanes> transposed(pass, loadable.rows, band);
    const int precision = pass.weights.Precision();
    // Enough bilinear weights' roundings could add up to a grey level.
    const bool clamps =
        pass.job.axis.filter != Filter::kBilinear || pass.job.axis.MostTaps() > 8192;
    for (int64_t column = columns.begin; column < columns.end; column += kLanes) {
      const Entry group(pass.weights, column), last = group.Later(kLanes - 1);
      transposed.Cover(group.first(), last.first() + last.count());

      VW values[kChannels * kLanes / 2];
      VW* next = values;
#pragma GCC unroll 1
      for (int64_t pixel = 0; pixel < kLanes; pixel += kTurnPixels) {
        typename Sum::Total totals[kTurnPixels * kChannels];
        FUSENORM_UNROLL
        for (int done = 0; done < kTurnPixels; done += kTogether) {
          FilterPixels<Sum, kChannels, kTogether>(transposed, group.Later(pixel + done), precision,
                                                  totals + done * kChannels);
          if constexpr (kPlanes > 1) continue;  // a pair must come from one plane
          // Each pair goes as soon as it can, to free its registers.
          FUSENORM_UNROLL
          for (int i = done * kChannels / 2; i < (done + kTogether) * kChannels / 2; ++i) {
            *next++ = RoundToPixels(totals[2 * i], totals[2 * i + 1]);
          }
        }
        if constexpr (kPlanes > 1) {
          FUSENORM_UNROLL
          for (int i = 0; i < kPlanes; ++i)
            next[i * kLanes / 2] = RoundToPixels(totals[i], totals[kPlanes + i]);
          ++next;
        }
      }
      const int64_t offset = (column - columns.begin) * kRowChannels;
#pragma GCC unroll 1
      for (int64_t i = 0; i < kChannels; ++i) {
        const VW* part = values + i * kLanes / 2;
        if constexpr (kPlanes > 1) {
          StoreInSlots(part, clamps, band.slots + i * (kBandRows / kBundleTaps), offset);
        } else {
          StoreInSlots(part, clamps, band.slots, offset + i * kLanes);
        }
      }
    }
  }
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_TRANSPOSING_INL_H_
