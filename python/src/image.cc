#include "image.h"

#include <nanobind/ndarray.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "module.h"

namespace fusenorm::python {
namespace {

[[noreturn]] void RaiseWrongType(const Array& array) {
  const std::string type = array.TypeName();
  const char* advice = type.find("float") != std::string::npos
                           ? "pass the image before any scaling, or round it to 0..255"
                       : type == "uint16" ? "keep the high byte of 16-bit pixels (image >> 8)"
                                          : "bring its values into 0..255";
  RaiseTypeError(std::string(array.name) + " has type " + type +
                 ", but pixels must be uint8: " + advice + " and convert it to uint8");
}

[[noreturn]] void RaiseWrongShape(const Array& array, size_t batch_axes) {
  const char* expected =
      batch_axes == 0 ? "(H, W), (H, W, C) or (C, H, W)" : "(N, H, W, C) or (N, C, H, W)";
  const char* advice = "";
  if (batch_axes == 0 && array.rank() == 4) advice = "; a batch goes to Pipeline.batch";
  if (batch_axes == 1 && array.rank() == 3) advice = "; give grey images a channel axis";
  if (array.rank() == batch_axes + 3) advice = "; select the channels that you want";
  RaiseValueError(std::string(array.name) + " has shape " + ToString(array.shape()) +
                  ", but must be " + expected + " with C of 1, 3 or 4" + advice);
}

PixelFormat FormatOf(int64_t channels, bool is_bgr) {
  if (channels == 1) return PixelFormat::kGray;
  if (channels == 3) return is_bgr ? PixelFormat::kBGR : PixelFormat::kRGB;
  return is_bgr ? PixelFormat::kBGRA : PixelFormat::kRGBA;
}

// Three planes to four bytes a pixel, which vectorizes on any CPU, unlike three bytes a pixel.
void InterleavePlanes(const Pixels& from, std::byte* to) {
  const int64_t width = from.columns.size;
  const int64_t plane = from.channels.stride;
  for (int64_t y = 0; y < from.rows.size; ++y, to += 4 * width) {
    const auto* row = reinterpret_cast<const uint8_t*>(from.data + y * from.rows.stride);
    for (int64_t x = 0; x < width; ++x) {
      // Compilers vectorize one word a pixel far better than four bytes.
      uint32_t pixel = row[x] | row[x + plane] << 8 | row[x + 2 * plane] << 16;
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
      pixel = __builtin_bswap32(pixel);
#endif
      std::memcpy(to + 4 * x, &pixel, sizeof(pixel));
    }
  }
}

template <int kChannels>
void Interleave(const Pixels& from, std::byte* to) {
  const auto [width, step] = from.columns;
  const int64_t plane = from.channels.stride;
  for (int64_t y = 0; y < from.rows.size; ++y) {
    const std::byte* row = from.data + y * from.rows.stride;
    for (int64_t x = 0; x < width; ++x) {
      for (int c = 0; c < kChannels; ++c) *to++ = row[x * step + c * plane];
    }
  }
}

// The Arrow C data interface's array, through which Pillow lends its memory.
struct ArrowArray {
  int64_t length, null_count, offset, buffer_count, child_count;
  const void** buffers;
  ArrowArray** children;
};

// The bytes in a Pillow image's Arrow capsule, as an (H, W, C) array; None if they are not that.
nb::object ArrowPixels(const nb::capsule& capsule, size_t height, size_t width, size_t channels) {
  const auto* array = static_cast<ArrowArray*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array"));
  if (array == nullptr) throw nb::python_error();
  if (array->offset == 0 && array->child_count == 1) array = array->children[0];
  if (array->offset != 0 || array->buffer_count != 2 ||
      static_cast<size_t>(array->length) != height * width * channels) {
    return nb::none();
  }
  using Lent = nb::ndarray<nb::numpy, const uint8_t>;
  return nb::cast(Lent(array->buffers[1], {height, width, channels}, capsule));
}

}  // namespace

Pixels::Pixels(const Array& array, size_t batch_axes) : data(array.data) {
  if (array.element != Element::kU8) RaiseWrongType(array);
  if (batch_axes == 0 && array.rank() == 2) {
    rows = array.axes[0];
    columns = array.axes[1];
    return;
  }
  if (array.rank() != batch_axes + 3) RaiseWrongShape(array, batch_axes);
  const Axis* axes = &array.axes[batch_axes];
  const bool may_be_first = IsChannelCount(axes[0].size);
  const bool may_be_last = IsChannelCount(axes[2].size);
  if (!may_be_first && !may_be_last) RaiseWrongShape(array, batch_axes);
  // Where both readings fit, each library's custom decides.
  const bool is_first = may_be_first && (array.is_tensor || !may_be_last);
  channels = axes[is_first ? 0 : 2];
  rows = axes[is_first ? 1 : 0];
  columns = axes[is_first ? 2 : 1];
}

ImageView Pixels::View(bool is_bgr, bool ignores_alpha, Copies& copies) const {
  const auto view = [&](const std::byte* pixels, PixelFormat format, int64_t row_stride) {
    return ImageView{reinterpret_cast<const uint8_t*>(pixels), rows.size, columns.size, format,
                     row_stride};
  };
  const int64_t count = channels.size;
  const int64_t row_bytes = columns.size * count;
  const bool is_refused = !IsSide(rows.size) || !IsSide(columns.size);  // the library says why
  const bool has_rows = (rows.size == 1 || std::abs(rows.stride) >= row_bytes) &&
                        (columns.size == 1 || columns.stride == count);
  const int64_t row_stride = rows.size == 1 ? 0 : rows.stride;
  if (is_refused || (has_rows && (count == 1 || channels.stride == 1))) {
    return view(data, FormatOf(count, is_bgr), row_stride);
  }
  if (has_rows && count == 3 && channels.stride == -1) {
    return view(data - 2, FormatOf(count, !is_bgr), row_stride);
  }
  if (count == 3 && columns.stride == 1 && ignores_alpha) {
    std::byte* copy = copies.Allocate(rows.size * columns.size * 4);
    InterleavePlanes(*this, copy);
    return view(copy, FormatOf(4, is_bgr), 0);
  }
  std::byte* copy = copies.Allocate(rows.size * row_bytes);
  (count == 1 ? Interleave<1> : count == 3 ? Interleave<3> : Interleave<4>)(*this, copy);
  return view(copy, FormatOf(count, is_bgr), 0);
}

void BindImages(nb::module_& module) { module.def("arrow_pixels", &ArrowPixels); }

}  // namespace fusenorm::python
