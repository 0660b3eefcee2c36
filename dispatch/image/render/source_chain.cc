#include "dispatch/image/render/source_chain.h"

#include <algorithm>

#include "dispatch/image/checks.h"

namespace fusenorm::internal::image {
namespace {

PixelFormat WithoutAlpha(PixelFormat format) {
  if (PixelBytes(format) != 4) return format;
  return LayoutOf(format).blue_first ? PixelFormat::kBGR : PixelFormat::kRGB;
}

PixelFormat WithFourBytes(PixelFormat format) {
  if (format == PixelFormat::kGray) return format;
  return LayoutOf(format).blue_first ? PixelFormat::kBGRA : PixelFormat::kRGBA;
}

// Each pass rounds to uint8, so their order shows in the result. These are Pillow's rules.
bool IsVerticalFirst(Size from, Size to, std::optional<int> pillow) {
  const int64_t lost_rows = from.height - to.height, lost_columns = from.width - to.width;
  if (lost_rows <= 0 || lost_columns == 0) return false;
  return pillow == 13 ? lost_rows > 2 * lost_columns : from.height > 100 * from.width;
}

}  // namespace

SourceChain::SourceChain(Target target, const Source& image, const Draw& draw,
                         const RenderStyle& style, int channel_count, Arena& arena)
    : target_(target),
      image_(image),
      draw_(draw),
      style_(style),
      filter_(draw.filter.value_or(style.filter)),
      keeps_alpha_(channel_count == 4),
      resizes_(SizeOf(draw.crop) != draw.resized),
      arena_(arena) {
  WithView(image, [this](const auto& view) { Describe(view); });
  is_vertical_first_ = IsVerticalFirst(SizeOf(draw.crop), draw.resized, style.pillow);
  const bool ends_by_joining = resizes_planes_ && !is_vertical_first_;
  format_ =
      resizes_ && !keeps_alpha_ && !ends_by_joining ? WithoutAlpha(read_format_) : read_format_;
}

void SourceChain::Describe(const ImageView& view) { read_format_ = view.format; }

void SourceChain::Describe(const PartView& view) { Describe(view.part); }

void SourceChain::Describe(const PlanarView& view) {
  read_format_ = WithFourBytes(view.format);
  planes_ = PixelBytes(keeps_alpha_ ? view.format : WithoutAlpha(view.format));
  const bool are_packed = std::all_of(view.planes, view.planes + planes_,
                                      [](const Plane& plane) { return plane.pixel_stride == 1; });
  interleaves_ = planes_ > 1 || !are_packed;
  resizes_planes_ = resizes_ && filter_ != Filter::kNearest && planes_ > 1 && are_packed;
}

// Padding is skipped as an unwanted alpha is, but no format has grey in four bytes.
void SourceChain::Describe(const RowsView& view) {
  read_format_ = view.has_padded_pixels ? WithFourBytes(view.format) : view.format;
  interleaves_ = view.has_padded_pixels && view.format == PixelFormat::kGray;
}

RowSource& SourceChain::Build(Interval rows, Interval columns, int64_t held_rows) {
  if (!resizes_) return Read(kAllPlanes, columns, held_rows);
  ResizeRequest request = {
      SizeOf(draw_.crop), draw_.resized, 1, read_format_, format_, rows, columns, held_rows};
  if (filter_ == Filter::kNearest) {
    NearestResizer& resizer = nearest_resizers_.Add(target_, request, style_.NearestRule(), arena_);
    resizer.SetSource(Read(kAllPlanes, resizer.SourceColumns(), NearestResizer::kHeldSourceRows));
    return resizer;
  }
  if (!is_vertical_first_) return ResizeCrop(request);

  // A Resizer filters horizontally first. So one changes only the height, and the next the width.
  request.from.height = request.to.height;
  request.source_format = resizes_planes_ ? read_format_ : format_;
  Resizer& second = resizers_.Add(target_, request, filter_, style_.antialias, arena_);
  second.SetSource(
      0, ResizeCrop({SizeOf(draw_.crop), request.from, 1, read_format_, request.source_format,
                     second.SourceRows(), second.SourceColumns(), second.HeldSourceRows()}));
  return second;
}

RowSource& SourceChain::ResizeCrop(ResizeRequest request) {
  if (resizes_planes_) {
    request.planes = planes_;
    request.source_format = PixelFormat::kGray;
  }
  Resizer& resizer = resizers_.Add(target_, request, filter_, style_.antialias, arena_);
  for (int plane = 0; plane < request.planes; ++plane) {
    resizer.SetSource(plane, Read(resizes_planes_ ? plane : kAllPlanes, resizer.SourceColumns(),
                                  resizer.HeldSourceRows()));
  }
  return resizer;
}

RowSource& SourceChain::Read(int plane, Interval columns, int64_t held_rows) {
  const Rect box = {draw_.crop.top, draw_.crop.left + columns.begin, draw_.crop.height,
                    columns.size()};
  return *WithView(image_, [&](const auto& view) { return &Read(view, plane, box, held_rows); });
}

RowSource& SourceChain::Read(const ImageView& view, int /*plane*/, const Rect& box,
                             int64_t /*held_rows*/) {
  return strided_readers_.Add(Cropped(WithStride(view), box));
}

// The part has all the box's columns, but of its rows only those that will be fetched.
RowSource& SourceChain::Read(const PartView& view, int /*plane*/, const Rect& box,
                             int64_t /*held_rows*/) {
  const Rect columns = {0, box.left - view.left, view.part.height, box.width};
  return strided_readers_.Add(Cropped(WithStride(view.part), columns), view.top - box.top);
}

RowSource& SourceChain::Read(const PlanarView& view, int plane, const Rect& box,
                             int64_t held_rows) {
  const auto read_plane = [&](int c) -> RowSource& {
    ImageView rows =
        Cropped(RowsOf(view.planes[c], SizeOf(view)), {box.top, 0, box.height, box.width});
    rows.pixels += box.left * view.planes[c].pixel_stride;
    return strided_readers_.Add(rows);
  };
  if (plane != kAllPlanes) return read_plane(plane);
  if (!interleaves_) return read_plane(0);
  Interleaver& joined = interleavers_.Add(target_, box.width, read_format_, held_rows, arena_);
  for (int c = 0; c < planes_; ++c) joined.AddPlane(read_plane(c), view.planes[c].pixel_stride);
  return joined;
}

RowSource& SourceChain::Read(const RowsView& view, int /*plane*/, const Rect& box,
                             int64_t held_rows) {
  const int64_t pixel_bytes = view.has_padded_pixels ? 4 : PixelBytes(view.format);
  RowSource& rows = pointer_readers_.Add(view.rows.data() + box.top, box.left * pixel_bytes,
                                         box.width, read_format_);
  if (!interleaves_) return rows;
  Interleaver& grey = interleavers_.Add(target_, box.width, read_format_, held_rows, arena_);
  grey.AddPlane(rows, pixel_bytes);
  return grey;
}

}  // namespace fusenorm::internal::image
