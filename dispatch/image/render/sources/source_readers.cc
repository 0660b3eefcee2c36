#include "dispatch/image/render/sources/source_readers.h"

#include <cstdlib>

#include "dispatch/image/views.h"

namespace fusenorm::internal::image {
namespace {

PixelFormat WithFourBytes(PixelFormat format) {
  if (format == PixelFormat::kGray) return format;
  return LayoutOf(format).blue_first ? PixelFormat::kBGRA : PixelFormat::kRGBA;
}

Grid GridOf(const ImageView& view) {
  const int64_t bytes = PixelBytes(view.format);
  return {view.pixels, nullptr,
          0,           WithStride(view).row_stride,
          view.height, {bytes, bytes, view.width}};
}

Grid GridOf(const Plane& plane, Size size) {
  const ImageView rows = RowsOf(plane, size);
  return {rows.pixels,     nullptr,     0,
          rows.row_stride, size.height, {1, plane.pixel_stride, size.width}};
}

// Whether each value of one plane lies right beside the other plane's, as in NV12.
bool ArePairs(const Grid& u, const Grid& v) {
  return u.elements.stride == 2 && v.elements.stride == 2 && u.row_stride == v.row_stride &&
         std::abs(BytesFrom(u.base, v.base)) == 1;
}

// 1 if the first pixel that is read of an axis shares its chroma with no other that is read.
int64_t PhaseOf(int64_t begin, int64_t length, bool is_backwards) {
  return (is_backwards ? begin + length : begin) % 2;
}

}  // namespace

SourceReaders::SourceReaders(Target target, const Source& image, Orientation orientation,
                             bool keeps_alpha, const RenderStyle& style, Arena& arena)
    : target_(target),
      image_(image),
      turn_(orientation),
      background_(style.background && PixelBytes(FormatOf(image)) == 4 ? &*style.background
                                                                       : nullptr),
      reads_alpha_(keeps_alpha || background_ != nullptr),
      arena_(arena) {
  WithView(image, [this](const auto& view) { Describe(view); });
}

void SourceReaders::DescribePixels(PixelFormat format, bool are_packed) {
  makes_rows_ = !are_packed || turn_.flips || turn_.transposes;
  format_ = makes_rows_ ? WithFourBytes(format) : format;
}

void SourceReaders::Describe(const ImageView& view) { DescribePixels(view.format, true); }

void SourceReaders::Describe(const PartView& view) { Describe(view.part); }

// Padding is skipped as an unwanted alpha is, but no format has grey in four bytes.
void SourceReaders::Describe(const RowsView& view) {
  if (!view.has_padded_pixels) return DescribePixels(view.format, true);
  DescribePixels(WithFourBytes(view.format), view.format != PixelFormat::kGray);
}

void SourceReaders::Describe(const PlanarView& view) {
  planes_ = view.format == PixelFormat::kGray ? 1 : reads_alpha_ ? 4 : 3;
  DescribePixels(view.format, planes_ == 1 && view.planes[0].pixel_stride == 1);
}

void SourceReaders::Describe(const YuvView& /*view*/) {
  planes_ = 3;
  can_skip_columns_ = true;
  format_ = PixelFormat::kRGBA;
}

RowSource& SourceReaders::Read(const Request& request) {
  if (request.plane != kAllPlanes) return ReadView(request);
  const auto read_plane = [&](int plane) -> RowSource& {
    Request one = request;
    one.plane = plane;
    return ReadView(one);
  };
  RowSource* pixels = nullptr;
  if (planes_ == 1) {
    pixels = &read_plane(0);
  } else {
    Interleaver& joined =
        interleavers_.Add(target_, request.width(), format_, request.held_rows, arena_);
    for (int c = 0; c < planes_; ++c) joined.AddPlane(read_plane(c));
    pixels = &joined;
  }
  if (background_ == nullptr) return *pixels;
  return compositors_.Add(target_, *pixels, request.width(), format_, *background_,
                          request.held_rows, arena_);
}

RowSource& SourceReaders::ReadView(const Request& request) {
  const Rect stored = turn_.ToStored(request.box, SizeOf(image_));
  return *WithView(image_, [&](const auto& view) { return &Read(view, stored, request); });
}

RowSource& SourceReaders::Read(const ImageView& view, const Rect& stored, const Request& request) {
  return ReadGrid(GridOf(view).Cropped(stored), format_, request);
}

RowSource& SourceReaders::Read(const PartView& view, const Rect& stored, const Request& request) {
  return Read(view.part,
              {stored.top - view.top, stored.left - view.left, stored.height, stored.width},
              request);
}

RowSource& SourceReaders::Read(const RowsView& view, const Rect& stored, const Request& request) {
  const int64_t apart = view.has_padded_pixels ? 4 : PixelBytes(view.format);
  const Elements pixels = {view.format == PixelFormat::kGray ? 1 : apart, apart, view.width};
  const Grid grid = {nullptr, view.rows.data(), 0, 1, SizeOf(view).height, pixels};
  return ReadGrid(grid.Cropped(stored), format_, request);
}

RowSource& SourceReaders::Read(const PlanarView& view, const Rect& stored, const Request& request) {
  return ReadGrid(GridOf(view.planes[request.plane], SizeOf(view)).Cropped(stored),
                  PixelFormat::kGray, request);
}

// The planes are turned before they are converted, when they have half as many bytes.
RowSource& SourceReaders::Read(const YuvView& view, const Rect& stored, const Request& request) {
  if (request.plane > 0) return other_planes_.Add(*yuv_converter_, request.plane);
  const Size phases = turn_.Swapped({PhaseOf(stored.top, stored.height, turn_.flips_vertically),
                                     PhaseOf(stored.left, stored.width, turn_.flips)});
  YuvConverter::Frame frame = {};
  // A Transposer leaves columns out for nothing. Otherwise that is up to the converter.
  if (!turn_.transposes) frame.tapped = request.tapped;
  const bool has_all_columns = !turn_.transposes || !request.tapped;
  if (has_all_columns) frame.column_phase = phases.width;
  frame.width = has_all_columns ? request.box.width : request.width();
  frame.row_phase = phases.height - request.first_row;

  Request of_planes = request;
  of_planes.held_rows = 2;
  frame.y = &ReadGrid(GridOf(view.y, SizeOf(view)).Cropped(stored), PixelFormat::kGray, of_planes);
  of_planes.first_row = 0;
  const auto read = [&](const Grid& chroma) {
    return &ReadGrid(chroma, PixelFormat::kGray, of_planes, phases.width);
  };
  const Size end = ChromaSize({stored.top + stored.height, stored.left + stored.width});
  const Rect blocks = {stored.top / 2, stored.left / 2, end.height - stored.top / 2,
                       end.width - stored.left / 2};
  const Grid u = GridOf(view.u, ChromaSize(SizeOf(view))).Cropped(blocks);
  const Grid v = GridOf(view.v, ChromaSize(SizeOf(view))).Cropped(blocks);
  if (ArePairs(u, v)) {
    frame.u_place = BytesFrom(v.base, u.base) == 1 ? 1 : 0;
    Grid pairs = frame.u_place == 0 ? u : v;
    pairs.elements.bytes = 2;
    frame.u = frame.v = read(pairs);
  } else {
    frame.u = read(u);
    frame.v = read(v);
  }

  YuvConverter& converter = yuv_converters_.Add(
      target_, YuvFormula::Of(view.matrix, view.full_range), frame, request.held_rows, arena_);
  yuv_converter_ = &converter;
  return converter;
}

RowSource& SourceReaders::ReadGrid(Grid grid, PixelFormat format, const Request& request,
                                   std::optional<int64_t> chroma_phase) {
  const int64_t first_row = request.first_row, held_rows = request.held_rows;
  if (turn_.flips) grid = grid.Flipped();
  if (turn_.flips_vertically) grid = grid.UpsideDown();
  if (turn_.transposes)
    return transposers_.Add(target_, grid, Transposer::Choice{request.tapped, chroma_phase}, format,
                            first_row, held_rows, arena_);
  if (grid.elements.stride != grid.elements.bytes)
    return packers_.Add(target_, grid, format, first_row, held_rows, arena_);
  return grid_readers_.Add(grid, format, first_row);
}

}  // namespace fusenorm::internal::image
