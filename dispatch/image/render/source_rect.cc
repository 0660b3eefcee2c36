#include "dispatch/image/render/source_rect.h"

#include "dispatch/image/render/padding.h"
#include "dispatch/image/turn.h"
#include "kernels/image/resize/axis.h"

namespace fusenorm::internal::image {

Rect SourceRectOf(const Draw& draw, const RenderStyle& style) {
  const Filter filter = draw.filter.value_or(style.filter);
  // Along one axis, from the window back to the crop.
  const auto read = [&](int64_t cropped, int64_t resized, int64_t start, int64_t length) {
    const Interval shown = PaddedAxis{resized, {start, start + length}, style.padding_mode}.Shown();
    if (shown.size() == 0 || cropped == resized) return shown;
    if (filter == Filter::kNearest)
      return NearestAxis(cropped, resized, style.rules.NearestRule(draw.resized)).SourcesOf(shown);
    return Axis(cropped, resized, {filter, style.antialias, style.rules.weighting}).Taps(shown);
  };
  const Rect &crop = draw.crop, &window = draw.window;
  const Interval rows = read(crop.height, draw.resized.height, window.top, window.height);
  const Interval columns = read(crop.width, draw.resized.width, window.left, window.width);
  if (rows.size() == 0 || columns.size() == 0) return {};
  const Turn turn(draw.orientation);
  return turn.ToStored(
      Rect{crop.top + rows.begin, crop.left + columns.begin, rows.size(), columns.size()},
      turn.Swapped(draw.source));
}

}  // namespace fusenorm::internal::image
