// How Pillow finds the source pixels of a nearest warp. It has three ways, whose roundings differ.

#ifndef FUSENORM_KERNELS_IMAGE_WARP_NEAREST_RULE_H_
#define FUSENORM_KERNELS_IMAGE_WARP_NEAREST_RULE_H_

#include <cstdint>

#include "kernels/image/warp/mapping.h"

namespace fusenorm::internal::image {

// Each starts at the first pixel's centre, and adds an increment for each column and each row.
enum class NearestRule {
  kScaling,     // in doubles, when neither axis depends on the other
  kFixedPoint,  // with 16 bits on each side of the point, when the window's corners fit in that
  kDoubles,
};

NearestRule ChooseNearestRule(const Mapping& mapping, Size size);

// A Coordinate under kFixedPoint. Its sums wrap around as Pillow's do.
struct FixedCoordinate {
  explicit FixedCoordinate(const Coordinate& coordinate);

  uint32_t At(int64_t column, int64_t row) const {
    return first + static_cast<uint32_t>(column) * per_column +
           static_cast<uint32_t>(row) * per_row;
  }
  int64_t PixelAt(int64_t column, int64_t row) const {
    return static_cast<int32_t>(At(column, row)) >> 16;
  }

  uint32_t per_column;
  uint32_t per_row;
  uint32_t first;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_WARP_NEAREST_RULE_H_
