#include "kernels/image/blur/gaussian_weights.h"

#include <algorithm>

#include "kernels/portable_math.h"

namespace fusenorm::internal::image {

int64_t GaussianRadius(double sigma, double length) {
  return static_cast<int64_t>(std::min(5 * sigma + 0.25, length / 2));
}

void MakeGaussianWeights(double sigma, int64_t radius, float* weights) {
  weights[0] = 1;
  double total = 1;
  for (int64_t distance = 1; distance <= radius; ++distance) {
    const double sigmas = static_cast<double>(distance) / sigma;
    weights[distance] = static_cast<float>(Exp(-sigmas * sigmas / 2));
    total += 2 * double{weights[distance]};
  }
  for (int64_t distance = 0; distance <= radius; ++distance) {
    weights[distance] = static_cast<float>(double{weights[distance]} / total);
  }
}

}  // namespace fusenorm::internal::image
