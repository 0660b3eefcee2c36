#include <algorithm>

#include "kernels/image/sources/planes.h"

namespace fusenorm::internal::image {
namespace {

void Interleave(const Planes& planes, Size size, uint8_t* to, int64_t stride) {
  const int64_t pixel_bytes = planes.channels == 1 ? 1 : 4;
  for (int64_t y = 0; y < size.height; ++y, to += stride) {
    if (planes.channels == 3) std::fill_n(to, size.width * 4, 0);
    for (int c = 0; c < planes.channels; ++c) {
      const uint8_t* from = planes.starts[c] + y * planes.row_strides[c];
      const int64_t pixel_stride = planes.pixel_strides[c];
      for (int64_t x = 0; x < size.width; ++x) to[x * pixel_bytes + c] = from[x * pixel_stride];
    }
  }
}

}  // namespace

const PlaneKernels kPlaneReference = {&Interleave};

}  // namespace fusenorm::internal::image
