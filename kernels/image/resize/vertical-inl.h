// The vertical pass. All of an output row has the same weights, so it is a sum of whole slots.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_VERTICAL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_VERTICAL_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_VERTICAL_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_VERTICAL_INL_H_
#endif

#include "kernels/image/resize/sums-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

template <class Total>
HWY_INLINE void StorePixels(const Total (&totals)[4], uint8_t* to) {
  const VB packed =
      PackInBlocks(RoundToPixels(totals[0], totals[1]), RoundToPixels(totals[2], totals[3]));
  hn::StoreU(InOrderAfterPacking(packed), DB(), to);
}

// The taps of `last` that have a weight, and the others of `first`.
HWY_INLINE VI Blended(VI first, VI last, [[maybe_unused]] VI last_weights) {
  if constexpr (kBundleTaps == 2) return hn::BitCast(DI(), EvenAndOddWords(last, first));
  const auto has_no_weight = hn::BitCast(DB(), last_weights) == hn::Zero(DB());
  return hn::BitCast(
      DI(), hn::IfThenElse(has_no_weight, hn::BitCast(DB(), first), hn::BitCast(DB(), last)));
}

// Most rows have few bundles, and knowing how many keeps their weights in registers.
//
// If kWraps, the row's taps reach into one more slot, but only into places that they leave unused
// in the first. Blending those two slots is cheaper than multiplying both.
template <class Sum, int kBundles, bool kWraps>
HWY_INLINE void SumFewSlots(Entry entry, int precision, const Ring& ring, int64_t values,
                            uint8_t* HWY_RESTRICT to) {
  const int32_t* slots[kBundles + 1];
  Weights weights[kBundles];
  FUSENORM_UNROLL
  for (int bundle = 0; bundle < kBundles; ++bundle) {
    slots[bundle] = ring.Slot(entry.first() + bundle);
    weights[bundle] = entry.WeightsOf(bundle);
  }
  VI last_weights = hn::Zero(DI());
  if constexpr (kWraps) {
    slots[kBundles] = ring.Slot(entry.first() + kBundles);
    const Weights last = entry.WeightsOf(kBundles);
    FUSENORM_UNROLL
    for (int part = 0; part < kWeightParts; ++part) {
      weights[0].parts[part] |= last.parts[part];
      last_weights |= last.parts[part];
    }
  }
  for (int64_t i = 0; i < values; i += 4 * kLanes) {
    VI pixels[kBundles][4];
    FUSENORM_UNROLL
    for (int v = 0; v < 4; ++v) {
      FUSENORM_UNROLL
      for (int bundle = 0; bundle < kBundles; ++bundle)
        pixels[bundle][v] = hn::Load(DI(), slots[bundle] + i + v * kLanes);
      if constexpr (kWraps)
        pixels[0][v] =
            Blended(pixels[0][v], hn::Load(DI(), slots[kBundles] + i + v * kLanes), last_weights);
    }
    typename Sum::Total totals[4];
    SumEach<Sum>(pixels, weights, precision, totals);
    StorePixels(totals, to + i);
  }
}

template <class Sum>
HWY_INLINE void SumManySlots(Entry entry, int precision, const Ring& ring, int64_t values,
                             uint8_t* HWY_RESTRICT to) {
  const int64_t bundles = entry.count(), ring_lanes = ring.slots * ring.slot_lanes;
  const int64_t first_slot = ring.Slot(entry.first()) - ring.lanes;
  for (int64_t i = 0; i < values; i += 4 * kLanes) {
    Sum sums[4];
    for (int64_t bundle = 0, slot = first_slot; bundle < bundles; ++bundle) {
      const Weights weights = entry.WeightsOf(bundle);
      FUSENORM_UNROLL
      for (int v = 0; v < 4; ++v)
        sums[v].Add(hn::Load(DI(), ring.lanes + i + slot + v * kLanes), weights);
      slot += ring.slot_lanes;
      if (slot == ring_lanes) slot = 0;
    }
    StorePixels<typename Sum::Total>({sums[0].total(precision), sums[1].total(precision),
                                      sums[2].total(precision), sums[3].total(precision)},
                                     to + i);
  }
}

template <class Sum>
void FilterVerticallyWith(const WeightTable& weights, Interval rows, const Ring& given,
                          int64_t values, uint8_t* to, int64_t stride) {
  const Ring ring = given;
  const int precision = weights.Precision();
  const int64_t unaligned_bundles = DivideUp(weights.axis.MostTaps(), kBundleTaps);
  for (int64_t row = rows.begin; row < rows.end; ++row, to += stride) {
    const Entry entry(weights, row);
    const int64_t count = entry.count();
    const bool wraps = count > unaligned_bundles;
    if (count == 1) {
      SumFewSlots<Sum, 1, false>(entry, precision, ring, values, to);
    } else if (count == 2) {
      wraps ? SumFewSlots<Sum, 1, true>(entry, precision, ring, values, to)
            : SumFewSlots<Sum, 2, false>(entry, precision, ring, values, to);
    } else if (count == 3) {
      wraps ? SumFewSlots<Sum, 2, true>(entry, precision, ring, values, to)
            : SumFewSlots<Sum, 3, false>(entry, precision, ring, values, to);
    } else if (count == 4) {
      SumFewSlots<Sum, 4, false>(entry, precision, ring, values, to);
    } else {
      SumManySlots<Sum>(entry, precision, ring, values, to);
    }
  }
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_VERTICAL_INL_H_
