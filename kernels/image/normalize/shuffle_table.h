// The byte shuffles that take 16 pixels to the output's order. The pixel format, the flip and the
// colour order all live in these tables, so one loop serves every combination of them.

#ifndef FUSENORM_KERNELS_IMAGE_NORMALIZE_SHUFFLE_TABLE_H_
#define FUSENORM_KERNELS_IMAGE_NORMALIZE_SHUFFLE_TABLE_H_

#include <cstdint>

#include "kernels/image/tensor_format.h"

namespace fusenorm::internal::image {

// The vector kernel works in chunks of this many pixels, on every target.
inline constexpr int kChunkPixels = 16;

// A chunk's values are numbered in the output's order, and its bytes from the lowest address.
struct ShuffleTable {
  static constexpr int kValues = 4 * kChunkPixels;

  int32_t pixel_starts[kChunkPixels];  // in the output's order
  int32_t bytes[kValues];              // where each value's byte is; -1 for an unused value

  // For CPUs that shuffle 16 bytes at a time. Each block of four values comes from one load of 16
  // bytes within the chunk, and `loads` has its offset. All planes use the same loads, and so do
  // the blocks 2n and 2n + 1 of interleaved values. The shuffles make a value 257 * pixel, or 0 if
  // it is unused.
  uint8_t loads[kValues / 4];
  uint8_t shuffles[4 * kValues];
};

ShuffleTable MakeShuffleTable(const TensorFormat& tensor, bool planar, PixelFormat format,
                              bool flip);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_NORMALIZE_SHUFFLE_TABLE_H_
