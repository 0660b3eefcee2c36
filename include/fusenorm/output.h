// Where a Pipeline writes, for tensors that do not simply follow each other in a Buffer.

#ifndef FUSENORM_INCLUDE_FUSENORM_OUTPUT_H_
#define FUSENORM_INCLUDE_FUSENORM_OUTPUT_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "fusenorm/image.h"
#include "fusenorm/types.h"

namespace fusenorm {

// The order in which a vision transformer takes its input: one square patch after another.
//
// The patches come in blocks of `merge` by `merge`. Both the blocks and the patches within each go
// row by row. A patch is (channels, frames, side, side) in Layout::kNCHW, and (frames, side, side,
// channels) in the other layouts.
struct Patches {
  int64_t side = 0;  // side * merge must divide the height and the width of the pipeline's output
  int64_t merge = 1;
  // A call's images are one clip, and each run of this many shares its patches. The last image is
  // repeated to fill its run, so a single image is written `frames` times.
  int64_t frames = 1;
};

// The gaps that the strides leave are never written, but no image may lie in one.
struct OutputView {
  OutputView(Buffer packed) noexcept : memory(packed) {}
  OutputView(void* data, size_t bytes) noexcept : memory{data, bytes} {}

  Buffer memory;  // from the first value on

  // In bytes, and multiples of the element's size. 0 puts each right after the one before.
  int64_t row_stride = 0;
  int64_t plane_stride = 0;  // from one channel to the next, in Layout::kNCHW
  int64_t image_stride = 0;  // in a batch

  // Lets a batch's outputs differ in size. Each is written at the top left of a tensor of this
  // size, and the rest of that tensor is 0, or if it is quantized the zero point.
  std::optional<Size> padded_size;
  // Unless it is empty, this gets a packed (images, height, width) array, with 1 where a tensor
  // shows its image's output and 0 in the rest. It is what DETR calls the pixel mask.
  Span<int64_t> mask;

  // If it is set, only `memory` may be set with it, and the pipeline may not erase.
  std::optional<Patches> patches;
};

}  // namespace fusenorm

#endif  // FUSENORM_INCLUDE_FUSENORM_OUTPUT_H_
