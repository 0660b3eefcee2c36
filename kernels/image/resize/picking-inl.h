// The horizontal pass for small scales and narrow filters: each lane is a value of the output row.
//
// A vector loads the stretch of the source row that lies under it, and a shuffle picks a bundle of
// taps for each lane. Loads, shuffles and weights are the same for every row, so they are worked
// out once, as a list of picks. Where the stretch is too long for one load, several picks share the
// lanes out: each has zero weights for the lanes that the others serve. Where it is short enough,
// one load has all the taps, and serves every pick.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_PICKING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_PICKING_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_PICKING_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_PICKING_INL_H_
#endif

#include <algorithm>
#include <cmath>

#include "kernels/image/resize/band_rows-inl.h"
#include "kernels/image/resize/sums-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

class PickingPass {
  // How far a shuffle reaches: over the whole vector, or else each block has a load of its own.
  static constexpr int kLoadBytes = FUSENORM_HAS_BYTE_DOTS ? FUSENORM_VECTOR_BYTES : 16;
  static constexpr int kLoadLanes = kLoadBytes / 4;
  // Where a vector is put together from several loads, loading it once for all its picks takes up
  // to 20% off a resize of planes (Skylake-X). Where it is one load, that gains nothing.
  static constexpr bool kLoadsAreCostly = kLoadLanes < kLanes;

  struct Pick {
    uint8_t shuffle[4 * kLanes];
    int32_t weights[kWeightParts][kLanes];
  };
  struct Offsets {
    int32_t of_loads[kLanes / kLoadLanes];
  };

 public:
  static HorizontalPlan Plan(const HorizontalJob& job) {
    // The lanes of a load may begin and end within a colour pixel.
    const int64_t outputs = DivideUp(kLoadLanes, job.channels), taps = job.axis.MostTaps();
    const int64_t shares = DivideUp(outputs, OutputsInReach(job, BundlePixels(job)));
    const int64_t picks = shares * DivideUp(taps, kBundleTaps);
    return {Bundling::kOwn, kBandRows,
            Vectors(job) * picks * int64_t{sizeof(Pick) + sizeof(Offsets)}, picks,
            kLoadsAreCostly && OutputsInReach(job, taps) >= outputs};
  }

  static void Start(const HorizontalPass& pass) {
    const DI di;
    const auto channels = static_cast<int32_t>(pass.job.channels);
    const auto pixel_bytes = static_cast<int32_t>(pass.job.pixel_bytes);
    const VI last_offset = Splat(LoadableRows<kLoadBytes>::LastOffset(pass.row_bytes));
    const VI reach = Splat(kLoadBytes - BundlePixels(pass.job) * pixel_bytes);
    const VI none = Splat(1 << 30);
    const int64_t picks = pass.plan.picks, bundles = pass.weights.most_bundles;
    const int64_t vectors = Vectors(pass.job), group_words = pass.weights.group_words;
    for (int32_t v = 0; v < channels; ++v) {
      // A group of the table's outputs gives `channels` vectors.
      const VI value = hn::Iota(di, v * kLanes);
      const VI pixel = hn::ShiftRight<16>(value * Splat(65536 / channels + 1));
      const VI channel = value - pixel * Splat(channels);
      const auto spread = hn::IndicesFromVec(di, pixel);
      const int32_t* group = pass.weights.words;
      for (int64_t vector = v; vector < vectors; vector += channels, group += group_words) {
        Pick* pick = PicksOf(pass) + vector * picks;
        Offsets* offsets = OffsetsOf(pass) + vector * picks;
        // The lanes that have been served get `none` here.
        VI start = hn::TableLookupLanes(hn::Load(di, group), spread) * Splat(pixel_bytes);
        for (int64_t made = 0; made < picks; made += bundles) {
          const VI least = LeastOfEachLoad(start);
          const auto serves = hn::AndNot(start - least > reach, start < none);
          const int32_t* parts = group + WeightTable::kWeightFields * kLanes;
          for (int64_t bundle = 0; bundle < bundles; ++bundle, ++pick, ++offsets) {
            const VI further = Splat(bundle * kBundleTaps * pixel_bytes);
            const VI offset = hn::Min(pass.plan.loads_once ? least : least + further, last_offset);
            StoreOffsets(offset, *offsets);
            hn::Store(ShuffleFor(start + further + channel - offset, pixel_bytes), DB(),
                      pick->shuffle);
            FUSENORM_UNROLL
            for (int32_t* part : pick->weights) {
              hn::Store(
                  hn::IfThenElseZero(serves, hn::TableLookupLanes(hn::Load(di, parts), spread)), di,
                  part);
              parts += kLanes;
            }
          }
          start = hn::IfThenElse(serves, none, start);
        }
      }
    }
  }

  template <class Sum>
  static void Run(const HorizontalPass& pass, const Band& band, Interval columns) {
    if (pass.plan.picks == 1) return RunWith<Sum, 1, false>(pass, band, columns);
    if (pass.plan.loads_once) return RunSeveralPicks<Sum, kLoadsAreCostly>(pass, band, columns);
    RunSeveralPicks<Sum, false>(pass, band, columns);
  }

 private:
  static constexpr int kBandRows = 2 * kBundleTaps;
  static constexpr int kAnyNumber = 0;

  // Of an output row.
  static int64_t Vectors(const HorizontalJob& job) {
    return DivideUp(job.columns.size(), kLanes) * job.channels;
  }
  // How many pixels of a bundle can have a weight.
  static int64_t BundlePixels(const HorizontalJob& job) {
    return std::min<int64_t>(job.axis.MostTaps(), kBundleTaps);
  }

  // How many neighbouring outputs can each find `taps` of their taps in one load.
  static int64_t OutputsInReach(const HorizontalJob& job, int64_t taps) {
    // Rounding can put two outputs' taps a pixel further apart than their scale says, unless the
    // scale has so few bits that nothing is rounded.
    const double scale = job.Spacing(), in_256ths = scale * 256;
    const bool is_exact = in_256ths == static_cast<double>(static_cast<int64_t>(in_256ths));
    const int64_t spare_pixels = kLoadBytes / job.pixel_bytes - taps;
    if (spare_pixels < 0) return 0;
    const double steps = static_cast<double>(spare_pixels) / (is_exact ? scale : scale + 1e-6);
    return 1 + static_cast<int64_t>(std::min(steps, 16.0));
  }

  static HWY_INLINE VI Splat(int64_t value) { return hn::Set(DI(), static_cast<int32_t>(value)); }

  static Pick* PicksOf(const HorizontalPass& pass) { return reinterpret_cast<Pick*>(pass.work); }
  static Offsets* OffsetsOf(const HorizontalPass& pass) {
    return reinterpret_cast<Offsets*>(PicksOf(pass) + Vectors(pass.job) * pass.plan.picks);
  }

  static HWY_INLINE VI LeastOfEachLoad(VI v) {
    if constexpr (kLoadLanes > 4) return hn::MinOfLanes(DI(), v);
    v = hn::Min(v, hn::Shuffle1032(v));
    return hn::Min(v, hn::Shuffle2301(v));
  }

  static HWY_INLINE void StoreOffsets(VI offset, Offsets& to) {
    alignas(64) int32_t lanes[kLanes];
    hn::Store(offset, DI(), lanes);
    FUSENORM_UNROLL
    for (int i = 0; i < kLanes / kLoadLanes; ++i) to.of_loads[i] = lanes[i * kLoadLanes];
  }

  // A tap that lies beyond its load has no weight, so it may pick any byte.
  static HWY_INLINE VB ShuffleFor(VI first_byte, int32_t pixel_bytes) {
    const VI first = first_byte & Splat(kLoadBytes - 1);
    const VI twice = first | hn::ShiftLeft<16>(first);
    if constexpr (kBundleTaps == 4) {
      return hn::BitCast(DB(), (twice | hn::ShiftLeft<8>(twice)) + Splat(0x03020100 * pixel_bytes));
    }
    // An index with its top bit set gives a zero, for the upper byte of each word.
    return hn::BitCast(DB(), twice + Splat(0x80008000 + (pixel_bytes << 16)));
  }

  static HWY_INLINE VI Picked(const uint8_t* row, const Offsets& offsets, VB shuffle) {
#if FUSENORM_HAS_BYTE_DOTS
    return hn::BitCast(DI(), PermuteBytes(hn::LoadU(DB(), row + offsets.of_loads[0]), shuffle));
#else
    const uint8_t* blocks[kBlocks];
    FUSENORM_UNROLL
    for (int i = 0; i < kBlocks; ++i) blocks[i] = row + offsets.of_loads[i];
    return hn::BitCast(DI(), hn::TableLookupBytesOr0(LoadBlocks(blocks, 0), shuffle));
#endif
  }

  // Rounds the totals of a bundle of rows, and brings each value's together in its lane.
  template <class Total>
  static HWY_INLINE VI Bundled(const Total* totals, [[maybe_unused]] bool clamps) {
#if FUSENORM_HAS_BYTE_DOTS
    constexpr uint8_t kByValue[16] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    const VB by_row =
        PackInBlocks(RoundToPixels(totals[0], totals[1]), RoundToPixels(totals[2], totals[3]));
    return hn::BitCast(DI(), hn::TableLookupBytes(by_row, hn::LoadDup128(DB(), kByValue)));
#else
    const VW words = RoundToPixelPairs(totals[0], totals[1]);
    return hn::BitCast(DI(), clamps ? Clamped(words) : words);
#endif
  }

  static HWY_INLINE Weights WeightsOf(const Pick& pick) {
    Weights weights;
    FUSENORM_UNROLL
    for (int part = 0; part < kWeightParts; ++part)
      weights.parts[part] = hn::Load(DI(), pick.weights[part]);
    return weights;
  }

  // One vector of each of kRows rows.
  template <class Sum, int kPicks, bool kLoadsOnce, int kRows>
  static HWY_INLINE void SumRows(const Pick* picks, const Offsets* offsets, int64_t count,
                                 const uint8_t* const* rows, int precision,
                                 typename Sum::Total (&totals)[kRows]) {
    if constexpr (kPicks == 1) {
      const VB shuffle = hn::Load(DB(), picks->shuffle);
      VI pixels[1][kRows];
      FUSENORM_UNROLL
      for (int row = 0; row < kRows; ++row) pixels[0][row] = Picked(rows[row], *offsets, shuffle);
      SumEach<Sum>(pixels, {WeightsOf(*picks)}, precision, totals);
    } else {
      Sum sums[kRows];
#pragma GCC unroll 4
      for (int64_t i = 0; i < (kPicks == kAnyNumber ? count : kPicks); ++i) {
        const VB shuffle = hn::Load(DB(), picks[i].shuffle);
        const Weights weights = WeightsOf(picks[i]);
        const Offsets& from = offsets[kLoadsOnce ? 0 : i];  // the compiler merges equal loads
        FUSENORM_UNROLL
        for (int row = 0; row < kRows; ++row)
          sums[row].Add(Picked(rows[row], from, shuffle), weights);
      }
      FUSENORM_UNROLL
      for (int row = 0; row < kRows; ++row) totals[row] = sums[row].total(precision);
    }
  }

  template <class Sum, bool kLoadsOnce>
  static void RunSeveralPicks(const HorizontalPass& pass, const Band& band, Interval columns) {
    if (pass.plan.picks == 2) return RunWith<Sum, 2, kLoadsOnce>(pass, band, columns);
    if (pass.plan.picks == 3) return RunWith<Sum, 3, kLoadsOnce>(pass, band, columns);
    if (pass.plan.picks == 4) return RunWith<Sum, 4, kLoadsOnce>(pass, band, columns);
    RunWith<Sum, kAnyNumber, kLoadsOnce>(pass, band, columns);
  }

  template <class Sum, int kPicks, bool kLoadsOnce>
  static HWY_NOINLINE void RunWith(const HorizontalPass& pass, const Band& band, Interval columns) {
    const LoadableRows<kLoadBytes> loadable(band, kBandRows, pass.row_bytes);
    const bool clamps = pass.job.axis.filter != Filter::kBilinear;
    const int64_t picks = kPicks == kAnyNumber ? pass.plan.picks : kPicks;
    const int64_t skipped = columns.begin / kLanes * pass.job.channels * picks;
    const Pick* pick = PicksOf(pass) + skipped;
    const Offsets* offsets = OffsetsOf(pass) + skipped;
    const int precision = pass.weights.Precision();
    const PrefetchLead lead(pass, band, kBandRows);
    const bool lie_apart =
        kBlocks == 4 && picks > pass.weights.most_bundles;  // by a cache line or so
    const int64_t values = columns.size() * pass.job.channels;
    for (int64_t i = 0; i < values; i += kLanes, pick += picks, offsets += picks) {
      for (int64_t which = 0; which < picks && (which == 0 || lie_apart); ++which) {
        const int64_t ahead = lead.From(offsets[which].of_loads[0]);
        FUSENORM_UNROLL
        for (int row = 0; row < kBandRows; ++row) Prefetch(loadable.rows[row], ahead);
      }
      typename Sum::Total totals[kBandRows];
      SumRows<Sum, kPicks, kLoadsOnce>(pick, offsets, picks, loadable.rows, precision, totals);
      FUSENORM_UNROLL
      for (int bundle = 0; bundle < kBandRows / kBundleTaps; ++bundle) {
        hn::Store(Bundled(totals + bundle * kBundleTaps, clamps), DI(), band.slots[bundle] + i);
      }
    }
  }
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_PICKING_INL_H_
