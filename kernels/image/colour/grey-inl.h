// Pillow's grey: (19595 R + 38470 G + 7471 B) / 65536, rounded.

#if defined(FUSENORM_KERNELS_IMAGE_COLOUR_GREY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_COLOUR_GREY_INL_H_
#undef FUSENORM_KERNELS_IMAGE_COLOUR_GREY_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_COLOUR_GREY_INL_H_
#endif

#include "kernels/image/colour/bundle-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::colour::HWY_NAMESPACE {

class GreyOf {
 public:
  HWY_INLINE GreyOf() : half_(Constant(DUW(), 128)) {
    constexpr uint16_t kWeights[3] = {19595, 38470, 7471};
    FUSENORM_UNROLL
    for (int channel = 0; channel < 3; ++channel) {
      high_[channel] = Constant(DUW(), kWeights[channel] / 256);
      low_[channel] = Constant(DUW(), kWeights[channel] % 256);
    }
  }

  HWY_INLINE VB operator()(const Colours& c) const {
    const Words red = bytes_.Widen(c.red), green = bytes_.Widen(c.green);
    const Words blue = bytes_.Widen(c.blue);
    return bytes_.HighBytes(
        {In256ths(red.even, green.even, blue.even), In256ths(red.odd, green.odd, blue.odd)});
  }

 private:
  // The weights' high and low bytes make a sum each, and both sums fit a word.
  HWY_INLINE VUW In256ths(VUW red, VUW green, VUW blue) const {
    const VUW high = red * high_[0] + green * high_[1] + blue * high_[2];
    const VUW low = red * low_[0] + green * low_[1] + blue * low_[2];
    return high + hn::ShiftRight<8>(low) + half_;
  }

  BytesAndWords bytes_;
  VUW half_, high_[3], low_[3];
};

}  // namespace fusenorm::internal::image::colour::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_COLOUR_GREY_INL_H_
