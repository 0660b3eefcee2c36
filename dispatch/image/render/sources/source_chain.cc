#include "dispatch/image/render/sources/source_chain.h"

#include "dispatch/image/checks.h"

namespace fusenorm::internal::image {
namespace {

constexpr int kAllPlanes = SourceReaders::kAllPlanes;

PixelFormat WithoutAlpha(PixelFormat format) {
  if (PixelBytes(format) != 4) return format;
  return LayoutOf(format).blue_first ? PixelFormat::kBGR : PixelFormat::kRGB;
}

bool IsVerticalFirst(Size from, Size to, PassOrder order) {
  const int64_t lost_rows = from.height - to.height, lost_columns = from.width - to.width;
  if (lost_rows <= 0 || lost_columns == 0) return false;
  switch (order) {
    case PassOrder::kPillow12:
      return from.height > 100 * from.width;
    case PassOrder::kPillow13:
      return lost_rows > 2 * lost_columns;
    case PassOrder::kHorizontalFirst:
      return false;
  }
  FUSENORM_UNREACHABLE();
}

}  // namespace

SourceChain::SourceChain(Target target, const Source& image, const Draw& draw,
                         const RenderStyle& style, int channel_count, Arena& arena)
    : target_(target),
      draw_(draw),
      style_(style),
      filtering_{draw.filter.value_or(style.filter), style.antialias, style.rules.weighting},
      resizes_(SizeOf(draw.crop) != draw.resized),
      is_vertical_first_(IsVerticalFirst(SizeOf(draw.crop), draw.resized, style.rules.order)),
      arena_(arena),
      readers_(target, image, draw.orientation, channel_count == 4, style, arena),
      resizes_planes_(resizes_ && filtering_.filter != Filter::kNearest && readers_.planes() > 1),
      format_(readers_.format()) {
  const bool ends_by_joining = resizes_planes_ && !is_vertical_first_;
  if (resizes_ && channel_count != 4 && !ends_by_joining) format_ = WithoutAlpha(format_);
}

RowSource& SourceChain::Build(Interval rows, Interval columns, int64_t held_rows) {
  if (!resizes_) return Read(kAllPlanes, rows, columns, held_rows);
  const PixelFormat read_format = readers_.format();
  ResizeRequest request = {
      SizeOf(draw_.crop), draw_.resized, 1, read_format, format_, rows, columns, held_rows};
  if (filtering_.filter == Filter::kNearest) {
    NearestResizer& resizer =
        nearest_resizers_.Add(target_, request, style_.rules.NearestRule(draw_.resized), arena_);
    resizer.SetSource(Read(kAllPlanes, resizer.SourceRows(), resizer.SourceColumns(),
                           NearestResizer::kHeldSourceRows));
    return resizer;
  }
  if (!is_vertical_first_) return ResizeCrop(request);

  // A Resizer filters horizontally first. So one changes only the height, and the next the width.
  request.from.height = request.to.height;
  request.source_format = resizes_planes_ ? read_format : format_;
  Resizer& second = resizers_.Add(target_, request, filtering_, arena_);
  second.SetSource(
      0, ResizeCrop({SizeOf(draw_.crop), request.from, 1, read_format, request.source_format,
                     second.SourceRows(), second.SourceColumns(), second.HeldSourceRows()}));
  return second;
}

void SourceChain::ShareWeights(LastWeights& last) {
  for (size_t i = 0; i < last.size(); ++i) {
    if (i < resizers_.size()) {
      resizers_[i].ShareWeights(last[i]);
    } else {
      last[i] = {};
    }
  }
}

RowSource& SourceChain::ResizeCrop(ResizeRequest request) {
  if (resizes_planes_) {
    request.planes = readers_.planes();
    request.source_format = PixelFormat::kGray;
  }
  request.source_can_skip = readers_.can_skip_columns();
  Resizer& resizer = resizers_.Add(target_, request, filtering_, arena_);
  for (int plane = 0; plane < request.planes; ++plane) {
    resizer.SetSource(
        plane, Read(resizes_planes_ ? plane : kAllPlanes, resizer.SourceRows(),
                    resizer.SourceColumns(), resizer.HeldSourceRows(), resizer.TappedColumns()));
  }
  return resizer;
}

RowSource& SourceChain::Read(int plane, Interval rows, Interval columns, int64_t held_rows,
                             const std::optional<TappedPixels>& tapped) {
  const Rect box = {draw_.crop.top + rows.begin, draw_.crop.left + columns.begin, rows.size(),
                    columns.size()};
  return readers_.Read({plane, box, rows.begin, held_rows, tapped});
}

}  // namespace fusenorm::internal::image
