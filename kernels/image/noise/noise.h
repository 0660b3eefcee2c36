// Standard normal noise for erased pixels, with the same bits on every target.
//
// Pixel (row, column) takes the Philox block with counter (column, row, 0, 0) under the noise key.
// The Box-Muller transform turns its first two words into R and G, and the others into B and A:
// - The first word's top 24 bits, plus 1, over 2^24 are u, and the radius is sqrt(-2 ln u).
// - The second's top 24 bits, as a signed number, pick an angle within pi/4 of 0. Its bit 0 negates
//   the cosine, and its bit 1 then swaps the cosine and the sine.
// All of it is float32 arithmetic without fused operations, and it may never change.

#ifndef FUSENORM_KERNELS_IMAGE_NOISE_NOISE_H_
#define FUSENORM_KERNELS_IMAGE_NOISE_NOISE_H_

#include <cstdint>

#include "kernels/image/tensor_format.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

// ln u = exponent * ln 2 + ln m, with m within a factor of sqrt(2) of 1.
inline constexpr int32_t kSqrtHalfBits = 0x3F3504F3;
inline constexpr float kMinusTwoLn2 = -1.38629436f;
inline constexpr float kRadiansPerUnit = 0.785398163f * 0x1p-23f;

// Taylor series in the argument's square, highest power first: -2 ln(m) / s for
// s = (m - 1) / (m + 1), sin(a) / a, and cos(a).
inline constexpr float kLogSeries[] = {-4.0f / 7, -4.0f / 5, -4.0f / 3, -4};
inline constexpr float kSineSeries[] = {-1.0f / 5040, 1.0f / 120, -1.0f / 6, 1};
inline constexpr float kCosineSeries[] = {-1.0f / 720, 1.0f / 24, -1.0f / 2, 1};

struct NoiseKernels {
  void (*fill)(const TensorFormat& format, const Tensor& tensor, const Rect& box, uint64_t key);
};

extern const NoiseKernels kNoiseReference;
extern const PerTarget<const NoiseKernels*> kNoiseKernels;

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_NOISE_NOISE_H_
