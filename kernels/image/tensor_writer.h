// Sends rows of pixels through the fused kernel into one image's tensor.

#ifndef FUSENORM_KERNELS_IMAGE_TENSOR_WRITER_H_
#define FUSENORM_KERNELS_IMAGE_TENSOR_WRITER_H_

#include <cstdint>

#include "kernels/image/normalize.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal {

struct TensorWriter {
  // `rows` become the rows from `top` on, counted before the vertical flip.
  void Write(const ImageView& rows, int64_t top) const;

  Target target;
  const NormalizePlan& plan;
  Tensor tensor;
  const Augment& augment;
  bool stream;
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_IMAGE_TENSOR_WRITER_H_
