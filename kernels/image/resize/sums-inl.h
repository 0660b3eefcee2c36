// Exact sums of pixels times 22-bit weights, a bundle of taps at a time.
//
// There is a form for byte dot products and one for 16-bit multiplies. Both have:
// - kBundleTaps and kWeightParts, as weight_table.h describes them;
// - LongSum, which adds up any number of bundles, and SumEach(), for a number known at compile
// time;
// - RoundToPixels(), which turns two Totals into words, packed in blocks and not yet clamped.
//
// PyTorch's weights fit in one 16-bit part. So the second form also has ShortSum, which takes half
// the multiplies.
//
// Arm's dot products are not used: they multiply signed by signed bytes, and Highway 1.0.3 has no
// target for them.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_SUMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_SUMS_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_SUMS_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_SUMS_INL_H_
#endif

#include <cstdint>
#include <type_traits>

#include "kernels/image/resize/resize.h"
#include "kernels/simd/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

inline constexpr int kBundleTaps = FUSENORM_HAS_BYTE_DOTS ? 4 : 2;
inline constexpr int kWeightParts = FUSENORM_HAS_BYTE_DOTS ? 3 : 2;
// Of each tap in a bundle, and so of each part of a weight. The parts are signed.
inline constexpr int kTapBits = 32 / kBundleTaps;
inline constexpr WeightFormat kWeightFormat = {kBundleTaps, kWeightParts, 2 + kBlocks / 2};

// For one bundle, the lowest part first.
struct Weights {
  VI parts[kWeightParts];
};

// One output's entry in a WeightTable.
class Entry {
 public:
  HWY_INLINE Entry(const WeightTable& table, int64_t index)
      : fields_(table.words + (index >> kWeightFormat.group_bits) * table.group_words +
                (index & (kLanes - 1))) {}

  // That of another output of the same group.
  HWY_INLINE Entry Later(int64_t outputs) const {
    Entry later = *this;
    later.fields_ += outputs;
    return later;
  }

  HWY_INLINE int64_t first() const { return fields_[WeightTable::kFirstField * kLanes]; }
  HWY_INLINE int64_t count() const { return fields_[WeightTable::kCountField * kLanes]; }

  // The same in every lane.
  HWY_INLINE Weights WeightsOf(int64_t bundle) const {
    const int32_t* parts = fields_ + (WeightTable::kWeightFields + bundle * kWeightParts) * kLanes;
    Weights weights;
    FUSENORM_UNROLL
    for (int part = 0; part < kWeightParts; ++part) {
      weights.parts[part] = hn::Set(DI(), parts[part * kLanes]);
    }
    return weights;
  }

 private:
  const int32_t* fields_;
};

// The lowest 16 bits of a sum never affect the rounded pixel once their carry is taken, so both
// forms drop them, and keep this many below the point.
inline constexpr int kFractionBits = kWeightBits - 16;

#if FUSENORM_HAS_BYTE_DOTS

class LongSum {
 public:
  // With half a grey level added.
  using Total = VI;

  HWY_INLINE LongSum()
      : parts_{hn::Set(DI(), 1 << (kWeightBits - 1)), hn::Zero(DI()), hn::Zero(DI())} {}

  HWY_INLINE void Add(VI pixels, const Weights& weights) {
    FUSENORM_UNROLL
    for (int i = 0; i < kWeightParts; ++i)
      parts_[i] = AddByteDots(parts_[i], pixels, weights.parts[i]);
  }

  HWY_INLINE Total total(int /*precision*/) const {
    return hn::ShiftRight<8>(hn::ShiftRight<8>(parts_[0]) + parts_[1]) + parts_[2];
  }

 private:
  VI parts_[kWeightParts];
};

// With all the pixels at hand, each part's sum starts from the carry of the one below. That makes a
// long chain, so the sums take turns: the CPU cannot look far enough ahead to overlap them itself.
template <class Sum, int kBundles, int kCount>
HWY_INLINE void SumEach(const VI (&pixels)[kBundles][kCount], const Weights (&weights)[kBundles],
                        int /*precision*/, VI (&totals)[kCount]) {
  FUSENORM_UNROLL
  for (int part = 0; part < kWeightParts; ++part) {
    FUSENORM_UNROLL
    for (VI& total : totals) {
      total = part == 0 ? hn::Set(DI(), 1 << (kWeightBits - 1)) : hn::ShiftRight<8>(total);
    }
    FUSENORM_UNROLL
    for (int bundle = 0; bundle < kBundles; ++bundle) {
      FUSENORM_UNROLL
      for (int i = 0; i < kCount; ++i) {
        totals[i] = AddByteDots(totals[i], pixels[bundle][i], weights[bundle].parts[part]);
      }
    }
  }
}

HWY_INLINE VW RoundToPixels(VI first, VI second) {
  return hn::ShiftRight<kFractionBits>(PackInBlocks(first, second));
}

// Two signed bytes cannot hold every 16-bit weight.
using ShortSum = LongSum;

#else

// The sum for one part of the weights.
class PartSum {
 public:
  HWY_INLINE PartSum() : sum_(hn::Zero(DI())), other_(hn::Zero(DI())) {}

  HWY_INLINE void Add(VI pixels, VI part) {
    sum_ = hn::ReorderWidenMulAccumulate(DI(), hn::BitCast(DW(), pixels), hn::BitCast(DW(), part),
                                         sum_, other_);
  }
  HWY_INLINE VI total() const { return hn::RearrangeToOddPlusEven(sum_, other_); }

 private:
  VI sum_;
  VI other_;  // NEON keeps half of the sum here
};

class LongSum {
 public:
  struct Total {
    VI low;
    VI high;
  };

  // The compiler's own constructor would not be for this target.
  HWY_INLINE LongSum() : low_(), high_() {}

  HWY_INLINE void Add(VI pixels, const Weights& weights) {
    low_.Add(pixels, weights.parts[0]);
    high_.Add(pixels, weights.parts[1]);
  }
  HWY_INLINE Total total(int /*precision*/) const { return {low_.total(), high_.total()}; }

 private:
  PartSum low_, high_;
};

class ShortSum {
 public:
  // With kFractionBits below the point.
  using Total = VI;

  HWY_INLINE ShortSum() : sum_() {}

  HWY_INLINE void Add(VI pixels, const Weights& weights) { sum_.Add(pixels, weights.parts[0]); }
  HWY_INLINE Total total(int precision) const {
    return hn::ShiftRightSame(sum_.total(), precision - kFractionBits);
  }

 private:
  PartSum sum_;
};

template <class Sum, int kBundles, int kCount>
HWY_INLINE void SumEach(const VI (&pixels)[kBundles][kCount], const Weights (&weights)[kBundles],
                        int precision, typename Sum::Total (&totals)[kCount]) {
  FUSENORM_UNROLL
  for (int i = 0; i < kCount; ++i) {
    Sum sum;
    FUSENORM_UNROLL
    for (int bundle = 0; bundle < kBundles; ++bundle) sum.Add(pixels[bundle][i], weights[bundle]);
    totals[i] = sum.total(precision);
  }
}

HWY_INLINE VW Rounded(VW sums) {
  return hn::MulFixedPoint15(sums, hn::Set(DW(), 1 << (15 - kFractionBits)));
}

HWY_INLINE VW RoundToPixels(const LongSum::Total& first, const LongSum::Total& second) {
  return Rounded(PackInBlocks(first.high, second.high) +
                 PackUpperHalvesInBlocks(first.low, second.low));
}

HWY_INLINE VW RoundToPixels(VI first, VI second) { return Rounded(PackInBlocks(first, second)); }

// The same, but each lane keeps its own two pixels.
HWY_INLINE VW RoundToPixelPairs(const LongSum::Total& first, const LongSum::Total& second) {
  return Rounded(EvenAndOddWords(first.high, hn::ShiftLeft<16>(second.high)) +
                 EvenAndOddWords(hn::ShiftRight<16>(first.low), second.low));
}

HWY_INLINE VW RoundToPixelPairs(VI first, VI second) {
  return Rounded(EvenAndOddWords(first, hn::ShiftLeft<16>(second)));
}

HWY_INLINE VW Clamped(VW pixels) { return hn::Clamp(pixels, hn::Zero(DW()), hn::Set(DW(), 255)); }

#endif  // FUSENORM_HAS_BYTE_DOTS

// If not, its weights are scaled up to kWeightBits, whatever they were rounded to.
HWY_INLINE bool TakesShortSums(const Axis& axis) {
  return !std::is_same_v<ShortSum, LongSum> && axis.weighting == Weighting::kPyTorch;
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_SUMS_INL_H_
