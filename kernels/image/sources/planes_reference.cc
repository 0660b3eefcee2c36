#include "kernels/image/sources/planes.h"

namespace fusenorm::internal::image {
namespace {

void Interleave(const PlaneRows& planes, int64_t width, uint8_t* to) {
  const int64_t channels = planes.channels;
  for (int c = 0; c < channels; ++c) {
    const uint8_t* from = planes.starts[c];
    const int64_t stride = planes.pixel_strides[c];
    for (int64_t x = 0; x < width; ++x) to[x * channels + c] = from[x * stride];
  }
}

}  // namespace

const PlaneKernels kPlaneReference = {&Interleave};

}  // namespace fusenorm::internal::image
