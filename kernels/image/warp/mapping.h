// Where in the source each point of an affine warp's output lies. A pixel is a unit square, so the
// first one's centre is (0.5, 0.5).

#ifndef FUSENORM_KERNELS_IMAGE_WARP_MAPPING_H_
#define FUSENORM_KERNELS_IMAGE_WARP_MAPPING_H_

#include <cmath>
#include <cstdint>

#include "fusenorm/effects.h"

namespace fusenorm::internal::image {

// The source's x or y. The order of the operations is Pillow's, and decides the last bit.
struct Coordinate {
  double At(double x, double y) const { return per_column * x + per_row * y + offset; }
  double AtCentre(int64_t column, int64_t row) const {
    return At(static_cast<double>(column) + 0.5, static_cast<double>(row) + 0.5);
  }
  // No term of a position in the window is larger than this, nor any sum of them.
  double Reach(Size size) const {
    const Coordinate farthest = {std::abs(per_column), std::abs(per_row), std::abs(offset)};
    return farthest.AtCentre(size.width, size.height);
  }
  // Whether every centre of the output falls on a centre of the source.
  bool HitsOnlyCentres() const {
    const auto is_whole = [](double value) { return value == std::floor(value); };
    return is_whole(per_column) && is_whole(per_row) && is_whole(2 * offset) &&
           is_whole(AtCentre(0, 0) - 0.5);
  }

  double per_column;
  double per_row;
  double offset;
};

struct Mapping {
  explicit Mapping(const Effect& effect)
      : x{effect.values[0], effect.values[1], effect.values[2]},
        y{effect.values[3], effect.values[4], effect.values[5]} {}

  Coordinate x;
  Coordinate y;
};

// False for a NaN, which a huge matrix can make.
inline bool IsWithin(double position, int64_t length) {
  return position >= 0 && position < static_cast<double>(length);
}

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_WARP_MAPPING_H_
