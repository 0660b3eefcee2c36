#include "dispatch/image/checks.h"

#include <cstdlib>

#include "dispatch/runtime/checks.h"
#include "kernels/image/pixels.h"

namespace fusenorm::internal::image {
namespace {

const char* NameOf(PixelFormat format) {
  switch (format) {
    case PixelFormat::kGray:
      return "kGray";
    case PixelFormat::kRGB:
      return "kRGB";
    case PixelFormat::kBGR:
      return "kBGR";
    case PixelFormat::kRGBA:
      return "kRGBA";
    case PixelFormat::kBGRA:
      return "kBGRA";
  }
  return nullptr;
}

// The gaps between rows are not the image's, so an output may lie in one.
bool OverlapsRows(ConstBuffer output, const ImageView& given) {
  ImageView image = WithStride(given);
  if (image.row_stride < 0) image = UpsideDown(image);
  const auto row_bytes = static_cast<size_t>(image.width * PixelBytes(image.format));
  const auto stride = static_cast<size_t>(image.row_stride);
  const auto last_row = static_cast<size_t>(image.height - 1);
  if (!Overlap(output, {image.pixels, last_row * stride + row_bytes})) return false;
  for (size_t row = 0; row <= last_row; ++row) {
    if (Overlap(output, {image.pixels + row * stride, row_bytes})) return true;
  }
  return false;
}

}  // namespace

Status CheckSize(const char* name, Size size, int64_t max_side) {
  if (size.height >= 1 && size.height <= max_side && size.width >= 1 && size.width <= max_side) {
    return {};
  }
  return Invalid("%s has height %" PRId64 " and width %" PRId64
                 "; expected each from 1 to %" PRId64,
                 name, size.height, size.width, max_side);
}

Status CheckPixelFormat(PixelFormat format) {
  return CheckEnum("image format", format, NameOf, "kGray, kRGB, kBGR, kRGBA or kBGRA");
}

Status CheckImage(const ImageView& image) {
  FUSENORM_RETURN_IF_ERROR(CheckSize("image", SizeOf(image)));
  FUSENORM_RETURN_IF_ERROR(CheckPixelFormat(image.format));
  if (image.pixels == nullptr) return Invalid("image pixels is null; expected the top row");

  const int64_t row_bytes = image.width * PixelBytes(image.format);
  const int64_t stride = WithStride(image).row_stride;
  if (stride > -row_bytes && stride < row_bytes) {
    return Invalid("image row_stride is %" PRId64 "; expected 0, or at least the %" PRId64
                   " bytes of a row",
                   stride, row_bytes);
  }
  // The margin lets kernels look a few rows ahead without overflow.
  constexpr int64_t kMaxStride = INT64_MAX / (4 * kMaxSide);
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

Status CheckFormatFits(PixelFormat format, int channel_count) {
  if (channel_count == 1 && format != PixelFormat::kGray) {
    return Invalid(
        "image format is %s, but the normalization has 1 constant, which needs kGray; repeat it 3 "
        "times for colour output, or convert the image to grey",
        NameOf(format));
  }
  if (channel_count == 4 && PixelBytes(format) != 4) {
    return Invalid(
        "image format is %s, but the normalization has 4 constants, which need kRGBA or kBGRA; "
        "give 3 for an image without alpha",
        NameOf(format));
  }
  return {};
}

Status CheckBoxInside(const char* name, const Rect& box, const char* outer_name, Size outer) {
  if (box.top >= 0 && box.left >= 0 && box.height >= 0 && box.width >= 0 &&
      box.height <= outer.height - box.top && box.width <= outer.width - box.left) {
    return {};
  }
  return Invalid("%s has top %" PRId64 ", left %" PRId64 ", height %" PRId64 " and width %" PRId64
                 "; expected a box inside the %s, of height %" PRId64 " and width %" PRId64,
                 name, box.top, box.left, box.height, box.width, outer_name, outer.height,
                 outer.width);
}

size_t TensorBytes(const TensorFormat& format, Size size) {
  const int64_t bytes = format.Bytes(size);
  return bytes <= PTRDIFF_MAX ? static_cast<size_t>(bytes) : 0;
}

Status CheckOutput(Buffer output, const TensorFormat& format, Size size,
                   Span<const ImageView> images) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(format.Bytes(size), images.size(), &bytes) || bytes > PTRDIFF_MAX) {
    return Invalid("the output's size overflows: %zu images of %" PRId64 " bytes", images.size(),
                   format.Bytes(size));
  }
  FUSENORM_RETURN_IF_ERROR(
      CheckBuffer("output", output, bytes, static_cast<size_t>(ElementBytes(format.dtype))));
  for (size_t i = 0; i < images.size(); ++i) {
    if (OverlapsRows({output.data, bytes}, images[i])) {
      return Invalid("output overlaps the pixels of image %zu; expected separate memory", i);
    }
  }
  return {};
}

Status CheckSameOutputSize(size_t index, Size size, Size first) {
  if (size == first) return {};
  return Invalid("image %zu: its output has height %" PRId64 " and width %" PRId64
                 "; expected the size of image 0's, height %" PRId64 " and width %" PRId64,
                 index, size.height, size.width, first.height, first.width);
}

}  // namespace fusenorm::internal::image
