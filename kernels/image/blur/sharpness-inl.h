// Sharpness: a blend of each pixel with Pillow's SMOOTH filter of it. The filter is exact in 16-bit
// words, which hold red and blue in one vector, and green and alpha in another.

#if defined(FUSENORM_KERNELS_IMAGE_BLUR_SHARPNESS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_BLUR_SHARPNESS_INL_H_
#undef FUSENORM_KERNELS_IMAGE_BLUR_SHARPNESS_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_BLUR_SHARPNESS_INL_H_
#endif

#include <cstring>

#include "kernels/image/blur/blur.h"
#include "kernels/simd/pixel_lanes-inl.h"
#include "kernels/simd/truncate-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::blur::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

struct ChannelWords {
  HWY_INLINE explicit ChannelWords(const uint8_t* from) {
    const hn::RebindToUnsigned<DW> d;
    const auto words = hn::BitCast(d, hn::LoadU(DB(), from));
    red_blue = hn::BitCast(DW(), words & hn::Set(d, 0xFF));
    green_alpha = hn::BitCast(DW(), hn::ShiftRight<8>(words));
  }

  HWY_INLINE void Add(const ChannelWords& other) {
    red_blue += other.red_blue;
    green_alpha += other.green_alpha;
  }

  VW red_blue;
  VW green_alpha;
};

// The product with 2^16 / 13, rounded up, divides every sum of 13 bytes exactly.
HWY_INLINE VI Smooth(VW sum_of_nine, VW centre) {
  const VW sum = sum_of_nine + hn::ShiftLeft<2>(centre) + hn::Set(DW(), 6);
  return hn::BitCast(DI(), hn::MulHigh(sum, hn::Set(DW(), 5042)));
}

HWY_INLINE VI Sharpen(const uint8_t* from, int64_t stride, VF factor) {
  const ChannelWords centre(from);
  ChannelWords sum = centre;
  FUSENORM_UNROLL
  for (int64_t i = 0; i < 9; ++i) {
    if (i != 4) sum.Add(ChannelWords(from + (i / 3 - 1) * stride + (i % 3 - 1) * 4));
  }
  const VI red_blue = Smooth(sum.red_blue, centre.red_blue), low = hn::Set(DI(), 0xFFFF);
  const VI smooth[3] = {red_blue & low, Smooth(sum.green_alpha, centre.green_alpha) & low,
                        hn::ShiftRight<16>(red_blue)};
  const VI pixels = LoadPixelLanes(from);
  VI channels[4];
  FUSENORM_UNROLL
  for (int c = 0; c < 3; ++c) {
    const VF change = factor * hn::ConvertTo(DF(), ChannelOfLanes(pixels, c) - smooth[c]);
    channels[c] = TruncateInRange(hn::ConvertTo(DF(), smooth[c]) + change);
  }
  channels[3] = ChannelOfLanes(pixels, 3);
  return JoinChannelLanes(channels);
}

// The pixels on the window's edges stay as they are.
inline void Sharpness(const Effect& effect, const Window& from, const Window& to) {
  const int64_t height = from.size.height, stride = 4 * from.size.width;
  const VF factor = hn::Set(DF(), SharpnessFactor(effect));
  std::memcpy(to.Row(0), from.Row(0), static_cast<size_t>(stride));
  for (int64_t row = 1; row < height - 1; ++row) {
    const uint8_t* in = from.Row(row);
    uint8_t* out = to.Row(row);
    for (int64_t i = 0; i < stride; i += FUSENORM_VECTOR_BYTES) {
      StorePixelLanes(Sharpen(in + i, stride, factor), out + i);
    }
    std::memcpy(out, in, 4);
    std::memcpy(out + stride - 4, in + stride - 4, 4);
  }
  std::memcpy(to.Row(height - 1), from.Row(height - 1), static_cast<size_t>(stride));
}

}  // namespace fusenorm::internal::image::blur::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_BLUR_SHARPNESS_INL_H_
