#include "dispatch/image/draw.h"

#include "dispatch/image/checks.h"
#include "dispatch/image/effects.h"
#include "dispatch/runtime/errors.h"

namespace fusenorm::internal::image {

Status TakeOrientation(Orientation of_image, Draw& draw) {
  FUSENORM_RETURN_IF_ERROR(CheckOrientation("draw orientation", draw.orientation));
  if (draw.orientation == Orientation::kNone) draw.orientation = of_image;
  if (of_image == Orientation::kNone || of_image == draw.orientation) return {};
  return Invalid("draw was made for orientation %d; the image has orientation %d",
                 static_cast<int>(draw.orientation), static_cast<int>(of_image));
}

Status CheckDraw(const Draw& draw, Size image, bool erases) {
  if (draw.source != image) {
    return Invalid("draw was made for a source of height %" PRId64 " and width %" PRId64
                   "; the image has height %" PRId64 " and width %" PRId64 "%s",
                   draw.source.height, draw.source.width, image.height, image.width,
                   draw.orientation == Orientation::kNone ? "" : " once it is turned");
  }
  FUSENORM_RETURN_IF_ERROR(CheckSize("draw crop", SizeOf(draw.crop)));
  FUSENORM_RETURN_IF_ERROR(CheckBoxInside("draw crop", draw.crop, "source", image));
  FUSENORM_RETURN_IF_ERROR(CheckSize("draw resized", draw.resized, kMaxResizedSide));
  FUSENORM_RETURN_IF_ERROR(CheckSize("draw window", SizeOf(draw.window)));
  constexpr int64_t kFarthest = 2 * kMaxResizedSide;
  for (const int64_t offset : {draw.window.top, draw.window.left}) {
    if (offset < -kFarthest || offset > kFarthest) {
      return Invalid("draw window has top %" PRId64 " and left %" PRId64
                     "; expected each within %" PRId64 " of 0",
                     draw.window.top, draw.window.left, kFarthest);
    }
  }
  if (draw.filter) FUSENORM_RETURN_IF_ERROR(CheckFilter("draw filter", *draw.filter));
  FUSENORM_RETURN_IF_ERROR(CheckEffects(draw.effects, SizeOf(draw.window)));
  if (!erases) return {};
  return CheckBoxInside("draw erase", draw.augment.erase, "window", SizeOf(draw.window));
}

}  // namespace fusenorm::internal::image
