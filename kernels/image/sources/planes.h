// Joins an image's planes into interleaved pixels. Colour pixels always get four bytes, which is
// far cheaper to shuffle than three; without an alpha plane, the fourth is 0.

#ifndef FUSENORM_KERNELS_IMAGE_SOURCES_PLANES_H_
#define FUSENORM_KERNELS_IMAGE_SOURCES_PLANES_H_

#include <cstdint>

#include "fusenorm/image.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

struct Planes {
  int channels;              // 1, 3 or 4
  const uint8_t* starts[4];  // each plane's top left pixel
  int64_t row_strides[4];
  int64_t pixel_strides[4];
};

struct PlaneKernels {
  void (*interleave)(const Planes& planes, Size size, uint8_t* to, int64_t stride);
};

extern const PlaneKernels kPlaneReference;
extern const PerTarget<const PlaneKernels*> kPlaneKernels;

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_SOURCES_PLANES_H_
