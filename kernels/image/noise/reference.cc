#include <cmath>
#include <utility>

#include "kernels/image/noise/noise.h"
#include "kernels/random/philox.h"

namespace fusenorm::internal::image {
namespace {

float Series(const float (&terms)[4], float argument) {
  const float square = argument * argument;
  return ((terms[0] * square + terms[1]) * square + terms[2]) * square + terms[3];
}

std::pair<float, float> NormalPair(uint32_t radius_word, uint32_t angle_word) {
  int exponent = 0;
  float m = std::frexp(static_cast<float>((radius_word >> 8) + 1) * 0x1p-24f, &exponent);
  if (m < BitsAs<float>(kSqrtHalfBits)) {
    m *= 2;
    --exponent;
  }
  const float s = (m - 1) / (m + 1);
  const float radius =
      std::sqrt(static_cast<float>(exponent) * kMinusTwoLn2 + s * Series(kLogSeries, s));

  const float angle = static_cast<float>(BitsAs<int32_t>(angle_word) >> 8) * kRadiansPerUnit;
  float first = Series(kCosineSeries, angle), second = angle * Series(kSineSeries, angle);
  if ((angle_word & 1) != 0) first = -first;
  if ((angle_word & 2) != 0) std::swap(first, second);
  return {radius * first, radius * second};
}

void Fill(const TensorFormat& format, const Tensor& tensor, const Rect& box, uint64_t key) {
  for (int64_t row = box.top; row < box.top + box.height; ++row) {
    for (int64_t column = box.left; column < box.left + box.width; ++column) {
      const PhiloxBlock words =
          Philox({static_cast<uint32_t>(column), static_cast<uint32_t>(row), 0, 0},
                 {LowWord(key), HighWord(key)});
      const auto [red, green] = NormalPair(words[0], words[1]);
      const auto [blue, alpha] = NormalPair(words[2], words[3]);
      const float colours[] = {red, green, blue, alpha};
      for (int c = 0; c < format.values_per_pixel; ++c) {
        StoreElement(format.dtype, tensor.Address(format, row, column, c), 0,
                     c < format.channel_count ? colours[format.channels[c].colour] : 0);
      }
    }
  }
}

}  // namespace

const NoiseKernels kNoiseReference = {&Fill};

}  // namespace fusenorm::internal::image
