// How a Gaussian blur divides its window and its `work`.
//
// It goes through the window in strips of columns. Each row of a strip is turned into floats, and
// blurred sideways into a ring of rows. Each output row is a sum down that ring.

#ifndef FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_PLAN_H_
#define FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_PLAN_H_

#include <cstdint>

#include "fusenorm/effects.h"

namespace fusenorm::internal::image {

struct GaussianPlan {
  // Strips are a multiple of this wide, which is two of the widest vectors.
  static constexpr int64_t kColumnUnit = 32;

  GaussianPlan(const Effect& effect, Size size);

  int64_t radius_x;
  int64_t radius_y;
  int64_t ring_rows;
  int64_t strip_columns;
  int64_t line_columns;  // of a strip's row with the radius on each side

  // Where each part of `work` starts, in floats. The weights along x come first.
  int64_t weights_y;
  int64_t row_starts;  // where in the ring each of the kernel's rows lies
  int64_t line;        // line_columns for each channel
  int64_t ring;        // four floats for each pixel
  int64_t end;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_BLUR_GAUSSIAN_PLAN_H_
