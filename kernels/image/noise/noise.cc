// A lane is a pixel, so Philox's four words and the four colours are a vector each.

#include "kernels/image/noise/noise.h"

#include <algorithm>
#include <cstring>

#include "kernels/random/philox.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/noise/noise.cc"
#include <hwy/foreach_target.h>

#include "kernels/simd/convert-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

HWY_INLINE void MultiplyWide(VU v, uint32_t multiplier, VU& high, VU& low) {
  const DU du;
  const VU factor = hn::Set(du, multiplier);
  const VU even = hn::BitCast(du, hn::MulEven(v, factor));
  const VU odd = hn::BitCast(du, hn::MulEven(hn::DupOdd(v), factor));
  high = hn::OddEven(odd, hn::DupOdd(even));
  low = hn::OddEven(hn::DupEven(odd), even);
}

HWY_INLINE void PhiloxLanes(VU (&words)[4], uint64_t key) {
  const DU du;
  uint32_t keys[2] = {LowWord(key), HighWord(key)};
  for (int round = 0; round < kPhiloxRounds; ++round) {
    VU first_high, first_low, second_high, second_low;
    MultiplyWide(words[0], kPhiloxMultipliers[0], first_high, first_low);
    MultiplyWide(words[2], kPhiloxMultipliers[1], second_high, second_low);
    words[0] = hn::Xor3(second_high, words[1], hn::Set(du, keys[0]));
    words[1] = second_low;
    words[2] = hn::Xor3(first_high, words[3], hn::Set(du, keys[1]));
    words[3] = first_low;
    keys[0] += kPhiloxKeySteps[0];
    keys[1] += kPhiloxKeySteps[1];
  }
}

HWY_INLINE VF Series(const float (&terms)[4], VF argument) {
  const VF square = hn::Mul(argument, argument);
  VF sum = hn::Set(DF(), terms[0]);
  for (int i = 1; i < 4; ++i) sum = hn::Add(hn::Mul(sum, square), hn::Set(DF(), terms[i]));
  return sum;
}

HWY_INLINE void NormalPair(VU radius_word, VU angle_word, VF& first, VF& second) {
  const DF df;
  const DI di;
  const VF one = hn::Set(df, 1);
  const VF count = hn::ConvertTo(df, hn::BitCast(di, hn::ShiftRight<8>(radius_word)));
  const VI u = hn::BitCast(di, hn::Mul(hn::Add(count, one), hn::Set(df, 0x1p-24f)));
  const VI exponent = hn::ShiftRight<23>(hn::Sub(u, hn::Set(di, kSqrtHalfBits)));
  const VF m = hn::BitCast(df, hn::Sub(u, hn::ShiftLeft<23>(exponent)));
  const VF s = hn::Div(hn::Sub(m, one), hn::Add(m, one));
  const VF radius =
      hn::Sqrt(hn::Add(hn::Mul(hn::ConvertTo(df, exponent), hn::Set(df, kMinusTwoLn2)),
                       hn::Mul(s, Series(kLogSeries, s))));

  const VI bits = hn::BitCast(di, angle_word);
  const VF angle =
      hn::Mul(hn::ConvertTo(df, hn::ShiftRight<8>(bits)), hn::Set(df, kRadiansPerUnit));
  const VF cosine = hn::Xor(Series(kCosineSeries, angle), hn::BitCast(df, hn::ShiftLeft<31>(bits)));
  const VF sine = hn::Mul(angle, Series(kSineSeries, angle));
  const auto swap = hn::RebindMask(df, hn::TestBit(bits, hn::Set(di, 2)));
  first = hn::Mul(radius, hn::IfThenElse(swap, sine, cosine));
  second = hn::Mul(radius, hn::IfThenElse(swap, cosine, sine));
}

// Stores a vector's worth of pixels; planes lie kLanes elements apart.
template <typename T>
HWY_INLINE void StorePixels(const TensorFormat& format, const VF (&colours)[4], T* to) {
  const DF df;
  const bool swap = format.channels[0].colour != 0;
  const VF zero = hn::Zero(df);
  const VF channels[4] = {swap ? colours[2] : colours[0],
                          format.channel_count > 1 ? colours[1] : zero,
                          format.channel_count > 1 ? (swap ? colours[0] : colours[2]) : zero,
                          format.channel_count > 3 ? colours[3] : zero};
  alignas(64) float values[4 * kLanes];
  if (format.planar) {
    for (int c = 0; c < 4; ++c) hn::Store(channels[c], df, values + c * kLanes);
  } else if (format.values_per_pixel == 3) {
    hn::StoreInterleaved3(channels[0], channels[1], channels[2], df, values);
  } else {
    hn::StoreInterleaved4(channels[0], channels[1], channels[2], channels[3], df, values);
  }
  for (int i = 0; i < format.values_per_pixel * kLanes; i += kLanes) {
    StoreFloats(hn::Load(df, values + i), df, to + i);
  }
}

template <typename T>
void FillAs(const TensorFormat& format, const Tensor& tensor, const Rect& box, uint64_t key) {
  const DU du;
  const int planes = format.planes();
  const int64_t pixel_bytes = format.pixel_bytes();
  const VU offsets = hn::Iota(du, 0);
  for (int64_t row = box.top; row < box.top + box.height; ++row) {
    for (int64_t column = box.left; column < box.left + box.width; column += kLanes) {
      VU words[4] = {hn::Add(offsets, hn::Set(du, static_cast<uint32_t>(column))),
                     hn::Set(du, static_cast<uint32_t>(row)), hn::Zero(du), hn::Zero(du)};
      PhiloxLanes(words, key);
      VF colours[4];
      NormalPair(words[0], words[1], colours[0], colours[1]);
      NormalPair(words[2], words[3], colours[2], colours[3]);

      alignas(64) T pixels[4 * kLanes];
      StorePixels(format, colours, pixels);
      const int64_t count = std::min<int64_t>(kLanes, box.left + box.width - column);
      for (int plane = 0; plane < planes; ++plane) {
        std::memcpy(tensor.Address(format, row, column, plane), pixels + plane * kLanes,
                    static_cast<size_t>(count * pixel_bytes));
      }
    }
  }
}

void Fill(const TensorFormat& format, const Tensor& tensor, const Rect& box, uint64_t key) {
  switch (format.dtype) {
    case DType::kF32:
      return FillAs<float>(format, tensor, box, key);
    case DType::kF16:
      return FillAs<F16>(format, tensor, box, key);
    case DType::kBF16:
      return FillAs<BF16>(format, tensor, box, key);
    case DType::kU8:  // Create refuses noise for these.
    case DType::kI8:
      return;
  }
}

constexpr NoiseKernels kKernels = {&Fill};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const NoiseKernels*> kNoiseKernels =
    FUSENORM_PER_TARGET(kKernels, &kNoiseReference);

}  // namespace fusenorm::internal::image
#endif
