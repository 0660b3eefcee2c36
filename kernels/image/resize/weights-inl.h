// Fills a WeightTable, with an output in each lane. The floating-point operations and their order
// are the reference's, so the weights round the same way.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHTS_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHTS_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHTS_INL_H_
#endif

#include <algorithm>

#include "kernels/image/resize/sums-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

HWY_INLINE VD All(double value) { return hn::Set(DD(), value); }
HWY_INLINE VD Whole(int64_t value) { return All(static_cast<double>(value)); }

// For x from 0 up to the filter's radius. kSharp is Axis::is_sharp_cubic.
template <Filter kFilter, bool kSharp>
HWY_INLINE VD FilterAt(VD x) {
  if constexpr (kSharp) {
    return hn::IfThenElse(x < All(1), (All(1.25) * x - All(2.25)) * x * x + All(1),
                          ((All(-0.75) * x + All(3.75)) * x - All(6)) * x + All(3));
  } else if constexpr (kFilter == Filter::kBilinear) {
    return All(1) - x;
  } else if constexpr (kFilter == Filter::kBicubic) {
    return hn::IfThenElse(x < All(1), (All(1.5) * x - All(2.5)) * x * x + All(1),
                          (((x - All(5)) * x + All(8)) * x - All(4)) * All(-0.5));
  } else {
    static_assert(kFilter == Filter::kLanczos);
    const VD angle = hn::Min(x, All(3) - x) * All(kPi / 3);
    VD series = All(0);
    for (const double term : kLanczosSineSeries) series = series * (angle * angle) + All(term);
    const VD third = angle * series, square = third * third;
    const VD value = (All(3) - All(4) * square) * square / (x * x * All(kPi * kPi / 3));
    return hn::IfThenElse(x == All(0), All(1), value);
  }
}

// The taps of as many outputs as a vector has doubles, which is half a group.
template <Filter kFilter, bool kSharp>
class HalfGroup {
  using DH = hn::Rebind<int32_t, DD>;

 public:
  HWY_INLINE HalfGroup(const Axis& axis, Interval outputs, int64_t first) {
    const VD index = hn::Min(hn::Iota(DD(), 0) + Whole(first), Whole(outputs.size() - 1));
    centre_ = (index + Whole(outputs.begin) + All(0.5)) * All(axis.scale);
    inverse_stretch_ = All(1 / axis.stretch);
    begin_ = hn::Max(hn::Trunc(centre_ - All(axis.support) + All(0.5)), All(0));
    end_ = hn::Min(hn::Trunc(centre_ + All(axis.support) + All(0.5)), Whole(axis.length));
    last_pixel_ = Whole(axis.length - 1);
    sum_ = greatest_ = All(0);
    for (int64_t tap = 0, most = axis.MostTaps(); tap <= most; ++tap) {
      const VD value = Unscaled(tap);
      if (tap < kKeptTaps) kept_[tap] = value;
      sum_ += value;
      greatest_ = hn::Max(greatest_, value);
    }
    if constexpr (kSharp) sum_ = All(1);
  }

  HWY_INLINE hn::Vec<DH> begin() const { return hn::DemoteTo(DH(), begin_); }
  HWY_INLINE hn::Vec<DH> end() const { return hn::DemoteTo(DH(), end_); }

  HWY_INLINE VD Greatest() const { return greatest_ / sum_; }

  // `tap` counts from each output's first, and is below Axis::MostTaps(). `one` is a weight of 1.
  HWY_INLINE hn::Vec<DH> Weight(int64_t tap, VD one) const {
    VD weight = tap < kKeptTaps ? kept_[tap] : Unscaled(tap);
    if constexpr (kSharp) {
      const VD pixel = begin_ + Whole(tap);
      const auto beyond = [&](VD end, double direction) HWY_ATTR {
        return hn::IfThenElseZero(hn::And(pixel == end, pixel < end_),
                                  At(end + All(direction)) + At(end + All(2 * direction)));
      };
      weight = beyond(All(0), -1) + weight + beyond(last_pixel_, 1);
    }
    const VD scaled = weight / sum_ * one;
    return hn::DemoteTo(DH(), scaled + hn::CopySignToAbs(All(0.5), scaled));
  }

 private:
  static constexpr int64_t kKeptTaps = 32;

  HWY_INLINE VD At(VD pixel) const {
    const VD x = hn::Abs((pixel - centre_ + All(0.5)) * inverse_stretch_);
    return hn::IfThenElseZero(x < All(RadiusOf(kFilter)), FilterAt<kFilter, kSharp>(x));
  }

  HWY_INLINE VD Unscaled(int64_t tap) const {
    const VD pixel = begin_ + Whole(tap);
    return hn::IfThenElseZero(pixel < end_, At(pixel));
  }

  VD centre_, inverse_stretch_, begin_, end_, last_pixel_, sum_, greatest_;
  VD kept_[kKeptTaps];
};

// How many bits below the point the axis's weights are rounded to.
template <Filter kFilter, bool kSharp>
int PrecisionOf(const Axis& axis) {
  if (axis.weighting == Weighting::kPillow) return kWeightBits;
  if (axis.scale <= 1) return kPyTorchEnlargingBits;
  VD greatest = All(0);
  for (int64_t first = 0; first < axis.resized_length; first += kLanes / 2) {
    greatest = hn::Max(
        greatest, HalfGroup<kFilter, kSharp>(axis, {0, axis.resized_length}, first).Greatest());
  }
  return PyTorchWeightBits(hn::GetLane(hn::MaxOfLanes(DD(), greatest)));
}

// Cuts the weights of a bundle's taps into signed parts, and puts each part's taps side by side.
HWY_INLINE void AddToBundle(VI weight, int place, VU (&parts)[kWeightParts]) {
  // Adding half of each lower part's range, and flipping that bit back, carries into the next part
  // exactly where a part reads as negative.
  const VI halves = hn::Set(DI(), kWeightParts == 3 ? 0x8080 : 0x8000);
  const VU digits = hn::BitCast(DU(), (weight + halves) ^ halves);
  FUSENORM_UNROLL
  for (int part = 0; part < kWeightParts; ++part) {
    const VU digit =
        hn::ShiftRightSame(digits, part * kTapBits) & hn::Set(DU(), (1U << kTapBits) - 1);
    parts[part] |= hn::ShiftLeftSame(digit, place * kTapBits);
  }
}

template <Filter kFilter, bool kSharp = false>
void FillWeightsOf(const WeightTable& given) {
  constexpr int kBundleBits = kBundleTaps / 2;
  const WeightTable table = given;
  const DI di;
  const int64_t most_taps = table.axis.MostTaps();
  const VI most = hn::Set(di, static_cast<int32_t>(most_taps));
  const VI origin = hn::Set(di, static_cast<int32_t>(table.axis.Taps(table.outputs.begin).begin));
  const VI last_output = hn::Set(di, static_cast<int32_t>(table.outputs.size() - 1));
  const int bits = PrecisionOf<kFilter, kSharp>(table.axis);
  const VD one = Whole(1 << bits);
  table.Precision() = TakesShortSums(table.axis) ? bits : kWeightBits;
  const int added_bits = table.Precision() - bits;
  for (int64_t group = 0; group < table.Groups(); ++group) {
    const HalfGroup<kFilter, kSharp> lower(table.axis, table.outputs, group * kLanes),
        upper(table.axis, table.outputs, group * kLanes + kLanes / 2);
    const VI begin = hn::Combine(di, upper.begin(), lower.begin());
    const VI taps = hn::Min(hn::Combine(di, upper.end(), lower.end()) - begin, most);

    // An output's first tap may have others before it in its bundle, which get no weight.
    VI first = begin - origin, others = hn::Zero(di);
    if (table.skips) {
      first = hn::Min(hn::Iota(di, 0) + hn::Set(di, static_cast<int32_t>(group * kLanes)),
                      last_output) *
              most;
    }
    if (table.bundling != Bundling::kOwn) {
      others = first & hn::Set(di, kBundleTaps - 1);
      first = hn::ShiftRight<kBundleBits>(first);
    }
    int32_t* to = table.words + group * table.group_words;
    hn::Store(first, di, to + WeightTable::kFirstField * kLanes);
    hn::Store(hn::ShiftRight<kBundleBits>(others + taps + hn::Set(di, kBundleTaps - 1)), di,
              to + WeightTable::kCountField * kLanes);
    to += WeightTable::kWeightFields * kLanes;

    const VU shift = hn::BitCast(DU(), hn::ShiftLeft<5 - kBundleBits>(others));
    VU pushed_out[kWeightParts];
    // Braces would not do: they leave Highway 1.0.3's NEON vectors undefined.
    for (VU& part : pushed_out) part = hn::Zero(DU());
    for (int64_t bundle = 0; bundle < table.most_bundles; ++bundle) {
      VU parts[kWeightParts];
      for (VU& part : parts) part = hn::Zero(DU());
      FUSENORM_UNROLL
      for (int place = 0; place < kBundleTaps; ++place) {
        const int64_t tap = bundle * kBundleTaps + place;
        if (tap >= most_taps) break;
        const VI weight = hn::Combine(di, upper.Weight(tap, one), lower.Weight(tap, one));
        AddToBundle(hn::ShiftLeftSame(weight, added_bits), place, parts);
      }
      FUSENORM_UNROLL
      for (int part = 0; part < kWeightParts; ++part, to += kLanes) {
        hn::Store(hn::BitCast(di, (parts[part] << shift) | pushed_out[part]), di, to);
        pushed_out[part] = hn::ShiftRight<1>(parts[part]) >> (hn::Set(DU(), 31) - shift);
      }
    }
  }
}

inline void FillWeights(const WeightTable& table) {
  switch (table.axis.filter) {
    case Filter::kBilinear:
      return FillWeightsOf<Filter::kBilinear>(table);
    case Filter::kBicubic:
      return table.axis.is_sharp_cubic ? FillWeightsOf<Filter::kBicubic, true>(table)
                                       : FillWeightsOf<Filter::kBicubic>(table);
    case Filter::kLanczos:
      return FillWeightsOf<Filter::kLanczos>(table);
    case Filter::kNearest:  // It has kernels of its own, in nearest.h.
      return;
  }
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHTS_INL_H_
