#include "dispatch/image/draw.h"

#include "dispatch/image/checks.h"
#include "dispatch/runtime/errors.h"
#include "dispatch/runtime/float_mode.h"

namespace fusenorm {
namespace {

// One axis of a draw.
struct AxisMap {
  AxisMap(int64_t crop_at, int64_t crop, int64_t resized, int64_t window_at, int64_t window,
          bool flipped)
      : crop_begin(static_cast<double>(crop_at)),
        crop_length(static_cast<double>(crop)),
        resized_length(static_cast<double>(resized)),
        window_begin(static_cast<double>(window_at)),
        window_length(static_cast<double>(window)),
        flip(flipped) {}

  double Flipped(double at) const { return flip ? window_length - at : at; }
  double ToOutput(double at) const {
    return Flipped((at - crop_begin) * resized_length / crop_length - window_begin);
  }
  double ToSource(double at) const {
    return (Flipped(at) + window_begin) * crop_length / resized_length + crop_begin;
  }

  double crop_begin, crop_length, resized_length, window_begin, window_length;
  bool flip;
};

Point Map(const Draw& draw, Point point, double (AxisMap::*direction)(double) const) {
  // Volatile holds the arithmetic within the mode's lifetime.
  volatile double x = point.x, y = point.y;
  {
    const internal::DefaultFloatMode mode;
    const AxisMap across(draw.crop.left, draw.crop.width, draw.resized.width, draw.window.left,
                         draw.window.width, draw.augment.flip);
    const AxisMap down(draw.crop.top, draw.crop.height, draw.resized.height, draw.window.top,
                       draw.window.height, draw.augment.flip_vertical);
    x = (across.*direction)(x);
    y = (down.*direction)(y);
  }
  return {x, y};
}

}  // namespace

Point Draw::ToOutput(Point in_source) const noexcept {
  return Map(*this, in_source, &AxisMap::ToOutput);
}

Point Draw::ToSource(Point in_output) const noexcept {
  return Map(*this, in_output, &AxisMap::ToSource);
}

Status internal::image::CheckDraw(const Draw& draw, Size image, bool erases) {
  if (draw.source != image) {
    return Invalid("draw was made for a source of height %" PRId64 " and width %" PRId64
                   "; the image has height %" PRId64 " and width %" PRId64,
                   draw.source.height, draw.source.width, image.height, image.width);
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
  if (!erases) return {};
  return CheckBoxInside("draw erase", draw.augment.erase, "window", SizeOf(draw.window));
}

}  // namespace fusenorm
