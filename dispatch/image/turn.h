// The geometry of an Orientation.

#ifndef FUSENORM_DISPATCH_IMAGE_TURN_H_
#define FUSENORM_DISPATCH_IMAGE_TURN_H_

#include "fusenorm/image.h"

namespace fusenorm::internal::image {

// From the stored image to the upright one: first the flips, and then the transposition.
struct Turn {
  constexpr explicit Turn(Orientation orientation)
      : flips(orientation == Orientation::kFlip || orientation == Orientation::kRotate180 ||
              orientation == Orientation::kTransverse ||
              orientation == Orientation::kRotateCounterclockwise),
        flips_vertically(orientation == Orientation::kRotate180 ||
                         orientation == Orientation::kFlipVertical ||
                         orientation == Orientation::kRotateClockwise ||
                         orientation == Orientation::kTransverse),
        transposes(orientation >= Orientation::kTranspose) {}

  // The upright size from the stored one, or the other way round.
  Size Swapped(Size size) const { return transposes ? Size{size.width, size.height} : size; }

  // In these, `stored` is the whole image's size.
  Rect ToStored(Rect box, Size stored) const {
    if (transposes) box = {box.left, box.top, box.width, box.height};
    if (flips) box.left = stored.width - box.left - box.width;
    if (flips_vertically) box.top = stored.height - box.top - box.height;
    return box;
  }
  Point ToStored(Point point, Size stored) const { return Flipped(Transposed(point), stored); }
  Point ToUpright(Point point, Size stored) const { return Transposed(Flipped(point, stored)); }

  bool flips;
  bool flips_vertically;
  bool transposes;

 private:
  Point Transposed(Point point) const { return transposes ? Point{point.y, point.x} : point; }
  Point Flipped(Point point, Size stored) const {
    return {flips ? static_cast<double>(stored.width) - point.x : point.x,
            flips_vertically ? static_cast<double>(stored.height) - point.y : point.y};
  }
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_TURN_H_
