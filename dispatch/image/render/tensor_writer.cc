#include "dispatch/image/render/tensor_writer.h"

#include <algorithm>

#include "kernels/image/noise/noise.h"

namespace fusenorm::internal::image {

void TensorWriter::Write(const ImageView& rows, int64_t top) const {
  NormalizeJob job = {&plan, tensor, rows, top, augment.flip, {}, stream};
  if (augment.flip_vertical) {
    job.rows = UpsideDown(rows);
    job.top = tensor.size.height - top - rows.height;
  }
  if (patches != nullptr) return patches->Write(job);
  const auto normalize = kNormalizeKernels[target]->normalize;
  const int64_t width = tensor.size.width, bottom = job.top + rows.height;
  int64_t written = job.top * width;

  const Rect& erase = augment.erase;
  const int64_t erased_top = std::max(erase.top, job.top);
  const int64_t erased_bottom = std::min(erase.top + erase.height, bottom);
  if (erased_top < erased_bottom && erase.width > 0) {
    const Rect box = {erased_top, erase.left, erased_bottom - erased_top, erase.width};
    if (plan.format.erase_with_noise) {
      // The pixels and the noise share cache lines, which non-temporal stores cannot.
      job.stream = false;
      for (int64_t row = erased_top; row < erased_bottom; ++row) {
        const int64_t box_begin = row * width + box.left;
        if (written < box_begin) normalize(job, written, box_begin);
        written = box_begin + box.width;
      }
      kNoiseKernels[target]->fill(plan.format, tensor, box, augment.noise_key);
    } else {
      job.erase = box;
    }
  }
  if (written < bottom * width) normalize(job, written, bottom * width);
}

}  // namespace fusenorm::internal::image
