// The matrices of the usual warps. Each leads from the output back to the input, as kAffine's does.

#ifndef FUSENORM_DISPATCH_IMAGE_STEPS_MATRICES_H_
#define FUSENORM_DISPATCH_IMAGE_STEPS_MATRICES_H_

#include <array>

#include "fusenorm/image.h"
#include "kernels/portable_math.h"

namespace fusenorm::internal::image {

using Matrix = std::array<double, 6>;

inline Point CentreOf(Size size) {
  return {static_cast<double>(size.width) / 2, static_cast<double>(size.height) / 2};
}

// Moves the image right and down.
inline Matrix Shift(double x, double y) { return {1, 0, 0 - x, 0, 1, 0 - y}; }

// About the top left corner.
inline Matrix ShearX(double slope) { return {1, slope, 0, 0, 1, 0}; }
inline Matrix ShearY(double slope) { return {1, 0, 0, slope, 1, 0}; }

// The warp (a, b; d, e) that takes the input's point `from` to the output's point `to`.
inline Matrix Pinned(double a, double b, double d, double e, Point from, Point to) {
  return {a, b, from.x - (a * to.x + b * to.y), d, e, from.y - (d * to.x + e * to.y)};
}

// Anticlockwise.
inline Matrix Rotation(double degrees, Point centre) {
  const auto [sine, cosine] = OfDegrees(degrees);
  return Pinned(cosine, -sine, sine, cosine, centre, centre);
}

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_STEPS_MATRICES_H_
