// The fused kernel: flip, ToTensor, Normalize and erase, from pixels to the tensor.

#ifndef FUSENORM_KERNELS_IMAGE_NORMALIZE_NORMALIZE_H_
#define FUSENORM_KERNELS_IMAGE_NORMALIZE_NORMALIZE_H_

#include <cstdint>

#include "kernels/image/normalize/formula.h"
#include "kernels/image/normalize/shuffle_table.h"
#include "kernels/image/pixels.h"
#include "kernels/image/tensor_format.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

// All that can be worked out before the image is known, for every target.
struct NormalizePlan {
  explicit NormalizePlan(const TensorFormat& tensor_format);

  TensorFormat format;
  Arithmetic modern;  // see ChooseArithmetic
  Arithmetic basic;
  ShuffleTable planar[kPixelFormatCount][2];  // by pixel format and flip
  ShuffleTable interleaved[kPixelFormatCount][2];
};

struct NormalizeJob {
  const NormalizePlan* plan;
  Tensor tensor;
  ImageView rows;  // as wide as the tensor
  int64_t top;     // the tensor's row that the first of `rows` goes to
  bool flip;
  Rect erase;   // filled with Channel::erased
  bool stream;  // allows non-temporal stores, which need a FinishStreaming() after the last call
};

struct NormalizeKernels {
  // Writes the tensor's pixels from `begin` up to `end`.
  void (*normalize)(const NormalizeJob& job, int64_t begin, int64_t end);
};

extern const NormalizeKernels kNormalizeReference;
extern const PerTarget<const NormalizeKernels*> kNormalizeKernels;

void FinishStreaming();

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_NORMALIZE_NORMALIZE_H_
