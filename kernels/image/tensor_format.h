// What an image's output tensor holds, and where.

#ifndef FUSENORM_KERNELS_IMAGE_TENSOR_FORMAT_H_
#define FUSENORM_KERNELS_IMAGE_TENSOR_FORMAT_H_

#include <cstdint>

#include "fusenorm/image.h"
#include "kernels/elements.h"

namespace fusenorm::internal::image {

struct Channel {
  int colour = 0;
  float mean = 0;
  float stddev = 1;
  float erased = 0;  // exact in the tensor's type
};

struct TensorFormat {
  DType dtype = DType::kF32;
  bool planar = true;  // also true of one value a pixel
  int channel_count = 0;
  int values_per_pixel = 0;  // the channels, and kNC4HW4's unused values
  Channel channels[4];       // in the output's order; the unused keep their defaults
  bool erase_with_noise = false;

  int64_t Bytes(Size size) const {
    return size.height * size.width * values_per_pixel * ElementBytes(dtype);
  }
};

// One image's output. Its pixels are numbered row by row.
struct Tensor {
  void* data;
  Size size;

  int64_t pixel_count() const { return size.height * size.width; }
  int64_t ElementIndex(const TensorFormat& format, int64_t pixel, int c) const {
    return format.planar ? c * pixel_count() + pixel : pixel * format.values_per_pixel + c;
  }
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_TENSOR_FORMAT_H_
