#include "dispatch/image/views.h"

#include <algorithm>
#include <cstdlib>

#include "dispatch/image/checks.h"
#include "dispatch/runtime/checks.h"
#include "kernels/image/pixels.h"

namespace fusenorm::internal::image {
namespace {

// The margin lets kernels look a few rows ahead without overflow.
constexpr int64_t kMaxStride = INT64_MAX / (4 * kMaxSide);

template <typename View>
Status CheckSizeAndFormat(const View& image) {
  FUSENORM_RETURN_IF_ERROR(CheckSize("image", SizeOf(image)));
  return CheckPixelFormat(image.format);
}

int64_t RowStrideOf(const Plane& plane, Size size) {
  return plane.row_stride.value_or(size.width * std::abs(plane.pixel_stride));
}

// From the lowest of its bytes to the highest.
size_t BytesOf(const Plane& plane, Size size) {
  const int64_t bytes = (size.height - 1) * std::abs(RowStrideOf(plane, size)) +
                        (size.width - 1) * std::abs(plane.pixel_stride) + 1;
  return static_cast<size_t>(std::min<int64_t>(bytes, PTRDIFF_MAX));
}

size_t RowBytesOf(const RowsView& image) {
  const int64_t pixel_bytes = image.has_padded_pixels ? 4 : PixelBytes(image.format);
  return static_cast<size_t>(image.width * pixel_bytes);
}

Status CheckStride(const char* name, int64_t stride) {
  if (stride >= -kMaxStride && stride <= kMaxStride) return {};
  return Invalid("%s is %" PRId64 "; expected it within %" PRId64 " of 0", name, stride,
                 kMaxStride);
}

Status CheckPlane(const Plane& plane, Size size) {
  FUSENORM_RETURN_IF_ERROR(CheckStride("pixel_stride", plane.pixel_stride));
  FUSENORM_RETURN_IF_ERROR(CheckStride("row_stride", RowStrideOf(plane, size)));
  return CheckBuffer("memory", plane.memory, BytesOf(plane, size), 1);
}

Status CheckView(const ImageView& image) { return CheckImage(image); }

Status CheckView(const PlanarView& image) {
  FUSENORM_RETURN_IF_ERROR(CheckSizeAndFormat(image));
  for (int c = 0; c < PixelBytes(image.format); ++c) {
    const Status status = CheckPlane(image.planes[c], SizeOf(image));
    if (!status.ok()) return At(status, "plane %d", c);
  }
  return {};
}

Status CheckView(const RowsView& image) {
  FUSENORM_RETURN_IF_ERROR(CheckSizeAndFormat(image));
  FUSENORM_RETURN_IF_ERROR(CheckNotNull("image rows", image.rows));
  const size_t bytes = RowBytesOf(image);
  for (size_t y = 0; y < image.rows.size(); ++y) {
    const auto address = reinterpret_cast<uintptr_t>(image.rows[y]);
    if (address == 0) return Invalid("image row %zu is null; expected its pixels", y);
    if (address > UINTPTR_MAX - bytes) {
      return Invalid("image row %zu is at %p, where %zu bytes overflow the address space", y,
                     static_cast<const void*>(image.rows[y]), bytes);
    }
  }
  return {};
}

Status CheckView(const PartView& image) {
  FUSENORM_RETURN_IF_ERROR(CheckSize("whole image", image.whole));
  FUSENORM_RETURN_IF_ERROR(CheckImage(image.part));
  return CheckBoxInside("part", {image.top, image.left, image.part.height, image.part.width},
                        "whole image", image.whole);
}

const char* NameOf(YuvMatrix matrix) {
  switch (matrix) {
    case YuvMatrix::kBt601:
      return "kBt601";
    case YuvMatrix::kBt709:
      return "kBt709";
  }
  return nullptr;
}

Status CheckView(const YuvView& image) {
  const Size size = SizeOf(image);
  FUSENORM_RETURN_IF_ERROR(CheckSize("image", size));
  FUSENORM_RETURN_IF_ERROR(CheckEnum("YUV matrix", image.matrix, NameOf, "kBt601 or kBt709"));
  const auto check = [](const char* name, const Plane& plane, Size of_plane) {
    const Status status = CheckPlane(plane, of_plane);
    return status.ok() ? status : At(status, "plane %s", name);
  };
  FUSENORM_RETURN_IF_ERROR(check("y", image.y, size));
  if (image.u.memory.data == nullptr && image.v.memory.data == nullptr) {
    return Invalid(
        "planes u and v are unset, as they are if %zu bytes are too many for one frame of height "
        "%" PRId64 " and width %" PRId64
        "; state its row_stride, and a stored_height of at least its height",
        image.y.memory.bytes, size.height, size.width);
  }
  FUSENORM_RETURN_IF_ERROR(check("u", image.u, ChromaSize(size)));
  return check("v", image.v, ChromaSize(size));
}

bool OverlapsPlane(ConstBuffer output, const Plane& plane, Size size) {
  return Overlap(output, {plane.memory.data, BytesOf(plane, size)});
}

bool OverlapsView(ConstBuffer output, const YuvView& image) {
  const Size size = SizeOf(image), chroma = ChromaSize(size);
  return OverlapsPlane(output, image.y, size) || OverlapsPlane(output, image.u, chroma) ||
         OverlapsPlane(output, image.v, chroma);
}

bool OverlapsView(ConstBuffer output, const ImageView& image) { return Overlaps(output, image); }
bool OverlapsView(ConstBuffer output, const PartView& image) {
  return Overlaps(output, image.part);
}

bool OverlapsView(ConstBuffer output, const PlanarView& image) {
  return std::any_of(
      image.planes, image.planes + PixelBytes(image.format),
      [&](const Plane& plane) { return OverlapsPlane(output, plane, SizeOf(image)); });
}

bool OverlapsView(ConstBuffer output, const RowsView& image) {
  // The pointers are followed while the output is written, so they must not lie in it either.
  if (Overlap(output, {image.rows.data(), image.rows.size() * sizeof(uint8_t*)})) return true;
  const size_t bytes = RowBytesOf(image);
  return std::any_of(image.rows.begin(), image.rows.end(), [&](const uint8_t* row) {
    return Overlap(output, {row, bytes});
  });
}

}  // namespace

Status CheckImage(const ImageView& image) {
  FUSENORM_RETURN_IF_ERROR(CheckSizeAndFormat(image));
  if (image.pixels == nullptr) return Invalid("image pixels is null; expected the top row");

  const int64_t row_bytes = image.width * PixelBytes(image.format);
  const int64_t stride = WithStride(image).row_stride;
  if (stride > -row_bytes && stride < row_bytes) {
    return Invalid("image row_stride is %" PRId64 "; expected 0, or at least the %" PRId64
                   " bytes of a row",
                   stride, row_bytes);
  }
  if (stride >= -kMaxStride && stride <= kMaxStride) {
    const auto top = uint64_t{reinterpret_cast<uintptr_t>(image.pixels)};
    const auto to_last_row = static_cast<uint64_t>((image.height - 1) * std::abs(stride));
    const uint64_t above = (stride > 0 ? to_last_row : 0) + static_cast<uint64_t>(row_bytes);
    if (above <= UINTPTR_MAX - top && (stride > 0 || to_last_row < top)) return {};
  }
  return Invalid("image row_stride is %" PRId64 ", so %" PRId64
                 " rows from %p overflow the "
                 "address space",
                 stride, image.height, static_cast<const void*>(image.pixels));
}

Status CheckImage(const Source& image) {
  FUSENORM_RETURN_IF_ERROR(CheckOrientation("orientation", OrientationOf(image)));
  return WithView(image, [](const auto& view) { return CheckView(view); });
}

Status CheckHolds(const PartView& image, const Rect& read) {
  const int64_t bottom = image.top + image.part.height, right = image.left + image.part.width;
  if (read.height == 0 || (image.top <= read.top && read.top + read.height <= bottom &&
                           image.left <= read.left && read.left + read.width <= right)) {
    return {};
  }
  return Invalid("part has rows %" PRId64 " to %" PRId64 " and columns %" PRId64 " to %" PRId64
                 "; expected all that the draw reads, rows %" PRId64 " to %" PRId64
                 " and columns %" PRId64 " to %" PRId64,
                 image.top, bottom - 1, image.left, right - 1, read.top, read.top + read.height - 1,
                 read.left, read.left + read.width - 1);
}

// The gaps between rows are not the image's, so an output may lie in one.
bool Overlaps(ConstBuffer output, const ImageView& image) {
  ImageView rows = WithStride(image);
  if (rows.row_stride < 0) rows = UpsideDown(rows);
  const auto row_bytes = static_cast<size_t>(rows.width * PixelBytes(rows.format));
  const auto stride = static_cast<size_t>(rows.row_stride);
  const auto last_row = static_cast<size_t>(rows.height - 1);
  if (!Overlap(output, {rows.pixels, last_row * stride + row_bytes})) return false;
  for (size_t row = 0; row <= last_row; ++row) {
    if (Overlap(output, {rows.pixels + row * stride, row_bytes})) return true;
  }
  return false;
}

bool Overlaps(ConstBuffer output, const Source& image) {
  return WithView(image, [&](const auto& view) { return OverlapsView(output, view); });
}

ImageView RowsOf(const Plane& plane, Size size) {
  const int64_t row_stride = RowStrideOf(plane, size);
  const int64_t to_top_left = (size.height - 1) * std::max<int64_t>(-row_stride, 0) +
                              (size.width - 1) * std::max<int64_t>(-plane.pixel_stride, 0);
  return {static_cast<const uint8_t*>(plane.memory.data) + to_top_left, size.height, size.width,
          PixelFormat::kGray, row_stride};
}

}  // namespace fusenorm::internal::image
