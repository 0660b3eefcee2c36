// What an image's output tensor holds, and where.

#ifndef FUSENORM_KERNELS_IMAGE_TENSOR_FORMAT_H_
#define FUSENORM_KERNELS_IMAGE_TENSOR_FORMAT_H_

#include <cstdint>
#include <optional>

#include "fusenorm/image.h"
#include "kernels/elements.h"

namespace fusenorm::internal::image {

struct Channel {
  int colour = 0;
  float mean = 0;
  float stddev = 1;
  float erased = 0;  // exact in the tensor's type, or else in float32 before it is quantized
};

struct TensorFormat {
  DType dtype = DType::kF32;
  bool planar = true;  // also true of one value a pixel
  int channel_count = 0;
  int values_per_pixel = 0;  // the channels, and kNC4HW4's unused values
  Channel channels[4];       // in the output's order; the unused keep their defaults
  Scaling scaling = Scaling::kDivide;
  bool erase_with_noise = false;
  std::optional<Quantization> quantization;

  int planes() const { return planar ? values_per_pixel : 1; }
  // Of a pixel, in one plane.
  int64_t pixel_bytes() const { return (planar ? 1 : values_per_pixel) * ElementBytes(dtype); }
  int64_t Bytes(Size size) const { return size.height * size.width * planes() * pixel_bytes(); }
  // Each byte of the value 0.
  uint8_t ZeroByte() const {
    return quantization ? static_cast<uint8_t>(quantization->zero_point) : 0;
  }
};

// One image's output. Its pixels are numbered row by row, and its strides are in bytes.
struct Tensor {
  // Of value `c` of a pixel.
  uint8_t* Address(const TensorFormat& format, int64_t row, int64_t column, int c) const {
    return data + row * row_stride + column * format.pixel_bytes() +
           c * (format.planar ? plane_stride : ElementBytes(format.dtype));
  }

  uint8_t* data;
  Size size;
  int64_t row_stride;
  int64_t plane_stride;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_TENSOR_FORMAT_H_
