#include "dispatch/image/checks.h"

#include "dispatch/runtime/checks.h"
#include "kernels/image/pixels.h"

namespace fusenorm::internal::image {
namespace {

const char* NameOf(Filter filter) {
  switch (filter) {
    case Filter::kBilinear:
      return "kBilinear";
    case Filter::kBicubic:
      return "kBicubic";
    case Filter::kNearest:
      return "kNearest";
    case Filter::kLanczos:
      return "kLanczos";
  }
  return nullptr;
}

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

Status CheckFilter(const char* name, Filter filter) {
  return CheckEnum(name, filter, NameOf, "kBilinear, kBicubic, kNearest or kLanczos");
}

Status CheckOrientation(const char* name, Orientation orientation) {
  if (orientation >= Orientation::kNone && orientation <= Orientation::kRotateCounterclockwise)
    return {};
  return Invalid("%s is %d; expected 1 to 8, as in EXIF", name, static_cast<int>(orientation));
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

Status CheckSameOutputSize(size_t index, Size size, Size first) {
  if (size == first) return {};
  return Invalid("image %zu: its output has height %" PRId64 " and width %" PRId64
                 "; expected the size of image 0's, height %" PRId64 " and width %" PRId64,
                 index, size.height, size.width, first.height, first.width);
}

}  // namespace fusenorm::internal::image
