// A resize filter's weights, in the form that both passes multiply by.
//
// The multiplier takes two neighbouring pixels and two 16-bit weights at once, so taps come in
// pairs. Splitting each 22-bit weight into high * 2^16 + low keeps the sums exact.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHTS_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHTS_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHTS_INL_H_
#endif

#include "kernels/elements.h"
#include "kernels/image/resize/resize.h"
#include "kernels/image/resize/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

struct PairWeights {
  VW high;
  VW low;
};

// One output pixel's entry in a WeightTable.
class Taps {
 public:
  // Entries are computed a vector of doubles at a time, and stored as they come.
  static constexpr int kGroup = kLanes / 2;

  explicit Taps(const int32_t* entry) : entry_(entry) {}

  // The odd output after an even one.
  Taps Next() const { return Taps(entry_ + 1); }

  int64_t first_pair() const { return entry_[0]; }
  int64_t pairs() const { return entry_[kGroup]; }
  int64_t end_pair() const { return first_pair() + pairs(); }
  HWY_INLINE PairWeights Weights(int64_t pair) const {
    return {Broadcast(2 * pair + 2), Broadcast(2 * pair + 3)};
  }

 private:
  HWY_INLINE VW Broadcast(int64_t field) const {
    return hn::BitCast(DW(), hn::Set(DI(), entry_[field * kGroup]));
  }

  const int32_t* entry_;
};

// The taps of some outputs of an axis. Pair 0 starts at the first source pixel that they use. If
// `skips`, the outputs share no pixels, and each has pairs of its own from its own first pixel on.
class WeightTable {
 public:
  WeightTable(const Axis& axis, Interval outputs, bool skips)
      : axis_(axis),
        outputs_(outputs),
        skips_(skips),
        group_words_((2 + 2 * MostPairs()) * Taps::kGroup) {}

  int64_t MostPairs() const { return axis_.MostTaps() / 2 + 1; }
  int64_t Bytes() const { return RoundUp(Groups() * group_words_ * 4, 64); }

  // `index` counts from the first output. The last entry is repeated up to a multiple of kLanes.
  Taps operator[](int64_t index) const {
    const auto at = static_cast<uint64_t>(index);
    return Taps(words_ + static_cast<int64_t>(at / Taps::kGroup) * group_words_ +
                at % Taps::kGroup);
  }

  void Fill(Filter filter, uint8_t* memory) {
    words_ = reinterpret_cast<int32_t*>(memory);
    filter == Filter::kBicubic ? FillWith<true>() : FillWith<false>();
  }

 private:
  using DH = hn::Rebind<int32_t, DD>;
  using VH = hn::Vec<DH>;

  int64_t Groups() const { return RoundUp(outputs_.size(), kLanes) / Taps::kGroup; }

  static HWY_INLINE VD All(double value) { return hn::Set(DD(), value); }
  static HWY_INLINE VD Whole(int64_t value) { return All(static_cast<double>(value)); }

  // The operations and their order are the reference's, so the weights round the same way.
  template <bool kCubic>
  struct Window {
    HWY_INLINE VD At(VD tap) const {
      const VD x = hn::Abs((tap - centre + All(0.5)) * inverse_stretch);
      VD value = hn::Max(All(1) - x, All(0));
      if constexpr (kCubic) {
        const VD inner = (All(1.5) * x - All(2.5)) * x * x + All(1);
        const VD outer = (((x - All(5)) * x + All(8)) * x - All(4)) * All(-0.5);
        value = hn::IfThenElse(x < All(1), inner, hn::IfThenElseZero(x < All(2), outer));
      }
      return hn::IfThenElseZero(hn::And(tap >= begin, tap < end), value);
    }

    HWY_INLINE VH Weight(VD tap, VD sum) const {
      const VD scaled = At(tap) / sum * All(1 << kWeightBits);
      return hn::DemoteTo(DH(), scaled + hn::CopySignToAbs(All(0.5), scaled));
    }

    VD centre, inverse_stretch, begin, end;
  };

  static HWY_INLINE VH Pair(VH first, VH second) {
    return hn::OrAnd(hn::ShiftLeft<16>(second), first, hn::Set(DH(), 0xFFFF));
  }

  template <bool kCubic>
  void FillWith() const {
    const DD dd;
    const DH dh;
    const VD origin = Whole(axis_.Taps(outputs_.begin).begin), half = All(0.5), one = All(1);
    const VD support = All(axis_.support), inverse_stretch = All(1 / axis_.stretch);
    const VH half_high = hn::Set(dh, 0x8000);  // the low part is signed
    for (int64_t group = 0; group < Groups(); ++group) {
      const VD index =
          hn::Min(hn::Iota(dd, 0) + Whole(group * Taps::kGroup), Whole(outputs_.size() - 1));
      const VD centre = (index + Whole(outputs_.begin) + half) * All(axis_.scale);
      const Window<kCubic> window = {
          centre, inverse_stretch, hn::Max(hn::Trunc(centre - support + half), All(0)),
          hn::Min(hn::Trunc(centre + support + half), Whole(axis_.length))};

      const VD first_pair = skips_ ? index * support : hn::Trunc((window.begin - origin) * half);
      const VD first_tap = skips_ ? window.begin : origin + first_pair + first_pair;
      const VD pairs = hn::Trunc((window.end - first_tap + one) * half);
      int32_t* to = words_ + group * group_words_;
      hn::StoreU(hn::DemoteTo(dh, first_pair), dh, to);
      hn::StoreU(hn::DemoteTo(dh, skips_ ? hn::Min(pairs, support) : pairs), dh, to + Taps::kGroup);

      const auto most_pairs = static_cast<int64_t>(hn::GetLane(hn::MaxOfLanes(dd, pairs)));
      VD sum = All(0), tap = first_tap;
      for (int64_t pair = 0; pair < most_pairs; ++pair, tap += All(2)) {
        sum = sum + window.At(tap) + window.At(tap + one);
      }
      tap = first_tap;
      for (int64_t pair = 0; pair < most_pairs; ++pair, tap += All(2)) {
        const VH first = window.Weight(tap, sum), second = window.Weight(tap + one, sum);
        to += 2 * Taps::kGroup;
        hn::StoreU(
            Pair(hn::ShiftRight<16>(first + half_high), hn::ShiftRight<16>(second + half_high)), dh,
            to);
        hn::StoreU(Pair(first, second), dh, to + Taps::kGroup);
      }
    }
  }

  Axis axis_;
  Interval outputs_;
  bool skips_;
  int64_t group_words_;
  int32_t* words_ = nullptr;
};

// A vector of weighted sums, by the weights' high parts and by their low parts.
struct Total {
  VI high;
  VI low;
};

// Weighted sums of kCount vectors of pixel pairs.
template <int kCount>
class WeightedSums {
 public:
  HWY_INLINE WeightedSums(const PairWeights& weights, const int16_t* first_pairs) {
    FUSENORM_UNROLL
    for (int i = 0; i < kCount; ++i) {
      high_[i][0] = high_[i][1] = low_[i][0] = low_[i][1] = hn::Zero(DI());
    }
    Add(weights, first_pairs);
  }

  HWY_INLINE void Add(const PairWeights& weights, const int16_t* pixel_pairs) {
    FUSENORM_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const VW pixels = hn::Load(DW(), pixel_pairs + 2 * kLanes * i);
      high_[i][0] =
          hn::ReorderWidenMulAccumulate(DI(), pixels, weights.high, high_[i][0], high_[i][1]);
      low_[i][0] = hn::ReorderWidenMulAccumulate(DI(), pixels, weights.low, low_[i][0], low_[i][1]);
    }
  }

  HWY_INLINE Total operator[](int i) const {
    return {hn::RearrangeToOddPlusEven(high_[i][0], high_[i][1]),
            hn::RearrangeToOddPlusEven(low_[i][0], low_[i][1])};
  }

 private:
  VI high_[kCount][2];
  VI low_[kCount][2];
};

// Two vectors of totals as pixels, not yet clamped, in the order of PackUpperHalves.
HWY_INLINE VW RoundToPixels(const Total& first, const Total& second) {
  const VW upper = PackSmall(first.high, second.high) + PackUpperHalves(first.low, second.low);
  return hn::MulFixedPoint15(upper, hn::Set(DW(), 1 << (15 + 16 - kWeightBits)));
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHTS_INL_H_
