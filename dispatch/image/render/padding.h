// What a window sees along one axis of an image that it may overhang.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_PADDING_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_PADDING_H_

#include <cstdint>

#include "fusenorm/steps.h"
#include "kernels/image/pixels.h"

namespace fusenorm::internal::image {

// Neighbouring positions that show the fill, or the pixels first, first + direction and so on.
struct Piece {
  int64_t length;
  bool is_fill;
  int64_t first;
  int64_t direction;  // 1, -1, or 0 to repeat one pixel

  Interval Pixels() const;
};

struct PaddedAxis {
  // The longest piece that begins at `position` and stays within the window.
  Piece PieceAt(int64_t position) const;
  // The least interval that holds every pixel the window shows; empty if it shows none.
  Interval Shown() const;
  bool Overhangs() const { return window.begin < 0 || window.end > length; }

  int64_t length;  // of the image
  Interval window;
  PaddingMode mode;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_PADDING_H_
