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

// For x from 0 up to the filter's radius.
template <Filter kFilter>
HWY_INLINE VD FilterAt(VD x) {
  if constexpr (kFilter == Filter::kBilinear) {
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
template <Filter kFilter>
class HalfGroup {
  using DH = hn::Rebind<int32_t, DD>;

 public:
  HWY_INLINE HalfGroup(const WeightTable& table, int64_t first) {
    const Axis& axis = table.axis;
    const VD index = hn::Min(hn::Iota(DD(), 0) + Whole(first), Whole(table.outputs.size() - 1));
    centre_ = (index + Whole(table.outputs.begin) + All(0.5)) * All(axis.scale);
    inverse_stretch_ = All(1 / axis.stretch);
    begin_ = hn::Max(hn::Trunc(centre_ - All(axis.support) + All(0.5)), All(0));
    end_ = hn::Min(hn::Trunc(centre_ + All(axis.support) + All(0.5)), Whole(axis.length));
    sum_ = All(0);
    for (int64_t tap = 0, most = axis.MostTaps(); tap <= most; ++tap) {
      const VD value = Unscaled(tap);
      if (tap < kKeptTaps) kept_[tap] = value;
      sum_ += value;
    }
  }

  HWY_INLINE hn::Vec<DH> begin() const { return hn::DemoteTo(DH(), begin_); }
  HWY_INLINE hn::Vec<DH> end() const { return hn::DemoteTo(DH(), end_); }

  // `tap` counts from each output's first, and is below Axis::MostTaps().
  HWY_INLINE hn::Vec<DH> Weight(int64_t tap) const {
    const VD scaled = (tap < kKeptTaps ? kept_[tap] : Unscaled(tap)) / sum_ * All(1 << kWeightBits);
    return hn::DemoteTo(DH(), scaled + hn::CopySignToAbs(All(0.5), scaled));
  }

 private:
  static constexpr int64_t kKeptTaps = 32;

  HWY_INLINE VD Unscaled(int64_t tap) const {
    const VD pixel = begin_ + Whole(tap);
    const VD x = hn::Abs((pixel - centre_ + All(0.5)) * inverse_stretch_);
    return hn::IfThenElseZero(hn::And(pixel < end_, x < All(RadiusOf(kFilter))),
                              FilterAt<kFilter>(x));
  }

  VD centre_, inverse_stretch_, begin_, end_, sum_;
  VD kept_[kKeptTaps];
};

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

template <Filter kFilter>
void FillWeightsOf(const WeightTable& given) {
  constexpr int kBundleBits = kBundleTaps / 2;
  const WeightTable table = given;
  const DI di;
  const int64_t most_taps = table.axis.MostTaps();
  const VI most = hn::Set(di, static_cast<int32_t>(most_taps));
  const VI origin = hn::Set(di, static_cast<int32_t>(table.axis.Taps(table.outputs.begin).begin));
  const VI last_output = hn::Set(di, static_cast<int32_t>(table.outputs.size() - 1));
  for (int64_t group = 0; group < table.Groups(); ++group) {
    const HalfGroup<kFilter> lower(table, group * kLanes),
        upper(table, group * kLanes + kLanes / 2);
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
        AddToBundle(hn::Combine(di, upper.Weight(tap), lower.Weight(tap)), place, parts);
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
      return FillWeightsOf<Filter::kBicubic>(table);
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
