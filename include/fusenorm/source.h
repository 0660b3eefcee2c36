// Images that do not lie in memory as an ImageView does. A Pipeline reads them where they are.

#ifndef FUSENORM_INCLUDE_FUSENORM_SOURCE_H_
#define FUSENORM_INCLUDE_FUSENORM_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>

#include "fusenorm/image.h"
#include "fusenorm/types.h"

namespace fusenorm {

// One channel of an image, a byte a pixel. The strides are in bytes, and may be 0 or negative.
struct Plane {
  ConstBuffer memory;  // from the plane's lowest address, which a negative stride makes its far end
  std::optional<int64_t> row_stride = std::nullopt;  // unset if each row follows the one before
  int64_t pixel_stride = 1;
};

// A plane for each of the format's channels, in its order.
struct PlanarView {
  // Planes that lie one after another, as in a contiguous (C, H, W) tensor.
  static PlanarView Contiguous(ConstBuffer memory, int64_t height, int64_t width,
                               PixelFormat format = PixelFormat::kRGB) noexcept;

  Plane planes[4];
  int64_t height = 0;
  int64_t width = 0;
  PixelFormat format = PixelFormat::kRGB;
};

// Interleaved pixels with a pointer for each row, as Pillow and libpng hold them.
struct RowsView {
  Span<const uint8_t* const> rows;  // from the top
  int64_t width = 0;
  PixelFormat format = PixelFormat::kRGB;
  bool has_padded_pixels = false;  // each pixel takes up 4 bytes, with the format's channels first
};

// One rectangle of an image, for a decoder that need not make the rest. It must hold the rectangle
// that Pipeline::SourceRect gives for the draw.
struct PartView {
  ImageView part;
  int64_t top = 0;  // of the part, in the whole image
  int64_t left = 0;
  Size whole;
};

enum class YuvMatrix { kBt601, kBt709 };

// A YUV 4:2:0 frame, which a Pipeline takes as if it had been converted to PixelFormat::kRGB. Each
// block of 2 by 2 pixels has one value in `u` and one in `v`, so those planes are half as high and
// half as wide as the frame, rounded up. The default colours have the bits of OpenCV's cvtColor.
struct YuvView {
  // Frames whose planes lie one after another. `row_stride` is the Y plane's, in bytes. I420's
  // other planes have half of it, rounded up. `stored_height` is how many rows of Y come before the
  // next plane, such as 1088 in a video decoder's frame of 1080.
  //
  // 0 for either says that the frame is packed that way. If `memory` is then so large that the
  // planes may lie elsewhere, `u` and `v` are left unset, and a Pipeline refuses the frame.
  static YuvView Nv12(ConstBuffer memory, int64_t height, int64_t width, int64_t row_stride = 0,
                      int64_t stored_height = 0) noexcept;
  static YuvView Nv21(ConstBuffer memory, int64_t height, int64_t width, int64_t row_stride = 0,
                      int64_t stored_height = 0) noexcept;
  static YuvView I420(ConstBuffer memory, int64_t height, int64_t width, int64_t row_stride = 0,
                      int64_t stored_height = 0) noexcept;

  Plane y;
  Plane u;
  Plane v;
  int64_t height = 0;
  int64_t width = 0;
  YuvMatrix matrix = YuvMatrix::kBt601;
  bool full_range = false;  // black to white is 0 to 255, and not 16 to 235
};

namespace internal {
struct SourceAccess;
}

// Any of these views.
class Source {
 public:
  Source(const ImageView& view) noexcept : view_(view) {}
  Source(const PlanarView& view) noexcept : view_(view) {}
  Source(const RowsView& view) noexcept : view_(view) {}
  Source(const PartView& view) noexcept : view_(view) {}
  Source(const YuvView& view) noexcept : view_(view) {}
  // A Pipeline gives the result for the image turned upright. The view describes it as it is
  // stored.
  Source(const Source& stored, Orientation orientation) noexcept
      : view_(stored.view_), orientation_(orientation) {}

 private:
  friend struct internal::SourceAccess;

  std::variant<ImageView, PlanarView, RowsView, PartView, YuvView> view_;
  Orientation orientation_ = Orientation::kNone;
};

}  // namespace fusenorm

#endif  // FUSENORM_INCLUDE_FUSENORM_SOURCE_H_
