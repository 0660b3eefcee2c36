#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/image/blur/blur.h"
#include "kernels/image/blur/gaussian_weights.h"

namespace fusenorm::internal::image {
namespace {

// Pillow's SMOOTH filter, rounded: a pixel counts 5 times, and each of its neighbours once.
int Smooth(const uint8_t* value, int64_t stride) {
  int sum = 4 * *value;
  for (const uint8_t* row : {value - stride, value, value + stride}) sum += row[-4] + *row + row[4];
  return (sum + 6) / 13;
}

void Sharpness(const Effect& effect, const Window& from, const Window& to) {
  const float factor = SharpnessFactor(effect);
  std::memcpy(to.pixels, from.pixels, static_cast<size_t>(4 * from.pixel_count()));
  for (int64_t row = 1; row < from.size.height - 1; ++row) {
    for (int64_t column = 1; column < from.size.width - 1; ++column) {
      for (int64_t i = 4 * column; i < 4 * column + 3; ++i) {
        const auto value = static_cast<float>(from.Row(row)[i]);
        const auto smooth = static_cast<float>(Smooth(from.Row(row) + i, 4 * from.size.width));
        const float blend = smooth + factor * (value - smooth);
        to.Row(row)[i] = static_cast<uint8_t>(std::clamp(blend, 0.0f, 255.0f));
      }
    }
  }
}

template <class ValueAt>
float WeightedSum(const float* weights, int64_t radius, int64_t centre, int64_t length,
                  const ValueAt& value_at) {
  float sum = weights[0] * value_at(centre);
  for (int64_t distance = 1; distance <= radius; ++distance) {
    sum += weights[distance] * (value_at(Mirrored(centre - distance, length)) +
                                value_at(Mirrored(centre + distance, length)));
  }
  return sum;
}

// Blurs down the columns into one row of floats, and then along that row.
void GaussianBlur(const Effect& effect, const Window& from, const Window& to, uint8_t* work) {
  const auto [height, width] = from.size;
  const double sigma = effect.values[0];
  const int64_t radius_y = GaussianRadius(sigma, effect.values[1]);
  const int64_t radius_x = GaussianRadius(sigma, effect.values[2]);
  auto* weights_y = reinterpret_cast<float*>(work);
  float* weights_x = weights_y + radius_y + 1;
  float* sums = weights_x + radius_x + 1;
  MakeGaussianWeights(sigma, radius_y, weights_y);
  MakeGaussianWeights(sigma, radius_x, weights_x);
  for (int64_t row = 0; row < height; ++row) {
    for (int channel = 0; channel < 4; ++channel) {
      for (int64_t column = 0; column < width; ++column) {
        sums[column] = WeightedSum(weights_y, radius_y, row, height, [&](int64_t y) {
          return static_cast<float>(from.Row(y)[4 * column + channel]);
        });
      }
      for (int64_t column = 0; column < width; ++column) {
        const float sum =
            WeightedSum(weights_x, radius_x, column, width, [&](int64_t x) { return sums[x]; });
        to.Row(row)[4 * column + channel] = static_cast<uint8_t>(std::nearbyint(sum));
      }
    }
  }
}

}  // namespace

const BlurKernels kBlurReference = {&Sharpness, &GaussianBlur};

}  // namespace fusenorm::internal::image
