// An operation is an effect with all its numbers worked out, or several effects in one table.

#if defined(FUSENORM_KERNELS_IMAGE_COLOUR_OPERATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_COLOUR_OPERATION_INL_H_
#undef FUSENORM_KERNELS_IMAGE_COLOUR_OPERATION_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_COLOUR_OPERATION_INL_H_
#endif

#include <optional>

#include "kernels/image/colour/blend-inl.h"
#include "kernels/image/colour/grey-inl.h"
#include "kernels/image/colour/hue-inl.h"
#include "kernels/simd/byte_table-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::colour::HWY_NAMESPACE {

// Invert, posterize, solarize and solarize_add are all of this form. A value up to `last` gains
// `amount`, a larger one has the bits of `flipped` flipped, and then only the bits of `kept` stay.
struct Threshold {
  uint8_t last, amount, flipped, kept;
};

struct Operation {
  enum class Kind { kNone, kThreshold, kBlend, kTables, kSaturation, kGrey, kHue };

  Kind kind;  // kNone only splits or joins
  Threshold threshold;
  float factor;                           // for kBlend and kSaturation
  std::optional<FixedPoint> fixed_point;  // the same
  uint8_t base;                           // for kBlend
  uint8_t turn;                           // for kHue, in 256ths of the circle
  alignas(64) uint8_t tables[3][256];
};

// These map a vector of one channel's values.

class ThresholdMap {
 public:
  HWY_INLINE explicit ThresholdMap(const Threshold& threshold)
      : last_(hn::Set(DB(), threshold.last)),
        amount_(hn::Set(DB(), threshold.amount)),
        flipped_(hn::Set(DB(), threshold.flipped)),
        kept_(hn::Set(DB(), threshold.kept)) {}

  HWY_INLINE VB operator()(VB v) const {
    return hn::IfThenElse(hn::Min(v, last_) == v, hn::SaturatedAdd(v, amount_), v ^ flipped_) &
           kept_;
  }

 private:
  VB last_, amount_, flipped_, kept_;
};

template <typename Blend>
struct BlendMap {
  HWY_INLINE VB operator()(VB v) const { return blend(base, v); }

  Blend blend;
  VB base;
};

// These recolour a bundle.

struct Unchanged {
  HWY_INLINE Colours operator()(const Colours& colours) const { return colours; }
};

template <typename Map>
struct EachChannel {
  HWY_INLINE Colours operator()(const Colours& c) const {
    return {map(c.red), map(c.green), map(c.blue)};
  }

  Map map;
};

struct LookUp {
  HWY_INLINE Colours operator()(const Colours& c) const {
    return {red(c.red), green(c.green), blue(c.blue)};
  }

  ByteTable red, green, blue;
};

struct ToGrey {
  HWY_INLINE Colours operator()(const Colours& colours) const {
    const VB grey = grey_of(colours);
    return {grey, grey, grey};
  }

  GreyOf grey_of;
};

template <typename Blend>
struct Saturate {
  HWY_INLINE Colours operator()(const Colours& c) const {
    const VB grey = grey_of(c);
    return {blend(grey, c.red), blend(grey, c.green), blend(grey, c.blue)};
  }

  GreyOf grey_of;
  Blend blend;
};

// The tables must have been through ByteTable::Arrange.
HWY_NOINLINE inline void Run(const Operation& operation, Bundles bundles, Forms forms) {
  switch (operation.kind) {
    case Operation::Kind::kNone:
      return RecolourBundles(Unchanged(), bundles, forms);
    case Operation::Kind::kThreshold:
      return RecolourBundles(EachChannel<ThresholdMap>{ThresholdMap(operation.threshold)}, bundles,
                             forms);
    case Operation::Kind::kBlend: {
      const VB base = hn::Set(DB(), operation.base);
      if (operation.fixed_point) {
        return RecolourBundles(
            EachChannel<BlendMap<FixedPointBlend>>{{FixedPointBlend(*operation.fixed_point), base}},
            bundles, forms);
      }
      return RecolourBundles(
          EachChannel<BlendMap<FloatBlend>>{{FloatBlend(operation.factor), base}}, bundles, forms);
    }
    case Operation::Kind::kTables:
      return RecolourBundles(LookUp{ByteTable(operation.tables[0]), ByteTable(operation.tables[1]),
                                    ByteTable(operation.tables[2])},
                             bundles, forms);
    case Operation::Kind::kSaturation:
      if (operation.fixed_point) {
        return RecolourBundles(
            Saturate<FixedPointBlend>{GreyOf(), FixedPointBlend(*operation.fixed_point)}, bundles,
            forms);
      }
      return RecolourBundles(Saturate<FloatBlend>{GreyOf(), FloatBlend(operation.factor)}, bundles,
                             forms);
    case Operation::Kind::kGrey:
      return RecolourBundles(ToGrey{GreyOf()}, bundles, forms);
    case Operation::Kind::kHue:
      RecolourBundles(ToHsv(), bundles, {forms.splits, false});
      return RecolourBundles(FromHsv(operation.turn), bundles, {false, forms.joins});
  }
}

// Makes the tables give what `map` makes of their entries.
template <typename Map>
HWY_INLINE void Compose(const Map& map, Operation& lookup) {
  for (auto& table : lookup.tables) {
    for (uint8_t* at = table; at != table + 256; at += FUSENORM_VECTOR_BYTES) {
      hn::Store(map(hn::Load(DB(), at)), DB(), at);
    }
  }
}

}  // namespace fusenorm::internal::image::colour::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_COLOUR_OPERATION_INL_H_
