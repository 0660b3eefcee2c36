#include "kernels/image/blur/gaussian_plan.h"

#include <algorithm>

#include "kernels/image/blur/gaussian_weights.h"
#include "kernels/numbers.h"

namespace fusenorm::internal::image {
namespace {

// Strips of equal width, whose ring fits the first-level cache if it can.
int64_t StripColumns(int64_t width, int64_t ring_rows) {
  constexpr int64_t kRingPixels = 2400, kUnit = GaussianPlan::kColumnUnit;
  const int64_t widest = std::clamp<int64_t>(kRingPixels / ring_rows / kUnit, 1, 8) * kUnit;
  return RoundUp(DivideUp(width, DivideUp(width, widest)), kUnit);
}

}  // namespace

GaussianPlan::GaussianPlan(const Effect& effect, Size size)
    : radius_x(GaussianRadius(effect.values[0], effect.values[2])),
      radius_y(GaussianRadius(effect.values[0], effect.values[1])),
      ring_rows(std::min(2 * radius_y + 1, size.height)),
      strip_columns(StripColumns(size.width, ring_rows)),
      line_columns(strip_columns + 2 * RoundUp(radius_x, 16)),
      weights_y(radius_x + 1),
      row_starts(weights_y + radius_y + 1),
      line(RoundUp(row_starts + 2 * radius_y + 1, 16)),
      ring(line + 4 * line_columns),
      end(ring + 4 * ring_rows * strip_columns) {}

}  // namespace fusenorm::internal::image
