// Sends rows of pixels through the fused kernel into one image's tensor.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_TENSOR_WRITER_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_TENSOR_WRITER_H_

#include <cstdint>

#include "dispatch/image/render/patch_writer.h"
#include "kernels/image/normalize/normalize.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

struct TensorWriter {
  // `rows` become the rows from `top` on, counted before the vertical flip.
  void Write(const ImageView& rows, int64_t top) const;

  Target target;
  const NormalizePlan& plan;
  Tensor tensor;
  const Augment& augment;
  bool stream;
  const PatchWriter* patches = nullptr;  // for an output in their order, which is never erased
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_TENSOR_WRITER_H_
