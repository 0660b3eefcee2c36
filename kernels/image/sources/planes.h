// Joins a row of each of an image's planes into a row of interleaved pixels.

#ifndef FUSENORM_KERNELS_IMAGE_SOURCES_PLANES_H_
#define FUSENORM_KERNELS_IMAGE_SOURCES_PLANES_H_

#include <cstdint>

#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

struct PlaneRows {
  int channels;              // 1, 3 or 4
  const uint8_t* starts[4];  // each plane's first pixel
  int64_t pixel_strides[4];
};

struct PlaneKernels {
  void (*interleave)(const PlaneRows& planes, int64_t width, uint8_t* to);
};

extern const PlaneKernels kPlaneReference;
extern const PerTarget<const PlaneKernels*> kPlaneKernels;

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_SOURCES_PLANES_H_
