#include "dispatch/c/images.h"

#include <cstdlib>

#include "dispatch/image/checks.h"
#include "dispatch/runtime/checks.h"
#include "kernels/image/pixels.h"

namespace fusenorm::internal::c {
namespace {

Plane PlaneOf(const fusenorm_plane& plane) {
  return {BufferOf(plane.memory),
          plane.row_stride == 0 ? std::nullopt : std::optional(plane.row_stride),
          plane.pixel_stride};
}

// An ImageView begins at its top row and states no length, so that is checked here.
Result<Source> InterleavedOf(const fusenorm_image& image) {
  FUSENORM_RETURN_IF_ERROR(image::CheckSize("image", {image.height, image.width}));
  const fusenorm_plane& plane = image.planes[0];
  ImageView view =
      image::WithStride({static_cast<const uint8_t*>(plane.memory.data), image.height, image.width,
                         static_cast<PixelFormat>(image.format), plane.row_stride});
  constexpr int64_t kMostStride = INT64_MAX / (2 * image::kMaxSide);
  if (view.row_stride < -kMostStride || view.row_stride > kMostStride)
    return Invalid("row_stride is %" PRId64 ", which is too far", view.row_stride);
  const int64_t to_last_row = (view.height - 1) * std::abs(view.row_stride);
  const int64_t bytes = to_last_row + view.width * image::PixelBytes(view.format);
  FUSENORM_RETURN_IF_ERROR(
      CheckBuffer("planes[0].memory", BufferOf(plane.memory), static_cast<size_t>(bytes), 1));
  if (view.row_stride < 0) view.pixels += to_last_row;
  return Source(view);
}

YuvView FrameOf(const fusenorm_image& image) {
  const auto& [y, u, v] = image.planes;
  if (image.format == FUSENORM_YUV_PLANES)
    return {PlaneOf(y), PlaneOf(u), PlaneOf(v), image.height, image.width};
  const auto make = image.format == FUSENORM_NV12   ? &YuvView::Nv12
                    : image.format == FUSENORM_NV21 ? &YuvView::Nv21
                                                    : &YuvView::I420;
  return make(BufferOf(y.memory), image.height, image.width, y.row_stride, image.stored_height);
}

Result<Source> StoredOf(const fusenorm_image& image) {
  if (image.format <= FUSENORM_BGRA) return InterleavedOf(image);
  if (image.format == FUSENORM_RGB_PLANES) {
    const auto& [red, green, blue] = image.planes;
    return Source(
        PlanarView{{PlaneOf(red), PlaneOf(green), PlaneOf(blue)}, image.height, image.width});
  }
  YuvView frame = FrameOf(image);
  frame.matrix = static_cast<YuvMatrix>(image.yuv_matrix);
  frame.full_range = image.full_range != 0;
  return Source(frame);
}

}  // namespace

Result<PixelFormat> PixelFormatOf(const fusenorm_image& image) {
  if (image.format < FUSENORM_GRAY || image.format > FUSENORM_YUV_PLANES) {
    return Invalid("format is %d; expected one from FUSENORM_GRAY to FUSENORM_YUV_PLANES",
                   image.format);
  }
  return image.format <= FUSENORM_BGRA ? static_cast<PixelFormat>(image.format) : PixelFormat::kRGB;
}

Result<Source> SourceOf(const fusenorm_image& image) {
  const Result<Source> stored = StoredOf(image);
  if (!stored.ok()) return stored.status();
  return Source(*stored, static_cast<Orientation>(image.orientation));
}

}  // namespace fusenorm::internal::c

fusenorm_status fusenorm_image_init(fusenorm_image* image, size_t struct_size,
                                    fusenorm_error* error) {
  return fusenorm::internal::c::Init(
      "image", image, struct_size, error, [](fusenorm_image& defaults) {
        defaults.format = FUSENORM_RGB;
        defaults.orientation = static_cast<int32_t>(fusenorm::Orientation::kNone);
        for (fusenorm_plane& plane : defaults.planes) plane.pixel_stride = 1;
        return fusenorm::Status();
      });
}
