// A YuvFormula in vectors. A colour's level is the luma's term plus its own, shifted down.

#if defined(FUSENORM_KERNELS_IMAGE_SOURCES_YUV_TERMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_SOURCES_YUV_TERMS_INL_H_
#undef FUSENORM_KERNELS_IMAGE_SOURCES_YUV_TERMS_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_SOURCES_YUV_TERMS_INL_H_
#endif

#include "kernels/image/sources/sources.h"
#include "kernels/simd/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

class YuvTerms {
 public:
  struct Colours {
    VI terms[3];
  };

  HWY_INLINE explicit YuvTerms(const YuvFormula& formula)
      : black_(hn::Set(DB(), static_cast<uint8_t>(formula.black))),
        luma_(hn::Set(DI(), formula.luma)),
        red_from_v_(hn::Set(DI(), formula.red_from_v)),
        green_from_u_(hn::Set(DI(), formula.green_from_u)),
        green_from_v_(hn::Set(DI(), formula.green_from_v)),
        blue_from_u_(hn::Set(DI(), formula.blue_from_u)),
        offsets_{Offset(formula.red_from_v), Offset(formula.green_from_u + formula.green_from_v),
                 Offset(formula.blue_from_u)} {}

  HWY_INLINE VB AboveBlack(VB y) const { return hn::SaturatedSub(y, black_); }
  HWY_INLINE VI OfLuma(VI above_black) const { return above_black * luma_; }

  HWY_INLINE Colours OfChroma(VI u, VI v) const {
    return {{v * red_from_v_ + offsets_[0], u * green_from_u_ + v * green_from_v_ + offsets_[1],
             u * blue_from_u_ + offsets_[2]}};
  }

 private:
  // It rounds, and takes the 128 from the chroma.
  static HWY_INLINE VI Offset(int32_t factor) {
    return hn::Set(DI(), (1 << (YuvFormula::kShift - 1)) - 128 * factor);
  }

  VB black_;
  VI luma_, red_from_v_, green_from_u_, green_from_v_, blue_from_u_;
  VI offsets_[3];
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_SOURCES_YUV_TERMS_INL_H_
