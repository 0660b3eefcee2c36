// What the library asks of each kind of view: its size and format, whether it is valid, and whether
// it overlaps an output. The functions for a Source pass the question on to its view.

#ifndef FUSENORM_DISPATCH_IMAGE_VIEWS_H_
#define FUSENORM_DISPATCH_IMAGE_VIEWS_H_

#include <cstdint>
#include <variant>

#include "fusenorm/source.h"
#include "fusenorm/status.h"

struct fusenorm::internal::SourceAccess {
  static const auto& ViewOf(const Source& source) { return source.view_; }
  static Orientation OrientationOf(const Source& source) { return source.orientation_; }
};

namespace fusenorm::internal::image {

template <typename Function>
auto WithView(const Source& source, const Function& function) {
  return std::visit(function, SourceAccess::ViewOf(source));
}

inline Orientation OrientationOf(const Source& image) { return SourceAccess::OrientationOf(image); }

// As it is stored.
inline Size SizeOf(const ImageView& image) { return {image.height, image.width}; }
inline Size SizeOf(const PlanarView& image) { return {image.height, image.width}; }
inline Size SizeOf(const RowsView& image) {
  return {static_cast<int64_t>(image.rows.size()), image.width};
}
inline Size SizeOf(const PartView& image) { return image.whole; }
inline Size SizeOf(const YuvView& image) { return {image.height, image.width}; }
inline Size SizeOf(const Source& image) {
  return WithView(image, [](const auto& view) { return SizeOf(view); });
}

inline PixelFormat FormatOf(const ImageView& image) { return image.format; }
inline PixelFormat FormatOf(const PlanarView& image) { return image.format; }
inline PixelFormat FormatOf(const RowsView& image) { return image.format; }
inline PixelFormat FormatOf(const PartView& image) { return image.part.format; }
inline PixelFormat FormatOf(const YuvView& /*image*/) { return PixelFormat::kRGB; }
inline PixelFormat FormatOf(const Source& image) {
  return WithView(image, [](const auto& view) { return FormatOf(view); });
}

Status CheckImage(const ImageView& image);
Status CheckImage(const Source& image);

// The part has been checked, and so has `read`, the rectangle that a draw reads.
Status CheckHolds(const PartView& image, const Rect& read);

// The image has been checked.
bool Overlaps(ConstBuffer output, const ImageView& image);
bool Overlaps(ConstBuffer output, const Source& image);

// Of the U and V planes of a frame.
inline Size ChromaSize(Size frame) { return {(frame.height + 1) / 2, (frame.width + 1) / 2}; }

// A checked plane as a grey image, whose pixels are nevertheless Plane::pixel_stride apart.
ImageView RowsOf(const Plane& plane, Size size);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_VIEWS_H_
