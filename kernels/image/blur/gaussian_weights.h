// The weights of a Gaussian blur along one axis.

#ifndef FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_WEIGHTS_H_
#define FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_WEIGHTS_H_

#include <cstdint>

namespace fusenorm::internal::image {

// How many pixels on each side count, in a kernel of `length`. Those beyond 5 sigma are left out:
// together they weigh under a millionth, and a small sigma then costs no more than a small kernel.
int64_t GaussianRadius(double sigma, double length);

// Writes the weights for the distances from 0 to `radius`. Both sides together add up to 1.
void MakeGaussianWeights(double sigma, int64_t radius, float* weights);

// The pixel that stands in for one up to `length - 1` beyond an edge. The edge is not repeated.
inline int64_t Mirrored(int64_t position, int64_t length) {
  if (position < 0) return -position;
  return position < length ? position : 2 * (length - 1) - position;
}

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_WEIGHTS_H_
