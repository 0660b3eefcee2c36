// The byte shuffles that take 16 pixels to the output's order. The pixel format, the flip and the
// colour order all live in these tables, so one loop serves every combination of them.

#ifndef FUSENORM_KERNELS_IMAGE_SHUFFLE_TABLE_H_
#define FUSENORM_KERNELS_IMAGE_SHUFFLE_TABLE_H_

#include <cstdint>

#include "kernels/image/tensor_format.h"

namespace fusenorm::internal {

// The vector kernel works in steps of this many pixels, on every target.
inline constexpr int kStepPixels = 16;

// A step's values, in the output's order, are cut into blocks of four. Each block is a shuffle of
// one window: 16 bytes that lie within the step's pixels.
struct ShuffleTable {
  static constexpr int kBlocks = 16;

  // The indexes of each window's four 32-bit words, from the step's lowest address. Planes share
  // their windows, and so do the blocks 2n and 2n + 1 of interleaved values.
  int32_t window_words[4 * kBlocks];
  // Makes each value 257 * pixel, or 0 in an unused lane.
  uint8_t shuffles[16 * kBlocks];
};

ShuffleTable MakeShuffleTable(const TensorFormat& tensor, bool planar, PixelFormat format,
                              bool flip);

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_IMAGE_SHUFFLE_TABLE_H_
