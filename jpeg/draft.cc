#include "jpeg/draft.h"

#include <algorithm>

#include "dispatch/image/turn.h"

namespace fusenorm::internal::jpeg {
namespace {

// One axis of the upright image. `is_reversed` says that the file stores it from its far end.
void ShrinkAxis(int64_t shrink, bool is_reversed, int64_t resized, int64_t& length, int64_t& start,
                int64_t& cropped) {
  // The shrunk pixels are laid from the first stored one, so the edges are rounded from there.
  const int64_t first = is_reversed ? length - start - cropped : start, last = first + cropped;
  const int64_t shrunk_length = (length + shrink - 1) / shrink;
  const int64_t begin = (first + shrink / 2) / shrink;
  int64_t end = (last + shrink / 2) / shrink;
  // The last shrunk pixel may reach past the image. Pillow's draft shows all of it, and so do we
  // unless that would move the edge by over half a pixel of the output.
  const int64_t overhang = shrunk_length * shrink - length;
  if (last == length && 2 * overhang * resized <= shrink * (shrunk_length - begin))
    end = shrunk_length;
  length = shrunk_length;
  start = is_reversed ? length - end : begin;
  cropped = end - begin;
}

}  // namespace

int DraftShrink(const Draw& draw) {
  const int64_t most =
      std::min(draw.crop.height / draw.resized.height, draw.crop.width / draw.resized.width);
  return most >= 8 ? 8 : most >= 4 ? 4 : most >= 2 ? 2 : 1;
}

Draw Shrunk(Draw draw, int shrink) {
  const image::Turn turn(draw.orientation);
  ShrinkAxis(shrink, turn.transposes ? turn.flips : turn.flips_vertically, draw.resized.height,
             draw.source.height, draw.crop.top, draw.crop.height);
  ShrinkAxis(shrink, turn.transposes ? turn.flips_vertically : turn.flips, draw.resized.width,
             draw.source.width, draw.crop.left, draw.crop.width);
  return draw;
}

}  // namespace fusenorm::internal::jpeg
