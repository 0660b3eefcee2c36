// Upsamples chroma and converts to RGB, in one pass. The even pixels and the odd ones have a vector
// of words each, so that a lane of subsampled chroma lies beside both of its pixels.

#if defined(FUSENORM_KERNELS_JPEG_RGB_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_JPEG_RGB_INL_H_
#undef FUSENORM_KERNELS_JPEG_RGB_INL_H_
#else
#define FUSENORM_KERNELS_JPEG_RGB_INL_H_
#endif

#include "kernels/jpeg/pixels.h"
#include "kernels/simd/bytes-inl.h"
#include "kernels/simd/word_pairs-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::jpeg::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

struct EvenAndOdd {
  VW even, odd;
};

// Each 16 bytes of a colour have 8 even pixels and then the odd ones.
constexpr uint8_t PlaceOfPixel(int pixel) {
  return static_cast<uint8_t>(pixel % 2 * 8 + pixel / 2);
}

// For each third of 16 pixels in RGB, and each colour: where each byte is from, or 0x80 for
// nowhere.
struct alignas(FUSENORM_VECTOR_BYTES) Picks {
  uint8_t bytes[3][3][FUSENORM_VECTOR_BYTES];
  uint8_t in_turn[FUSENORM_VECTOR_BYTES];
};

constexpr Picks MakePicks() {
  Picks picks = {};
  for (int i = 0; i < FUSENORM_VECTOR_BYTES; ++i) {
    picks.in_turn[i] = PlaceOfPixel(i % 16);
    for (int third = 0; third < 3; ++third) {
      const int byte = 16 * third + i % 16;
      for (int c = 0; c < 3; ++c)
        picks.bytes[third][c][i] = byte % 3 == c ? PlaceOfPixel(byte / 3) : 0x80;
    }
  }
  return picks;
}

// Each 16 bytes go 48 bytes after those before.
template <class D>
HWY_INLINE void StoreThird(D d, hn::Vec<D> v, uint8_t* to) {
  if constexpr (hn::MaxLanes(D()) == 16) {
    hn::StoreU(v, d, to);
  } else {
    const hn::Half<D> half;
    StoreThird(half, hn::LowerHalf(half, v), to);
    StoreThird(half, hn::UpperHalf(half, v), to + 3 * hn::MaxLanes(half));
  }
}

HWY_INLINE void StoreEvenAndOddPixels(VB red, VB green, VB blue, uint8_t* to) {
  static constexpr Picks kPicks = MakePicks();
  const auto pick = [](VB v, const uint8_t* places)
                        HWY_ATTR { return hn::TableLookupBytesOr0(v, hn::Load(DB(), places)); };
  if constexpr (FUSENORM_HAS_INTERLEAVING) {
    return hn::StoreInterleaved3(pick(red, kPicks.in_turn), pick(green, kPicks.in_turn),
                                 pick(blue, kPicks.in_turn), DB(), to);
  }
  FUSENORM_UNROLL
  for (int64_t third = 0; third < 3; ++third) {
    const auto& places = kPicks.bytes[third];
    StoreThird(DB(), pick(red, places[0]) | pick(green, places[1]) | pick(blue, places[2]),
               to + 16 * third);
  }
}

HWY_INLINE VW LoadSamples(const uint8_t* from) {
  return hn::PromoteTo(DW(), hn::LoadU(hn::Rebind<uint8_t, DW>(), from));
}

// An object, so that its constants are made once for a loop.
template <Sampling kSampling>
class Converter {
 public:
  HWY_INLINE Converter() {
  }  // NOLINT(modernize-use-equals-default): it needs the target's attributes

  HWY_INLINE void Run(const SampleRows& rows, int64_t x, uint8_t* rgb) const {
    const EvenAndOdd luma = LoadPixels(rows.luma + x);
    const EvenAndOdd cb = LoadChroma(rows.near[0], rows.far[0], x);
    const EvenAndOdd cr = LoadChroma(rows.near[1], rows.far[1], x);
    VW even[3], odd[3];
    Convert(luma.even, cb.even, cr.even, even);
    Convert(luma.odd, cb.odd, cr.odd, odd);
    StoreEvenAndOddPixels(PackInBlocks(even[0], odd[0]), PackInBlocks(even[1], odd[1]),
                          PackInBlocks(even[2], odd[2]), rgb + 3 * x);
  }

 private:
  static constexpr bool kHasFar = kSampling == Sampling::k420;
  // Upsampling leaves its sums this many bits too large.
  static constexpr int kShift = kHasFar ? 4 : kSampling == Sampling::k422 ? 2 : 0;
  static constexpr int kEvenRounding = kHasFar ? 8 : kShift / 2,
                       kOddRounding = kHasFar ? 7 : kShift;

  HWY_INLINE EvenAndOdd LoadPixels(const uint8_t* from) const {
    const Words words = bytes_.Widen(hn::LoadU(DB(), from));
    return {hn::BitCast(DW(), words.even), hn::BitCast(DW(), words.odd)};
  }

  // Less 128.
  HWY_INLINE EvenAndOdd LoadChroma(const uint8_t* near, const uint8_t* far, int64_t x) const {
    if constexpr (kSampling == Sampling::k444) {
      const EvenAndOdd chroma = LoadPixels(near + x);
      return {chroma.even + even_offset_, chroma.odd + even_offset_};
    }
    VW columns[3];
    FUSENORM_UNROLL
    for (int i = 0; i < 3; ++i) {
      columns[i] = LoadSamples(near + (x >> 1) + i - 1);
      if (kHasFar) columns[i] = columns[i] * three_ + LoadSamples(far + (x >> 1) + i - 1);
    }
    const VW own = columns[1] * three_;
    return {hn::ShiftRight<kShift>(own + columns[0] + even_offset_),
            hn::ShiftRight<kShift>(own + columns[2] + odd_offset_)};
  }

  HWY_INLINE void Convert(VW luma, VW cb, VW cr, VW (&rgb)[3]) const {
    const VI lower = DotPairs(hn::InterleaveLower(DW(), cb, cr), green_) + half_;
    const VI upper = DotPairs(hn::InterleaveUpper(DW(), cb, cr), green_) + half_;
    rgb[0] = luma + cr + hn::MulFixedPoint15(cr, red_);
    rgb[1] = luma + PackInBlocks(hn::ShiftRight<15>(lower), hn::ShiftRight<15>(upper));
    rgb[2] = luma + cb + hn::MulFixedPoint15(cb, blue_);
  }

  BytesAndWords bytes_;
  VW three_ = Constant(DW(), 3);
  VW even_offset_ = Constant(DW(), kEvenRounding - (128 << kShift));
  VW odd_offset_ = Constant(DW(), kOddRounding - (128 << kShift));
  // The reference's factors in 15 bits, less 1 for red and blue. Only red's is not exactly half of
  // its own, and it rounds alike for all 256 values.
  VW red_ = Constant(DW(), 13173), green_ = WordPairs(-11277, -23401),
     blue_ = Constant(DW(), 25297);
  VI half_ = Constant(DI(), 1 << 14);
};

template <Sampling kSampling>
void ColourToRgb(const SampleRows& given, int64_t width, uint8_t* rgb) {
  const SampleRows rows = given;
  const Converter<kSampling> converter;
  for (int64_t x = 0; x < width; x += FUSENORM_VECTOR_BYTES) converter.Run(rows, x, rgb);
}

inline void GreyToRgb(const uint8_t* luma, int64_t width, uint8_t* rgb) {
  for (int64_t x = 0; x < width; x += FUSENORM_VECTOR_BYTES) {
    const VB grey = hn::LoadU(DB(), luma + x);
    hn::StoreInterleaved3(grey, grey, grey, DB(), rgb + 3 * x);
  }
}

inline void ToRgb(Sampling sampling, const SampleRows& rows, int64_t width, uint8_t* rgb) {
  switch (sampling) {
    case Sampling::kGrey:
      return GreyToRgb(rows.luma, width, rgb);
    case Sampling::k444:
      return ColourToRgb<Sampling::k444>(rows, width, rgb);
    case Sampling::k422:
      return ColourToRgb<Sampling::k422>(rows, width, rgb);
    case Sampling::k420:
      return ColourToRgb<Sampling::k420>(rows, width, rgb);
  }
}

}  // namespace fusenorm::internal::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_JPEG_RGB_INL_H_
