// From the caller's OutputView to a Tensor for each image of a call.

#ifndef FUSENORM_DISPATCH_IMAGE_OUTPUTS_H_
#define FUSENORM_DISPATCH_IMAGE_OUTPUTS_H_

#include <cstddef>
#include <cstdint>

#include "dispatch/image/views.h"
#include "dispatch/runtime/errors.h"
#include "fusenorm/output.h"
#include "kernels/image/tensor_format.h"
#include "kernels/interval.h"

namespace fusenorm::internal::image {

// A checked OutputView, with its strides spelled out.
struct Outputs {
  // The top left corner of an image's tensor, which is all of it unless the batch is padded.
  Tensor TensorOf(size_t image, Size shown) const {
    return {first.data + static_cast<int64_t>(image) / frames * image_stride, shown,
            first.row_stride, first.plane_stride};
  }

  // Writes these rows of the padding around that corner, and of the mask.
  void Pad(const TensorFormat& format, size_t image, Size shown, Interval rows) const;

  Tensor first;
  int64_t image_stride;
  size_t bytes;  // from the first value to the last
  Span<int64_t> mask;
  int64_t frames = 1;  // how many images share a tensor, as they do in patches
};

// `output` has room for `count` tensors of this size, which overlap neither each other nor the
// mask.
Result<Outputs> CheckOutputRoom(const OutputView& output, const TensorFormat& format, Size size,
                                size_t count);

// `output` can take a tensor for each of the images, and overlaps none of them.
template <typename Image>
Result<Outputs> CheckOutputs(const OutputView& output, const TensorFormat& format, Size size,
                             Span<const Image> images) {
  Result<Outputs> outputs = CheckOutputRoom(output, format, size, images.size());
  for (size_t i = 0; outputs.ok() && i < images.size(); ++i) {
    const Span<int64_t> mask = outputs->mask;
    if (Overlaps({output.memory.data, outputs->bytes}, images[i]))
      return Invalid("output overlaps the pixels of image %zu; expected separate memory", i);
    if (!mask.empty() && Overlaps({mask.data(), mask.size() * sizeof(int64_t)}, images[i]))
      return Invalid("mask overlaps the pixels of image %zu; expected separate memory", i);
  }
  return outputs;
}

// The patches have sensible sizes, and the output asks for nothing that they rule out.
Status CheckPatches(const OutputView& output, Patches patches);

// Image `index` of a batch gives an output of this size.
Status CheckFitsPadding(size_t index, Size size, Size padded);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_OUTPUTS_H_
