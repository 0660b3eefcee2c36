// The byte shuffles that take 16 pixels to the output's order. The pixel format, the flip and the
// colour order all live in these tables, so one loop serves every combination of them.

#ifndef FUSENORM_KERNELS_IMAGE_SHUFFLE_TABLE_H_
#define FUSENORM_KERNELS_IMAGE_SHUFFLE_TABLE_H_

#include <cstdint>

#include "kernels/image/tensor_format.h"

namespace fusenorm::internal {

// The vector kernel works in steps of this many pixels, on every target.
inline constexpr int kStepPixels = 16;

// A step's values are numbered in the output's order, and its bytes from the lowest address.
struct ShuffleTable {
  static constexpr int kValues = 4 * kStepPixels;

  int32_t pixel_starts[kStepPixels];  // in the output's order
  int32_t bytes[kValues];             // -1 in an unused lane

  // For CPUs that shuffle 16 bytes at a time. Each block of four values comes from one window,
  // which lies within the step. Planes share their windows, and so do the blocks 2n and 2n + 1 of
  // interleaved values. The shuffles make each value 257 * pixel, or 0 in an unused lane.
  uint8_t windows[kValues / 4];
  uint8_t shuffles[4 * kValues];
};

ShuffleTable MakeShuffleTable(const TensorFormat& tensor, bool planar, PixelFormat format,
                              bool flip);

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_IMAGE_SHUFFLE_TABLE_H_
