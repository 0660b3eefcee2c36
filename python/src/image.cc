#include "image.h"

#include <nanobind/ndarray.h>

#include <algorithm>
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
                           : "scale intensities to 0..255, but leave a mask's labels as they are "
                             "if they are below 256,";
  RaiseTypeError(std::string(array.name) + " has type " + type +
                 ", but pixels must be uint8: " + advice + " and convert it to uint8");
}

[[noreturn]] void RaiseWrongShape(const Array& array, bool is_batch, const PixelOptions& options) {
  const char* first = is_batch ? "(N, C, H, W)" : "(C, H, W)";
  const char* last = is_batch ? "(N, H, W, C)" : "(H, W, C)";
  std::string expected = std::string(is_batch ? "" : "(H, W), ") + last + " or " + first;
  if (options.is_channels_first) {
    expected = std::string(*options.is_channels_first ? first : last) + ", as input_layout says,";
  }
  constexpr const char* kSelect = "; select the channels that you want";
  const char* advice = "";
  if (array.rank() == 3) advice = is_batch ? "; give grey images a channel axis" : kSelect;
  if (array.rank() == 4) advice = is_batch ? kSelect : "; a batch goes to Pipeline.batch";
  RaiseValueError(std::string(array.name) + " has shape " + ToString(array.shape()) +
                  ", but must be " + expected + " with C from 1 to 4" + advice);
}

bool IsChannelCount(int64_t size) { return size == 1 || size == 3 || size == 4; }

// `axes` are an image's three.
bool GuessChannelsFirst(const Axis* axes, bool is_tensor) {
  bool may_be_first = IsChannelCount(axes[0].size);
  bool may_be_last = IsChannelCount(axes[2].size);
  // Grey with alpha is rare, so a 2 counts only if nothing else fits.
  if (!may_be_first && !may_be_last) {
    may_be_first = axes[0].size == 2;
    may_be_last = axes[2].size == 2;
  }
  // Where both fit, follow the convention of the array's own library.
  return may_be_first && (is_tensor || !may_be_last);
}

// Where an image's bytes lie.
struct Source {
  const std::byte* data;
  Axis rows;
  Axis columns;
  int64_t channel_stride;
};

// Three planes to four bytes a pixel, which vectorizes on any CPU, unlike three bytes a pixel.
void InterleavePlanes(const Source& from, std::byte* to) {
  const int64_t width = from.columns.size;
  const int64_t plane = from.channel_stride;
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

// Each pixel of the copy has these channels of the source.
template <int... kChannels>
void Interleave(const Source& from, std::byte* to) {
  const auto [width, step] = from.columns;
  const int64_t plane = from.channel_stride;
  for (int64_t y = 0; y < from.rows.size; ++y) {
    const std::byte* row = from.data + y * from.rows.stride;
    for (int64_t x = 0; x < width; ++x) ((*to++ = row[x * step + kChannels * plane]), ...);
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

PixelFormat FormatOf(int64_t channels, bool is_bgr) {
  if (channels == 1) return PixelFormat::kGray;
  if (channels == 3) return is_bgr ? PixelFormat::kBGR : PixelFormat::kRGB;
  return is_bgr ? PixelFormat::kBGRA : PixelFormat::kRGBA;
}

Pixels::Pixels(const Array& array, bool is_batch, const PixelOptions& options)
    : options_(&options), data_(array.data), is_bool_(array.element == Element::kBool) {
  if (array.element != Element::kU8 && !is_bool_) RaiseWrongType(array);
  if (!is_batch && array.rank() == 2) {
    rows_ = array.axes[0];
    columns_ = array.axes[1];
    return;
  }
  if (array.rank() != (is_batch ? 4 : 3)) RaiseWrongShape(array, is_batch, options);
  const Axis* axes = &array.axes[is_batch ? 1 : 0];
  const bool is_first =
      options.is_channels_first.value_or(GuessChannelsFirst(axes, array.is_tensor));
  channels_ = axes[is_first ? 0 : 2];
  rows_ = axes[is_first ? 1 : 0];
  columns_ = axes[is_first ? 2 : 1];
  if (channels_.size < 1 || channels_.size > 4) RaiseWrongShape(array, is_batch, options);
  channel_count_ = channels_.size != 2 ? channels_.size : options.keeps_alpha ? 4 : 1;
}

Pixels Pixels::Advanced(int64_t bytes) const {
  Pixels next = *this;
  next.data_ += bytes;
  return next;
}

bool Pixels::NeedsCopy() const {
  const int64_t count = channels_.size;
  const bool has_rows = (rows_.size == 1 || std::abs(rows_.stride) >= columns_.size * count) &&
                        (columns_.size == 1 || columns_.stride == count);
  // Three reversed channels are the other of RGB and BGR.
  const bool has_pixels =
      count == 1 || channels_.stride == 1 || (count == 3 && channels_.stride == -1);
  return is_bool_ || count == 2 || !has_rows || !has_pixels;
}

int64_t Pixels::CopyChannels() const {
  const bool is_three_planes = channels_.size == 3 && columns_.stride == 1;
  return is_three_planes && options_->ignores_alpha ? 4 : channel_count_;
}

ImageView Pixels::View(Buffer output) const {
  if (NeedsCopy()) {
    return {static_cast<const uint8_t*>(output.data) + output.bytes, rows_.size, columns_.size,
            FormatOf(CopyChannels(), options_->is_bgr)};
  }
  const bool is_reversed = channels_.size == 3 && channels_.stride == -1;
  return {reinterpret_cast<const uint8_t*>(is_reversed ? data_ - 2 : data_), rows_.size,
          columns_.size, FormatOf(channel_count_, options_->is_bgr != is_reversed),
          rows_.size == 1 ? 0 : rows_.stride};
}

ImageView Pixels::Copy(Copies& copies) const {
  const int64_t count = CopyChannels();
  const int64_t bytes = rows_.size * columns_.size * count;
  std::byte* copy = copies.Allocate(bytes);
  const auto interleave = count == 1            ? Interleave<0>
                          : count == 3          ? Interleave<0, 1, 2>
                          : channels_.size == 2 ? Interleave<0, 0, 0, 1>
                          : channels_.size == 3 ? InterleavePlanes
                                                : Interleave<0, 1, 2, 3>;
  interleave({data_, rows_, columns_, channels_.stride}, copy);
  auto* pixels = reinterpret_cast<uint8_t*>(copy);
  if (is_bool_) {
    // True is not always 1: in an array from Pillow it is 255.
    const uint8_t level = options_->true_level;
    std::transform(pixels, pixels + bytes, pixels, [=](uint8_t on) { return on != 0 ? level : 0; });
  }
  return {pixels, rows_.size, columns_.size, FormatOf(count, options_->is_bgr)};
}

void BindImages(nb::module_& module) { module.def("arrow_pixels", &ArrowPixels); }

}  // namespace fusenorm::python
