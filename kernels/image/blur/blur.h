// The effects that mix each pixel with those around it. Each reads one window, and writes another
// of the same size.

#ifndef FUSENORM_KERNELS_IMAGE_BLUR_BLUR_H_
#define FUSENORM_KERNELS_IMAGE_BLUR_BLUR_H_

#include <algorithm>
#include <cstdint>

#include "fusenorm/effects.h"
#include "kernels/image/window.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

// Of `work`, which is aligned to 64 bytes. It is enough for every target.
int64_t GaussianBlurWorkBytes(const Effect& effect, Size size);

// From 256 on, the least difference already saturates. The limit keeps the products small.
inline float SharpnessFactor(const Effect& effect) {
  return static_cast<float>(std::min(effect.values[0], 256.0));
}

struct BlurKernels {
  void (*sharpness)(const Effect& effect, const Window& from, const Window& to);
  // Half of the kernel, rounded down, is less than the window on each axis.
  void (*gaussian_blur)(const Effect& effect, const Window& from, const Window& to, uint8_t* work);
};

extern const BlurKernels kBlurReference;
extern const PerTarget<const BlurKernels*> kBlurKernels;

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_BLUR_BLUR_H_
