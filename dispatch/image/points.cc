// Maps points and boxes between a draw's source and its output.

#include <algorithm>
#include <cmath>
#include <limits>

#include "dispatch/image/effects.h"
#include "dispatch/image/turn.h"
#include "dispatch/runtime/errors.h"
#include "dispatch/runtime/float_mode.h"
#include "fusenorm/pipeline.h"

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

AxisMap Across(const Draw& draw) {
  return {draw.crop.left,   draw.crop.width,   draw.resized.width,
          draw.window.left, draw.window.width, draw.augment.flip};
}

AxisMap Down(const Draw& draw) {
  return {draw.crop.top,   draw.crop.height,   draw.resized.height,
          draw.window.top, draw.window.height, draw.augment.flip_vertical};
}

Point ToWindow(const Draw& draw, Point point) {
  return {Across(draw).ToOutput(point.x), Down(draw).ToOutput(point.y)};
}

Point FromWindow(const Draw& draw, Point point) {
  return {Across(draw).ToSource(point.x), Down(draw).ToSource(point.y)};
}

Point ToUpright(const Draw& draw, Point point) {
  const internal::image::Turn turn(draw.orientation);
  return turn.ToUpright(point, turn.Swapped(draw.source));
}

Point ToStored(const Draw& draw, Point point) {
  const internal::image::Turn turn(draw.orientation);
  return turn.ToStored(point, turn.Swapped(draw.source));
}

enum class Direction { kToOutput, kToSource };

Point Warped(Point point, const Effect& warp, Direction direction) {
  const auto [a, b, c, d, e, f] = warp.values;
  if (direction == Direction::kToSource)
    return {a * point.x + b * point.y + c, d * point.x + e * point.y + f};
  const double x = point.x - c, y = point.y - f, determinant = a * e - b * d;
  return {(e * x - b * y) / determinant, (a * y - d * x) / determinant};
}

Point Moved(Point point, const Effect& effect, const Rect& window, Direction direction) {
  switch (effect.kind) {
    case EffectKind::kFlip:
      return {static_cast<double>(window.width) - point.x, point.y};
    case EffectKind::kFlipVertical:
      return {point.x, static_cast<double>(window.height) - point.y};
    case EffectKind::kAffine:
      return Warped(point, effect, direction);
    case EffectKind::kBrightness:
    case EffectKind::kContrast:
    case EffectKind::kSaturation:
    case EffectKind::kSharpness:
    case EffectKind::kHue:
    case EffectKind::kGrayscale:
    case EffectKind::kInvert:
    case EffectKind::kAutocontrast:
    case EffectKind::kEqualize:
    case EffectKind::kPosterize:
    case EffectKind::kSolarize:
    case EffectKind::kSolarizeAdd:
    case EffectKind::kGaussianBlur:
      break;
  }
  return point;
}

bool MovesPixels(const Effect& effect) {
  return internal::image::ReachOf(effect.kind) == internal::image::Reach::kWindow;
}

// A convex shape, which is what a box stays while it is warped and cut off.
class Outline {
 public:
  explicit Outline(const Box& box)
      : corners_{{box.left, box.top},
                 {box.right, box.top},
                 {box.right, box.bottom},
                 {box.left, box.bottom}} {}

  Point* begin() { return corners_; }
  Point* end() { return corners_ + count_; }

  void KeepWithin(const Rect& rect) {
    KeepSide(&Point::x, static_cast<double>(rect.left), 1);
    KeepSide(&Point::x, static_cast<double>(rect.left + rect.width), -1);
    KeepSide(&Point::y, static_cast<double>(rect.top), 1);
    KeepSide(&Point::y, static_cast<double>(rect.top + rect.height), -1);
  }

  Box Bounds() {
    Box box = {HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    for (const Point& corner : *this) {
      box = {std::min(box.left, corner.x), std::min(box.top, corner.y),
             std::max(box.right, corner.x), std::max(box.bottom, corner.y)};
    }
    return box.empty() ? Box() : box;
  }

 private:
  // Each cut adds one corner at most, and there are four for the crop, the window and each effect.
  static constexpr size_t kMostCorners = 4 + 4 * (2 + Effects::kMost);

  // Keeps what lies above `limit` on an axis if `sign` is 1, and below it if -1.
  void KeepSide(double Point::*axis, double limit, double sign) {
    const Outline before = *this;
    count_ = 0;
    for (size_t i = 0; i < before.count_; ++i) {
      const Point from = before.corners_[i], to = before.corners_[(i + 1) % before.count_];
      const double from_depth = sign * (from.*axis - limit), to_depth = sign * (to.*axis - limit);
      if (from_depth >= 0) Add(from);
      if (!(from_depth * to_depth < 0)) continue;
      const double share = from_depth / (from_depth - to_depth);
      Point crossing = {from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
      crossing.*axis = limit;
      Add(crossing);
    }
  }

  void Add(Point corner) {
    if (count_ < kMostCorners) corners_[count_++] = corner;
  }

  Point corners_[kMostCorners];
  size_t count_ = 4;
};

// These are never inlined, which keeps their arithmetic within their callers' DefaultFloatMode.

[[gnu::noinline]] void MapToOutput(const Draw& draw, Point& point) {
  point = ToWindow(draw, ToUpright(draw, point));
  for (const Effect& effect : draw.effects)
    point = Moved(point, effect, draw.window, Direction::kToOutput);
}

[[gnu::noinline]] void MapToSource(const Draw& draw, Point& point) {
  for (size_t i = draw.effects.size(); i-- > 0;)
    point = Moved(point, draw.effects[i], draw.window, Direction::kToSource);
  point = ToStored(draw, FromWindow(draw, point));
}

[[gnu::noinline]] void MapToOutput(const Draw& draw, Box& box) {
  const Rect output = {0, 0, draw.window.height, draw.window.width};
  Outline outline(box);
  for (Point& corner : outline) corner = ToUpright(draw, corner);
  outline.KeepWithin(draw.crop);
  for (Point& corner : outline) corner = ToWindow(draw, corner);
  outline.KeepWithin(output);
  for (const Effect& effect : draw.effects) {
    for (Point& corner : outline) corner = Moved(corner, effect, draw.window, Direction::kToOutput);
    if (MovesPixels(effect)) outline.KeepWithin(output);
  }
  box = outline.Bounds();
}

[[gnu::noinline]] void MapToSource(const Draw& draw, Box& box) {
  const Rect output = {0, 0, draw.window.height, draw.window.width};
  Outline outline(box);
  outline.KeepWithin(output);
  for (size_t i = draw.effects.size(); i-- > 0;) {
    const Effect& effect = draw.effects[i];
    for (Point& corner : outline) corner = Moved(corner, effect, draw.window, Direction::kToSource);
    if (MovesPixels(effect)) outline.KeepWithin(output);
  }
  for (Point& corner : outline) corner = FromWindow(draw, corner);
  outline.KeepWithin(draw.crop);
  for (Point& corner : outline) corner = ToStored(draw, corner);
  box = outline.Bounds();
}

// A box without area stays one, however a warp turns it.
bool HasArea(const Box& box) {
  const double area = (box.right - box.left) * (box.bottom - box.top);
  return area != 0 && std::isfinite(area);
}

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr Box kRefusedBox = {kNaN, kNaN, kNaN, kNaN};

}  // namespace

Status Box::Check() const noexcept {
  const bool is_finite =
      std::isfinite(left) && std::isfinite(top) && std::isfinite(right) && std::isfinite(bottom);
  if (is_finite && left <= right && top <= bottom) return {};
  return internal::Invalid(
      "the box has left %g, top %g, right %g and bottom %g; expected two finite corners, "
      "with left <= right and top <= bottom, and not a corner and a size",
      left, top, right, bottom);
}

Point Draw::ToOutput(Point in_source) const noexcept {
  const internal::DefaultFloatMode mode;
  MapToOutput(*this, in_source);
  return in_source;
}

Point Draw::ToSource(Point in_output) const noexcept {
  const internal::DefaultFloatMode mode;
  MapToSource(*this, in_output);
  return in_output;
}

Box Draw::BoxToOutput(Box in_source) const noexcept {
  const internal::DefaultFloatMode mode;
  if (!in_source.Check().ok()) return kRefusedBox;
  if (!HasArea(in_source)) return {};
  MapToOutput(*this, in_source);
  return in_source;
}

Box Draw::BoxToSource(Box in_output) const noexcept {
  const internal::DefaultFloatMode mode;
  if (!in_output.Check().ok()) return kRefusedBox;
  if (!HasArea(in_output)) return {};
  MapToSource(*this, in_output);
  return in_output;
}

}  // namespace fusenorm
