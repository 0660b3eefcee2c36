#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/image/blur/blur.h"
#include "kernels/image/blur/gaussian_plan.h"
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

// Blurs one column of one channel at a time: along the rows, and then down the column. The ring
// holds the sums along the last few rows.
void GaussianBlur(const Effect& effect, const Window& from, const Window& to, uint8_t* work) {
  const int64_t height = from.size.height, width = from.size.width;
  const GaussianPlan plan(effect, from.size);
  auto* weights_x = reinterpret_cast<float*>(work);
  float* weights_y = weights_x + plan.weights_y;
  float* ring = weights_x + plan.ring;
  MakeGaussianWeights(effect.values[0], plan.radius_x, weights_x);
  MakeGaussianWeights(effect.values[0], plan.radius_y, weights_y);
  for (int64_t i = 0; i < 4 * width; ++i) {
    const int64_t column = i / 4, channel = i % 4;
    for (int64_t row = 0, next = 0; row < height; ++row) {
      for (; next < height && next <= row + plan.radius_y; ++next) {
        ring[next % plan.ring_rows] = WeightedSum(
            weights_x, plan.radius_x, column, width,
            [&](int64_t x) { return static_cast<float>(from.Row(next)[4 * x + channel]); });
      }
      const float sum = WeightedSum(weights_y, plan.radius_y, row, height,
                                    [&](int64_t y) { return ring[y % plan.ring_rows]; });
      to.Row(row)[i] = static_cast<uint8_t>(std::floor(sum + 0.5f));
    }
  }
}

}  // namespace

const BlurKernels kBlurReference = {&Sharpness, &GaussianBlur};

}  // namespace fusenorm::internal::image
