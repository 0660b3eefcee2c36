#include "image.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "dispatch/image/check_call.h"
#include "gil.h"
#include "module.h"

namespace fusenorm::python {
namespace {

// Up to this size, a mask is converted whole as soon as it is seen. A batch of them then runs in
// one call, where a call for each would cost more than its pixels do.
constexpr int64_t kTinyMaskBytes = 1024;
// Below this size, letting go of the GIL may cost more than converting a mask.
constexpr int64_t kLargeMaskBytes = 1 << 16;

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

// Where the bytes of one image in an array lie.
struct Pixels {
  // From the lowest address to the highest, for this many channels from `start`.
  ConstBuffer Extent(const uint8_t* start, int64_t channel_count) const {
    int64_t below = 0, above = 0;
    for (const Axis& axis : {rows, columns, Axis{channel_count, channels.stride}}) {
      (axis.stride < 0 ? below : above) += std::max<int64_t>(axis.size - 1, 0) * axis.stride;
    }
    return {start + below, static_cast<size_t>(above - below + 1)};
  }

  Plane PlaneOf(int64_t channel) const {
    return PlaneAt(data + channel * channels.stride, rows, columns);
  }

  const uint8_t* data;
  Axis rows;
  Axis columns;
  Axis channels;
};

// If `place` is set, the array's first axis counts images.
Pixels PixelsIn(const Array& array, std::optional<int64_t> place, const PixelOptions& options) {
  if (array.element != nb::dtype<uint8_t>() && array.element != nb::dtype<bool>())
    RaiseWrongType(array);
  const auto* data = reinterpret_cast<const uint8_t*>(array.data);
  if (!place && array.rank() == 2) return {data, array.axes[0], array.axes[1], {1, 1}};
  if (array.rank() != (place ? 4 : 3)) RaiseWrongShape(array, place.has_value(), options);
  if (place) data += *place * array.axes[0].stride;
  const Axis* axes = &array.axes[place ? 1 : 0];
  const Pixels pixels =
      options.is_channels_first.value_or(GuessChannelsFirst(axes, array.is_tensor))
          ? Pixels{data, axes[1], axes[2], axes[0]}
          : Pixels{data, axes[0], axes[1], axes[2]};
  if (pixels.channels.size < 1 || pixels.channels.size > 4) {
    RaiseWrongShape(array, place.has_value(), options);
  }
  return pixels;
}

std::optional<ImageView> AsInterleaved(const Pixels& pixels, bool is_bgr) {
  const auto& [data, rows, columns, channels] = pixels;
  const int64_t count = channels.size;
  const bool has_rows = (rows.size == 1 || std::abs(rows.stride) >= columns.size * count) &&
                        (columns.size == 1 || columns.stride == count);
  // Three reversed channels are the other of RGB and BGR.
  const bool is_reversed = count == 3 && channels.stride == -1;
  const bool has_pixels = count == 1 || channels.stride == 1 || is_reversed;
  if (count == 2 || !has_rows || !has_pixels) return std::nullopt;
  return ImageView{is_reversed ? data - 2 : data, rows.size, columns.size,
                   FormatOf(count, is_bgr != is_reversed), rows.size == 1 ? 0 : rows.stride};
}

PlanarView AsPlanes(const Pixels& pixels, PixelFormat format) {
  PlanarView view{{}, pixels.rows.size, pixels.columns.size, format};
  for (int c = 0; c < 4; ++c) {
    // Grey, with alpha or without, stands for each colour.
    const int64_t last = pixels.channels.size - 1;
    view.planes[c] = pixels.PlaneOf(c == 3 ? last : last < 2 ? 0 : c);
  }
  return view;
}

PixelFormat FormatIn(const Pixels& pixels, const PixelOptions& options) {
  const int64_t count = pixels.channels.size;
  return FormatOf(count == 2 && !options.reads_alpha ? 1 : count, options.is_bgr);
}

Image InPlace(const Pixels& pixels, const PixelOptions& options) {
  const Size size = {pixels.rows.size, pixels.columns.size};
  const PixelFormat format = FormatIn(pixels, options);
  if (const std::optional<ImageView> view = AsInterleaved(pixels, options.is_bgr)) {
    return {size, format, *view};
  }
  Image image(size, format, AsPlanes(pixels, format));
  image.shared_memory = pixels.Extent(pixels.data, pixels.channels.size);
  return image;
}

// True is not always 1: in an array from Pillow it is 255.
void WriteLevels(const uint8_t* from, Axis run, uint8_t level, uint8_t* to) {
  const auto level_of = [level](uint8_t truth) -> uint8_t { return truth != 0 ? level : 0; };
  if (run.stride == 1) {
    std::transform(from, from + run.size, to, level_of);
  } else {
    for (int64_t i = 0; i < run.size; ++i) to[i] = level_of(from[i * run.stride]);
  }
}

// Turns a rectangle of a bool array into pixels. Packed pixels stay so, and others become planes.
Image FromMask(const Pixels& mask, const Rect& box, const PixelOptions& options) {
  const int64_t count = mask.channels.size, area = box.height * box.width;
  const bool is_packed = mask.channels.stride == 1 && mask.columns.stride == count;
  const int64_t planes = is_packed ? 1 : count;
  Axis run = is_packed ? Axis{box.width * count, 1} : Axis{box.width, mask.columns.stride};
  Axis runs = {box.height, mask.rows.stride};
  std::shared_ptr<uint8_t[]> memory(new uint8_t[area * count]);
  const Pixels pixels = {memory.get(),
                         {box.height, run.size},
                         {box.width, is_packed ? count : 1},
                         {count, is_packed ? 1 : area}};
  // Rows that follow each other make one run.
  if (runs.stride == run.size * run.stride) run.size *= std::exchange(runs.size, 1);
  const auto convert = [&] {
    const uint8_t* corner = mask.data + box.top * runs.stride + box.left * mask.columns.stride;
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (int64_t i = 0; i < runs.size; ++i) {
        WriteLevels(corner + plane * mask.channels.stride + i * runs.stride, run,
                    options.true_level, memory.get() + plane * area + i * run.size);
      }
    }
    return Status();
  };
  const bool is_large = area * count >= kLargeMaskBytes;
  is_large ? RunWithoutGil(convert) : Check(convert());
  Image image = InPlace(pixels, options);
  image.copy = std::move(memory);
  return image;
}

Image MaskIn(const Pixels& mask, const PixelOptions& options) {
  const Size size = {mask.rows.size, mask.columns.size};
  const int64_t bytes = size.height * size.width * mask.channels.size;
  if (bytes > 0 && bytes <= kTinyMaskBytes) {
    return FromMask(mask, {0, 0, size.height, size.width}, options);
  }
  Image image(size, FormatIn(mask, options));
  image.convert = [=](const Rect& box) { return FromMask(mask, box, options); };
  image.shared_memory = mask.Extent(mask.data, mask.channels.size);
  return image;
}

Image ImageIn(const Array& array, std::optional<int64_t> place, const PixelOptions& options) {
  const Pixels pixels = PixelsIn(array, place, options);
  Image image =
      array.element == nb::dtype<bool>() ? MaskIn(pixels, options) : InPlace(pixels, options);
  image.owner = array.owner;
  return image;
}

}  // namespace

PixelFormat FormatOf(int64_t channels, bool is_bgr) {
  if (channels == 1) return PixelFormat::kGray;
  if (channels == 3) return is_bgr ? PixelFormat::kBGR : PixelFormat::kRGB;
  return is_bgr ? PixelFormat::kBGRA : PixelFormat::kRGBA;
}

Plane PlaneAt(const uint8_t* start, Axis rows, Axis columns) {
  return {Pixels{start, rows, columns, {1, 1}}.Extent(start, 1), rows.stride, columns.stride};
}

Image::Image(Size image_size, PixelFormat image_format)
    : Image(image_size, image_format, internal::image::StandIn(image_size, image_format)) {}

bool Image::MayOverlap(Buffer output) const {
  const auto ours = reinterpret_cast<uintptr_t>(shared_memory.data);
  const auto theirs = reinterpret_cast<uintptr_t>(output.data);
  if (shared_memory.bytes == 0) return false;
  return ours <= theirs ? theirs - ours < shared_memory.bytes : ours - theirs < output.bytes;
}

Image ToImage(nb::handle object, const PixelOptions& options) {
  if (nb::isinstance<Image>(object)) return nb::cast<const Image&>(object);
  return ImageIn(Array(object, "image"), std::nullopt, options);
}

std::vector<Image> ToImages(nb::handle object, const PixelOptions& options,
                            std::optional<Image>& example) {
  std::vector<Image> images;
  if (nb::isinstance<nb::list>(object)) {
    images.reserve(nb::len(object));
    for (nb::handle image : object) images.push_back(ToImage(image, options));
    return images;
  }
  const Array array(object, "images");
  const Pixels first = PixelsIn(array, 0, options);
  example.emplace(Size{first.rows.size, first.columns.size}, FormatIn(first, options));
  images.reserve(array.axes[0].size);
  for (int64_t i = 0; i < array.axes[0].size; ++i) images.push_back(ImageIn(array, i, options));
  return images;
}

void BindImages(nb::module_& module) {
  const auto of_size = [](Image* image, nb::handle height, nb::handle width) {
    new (image) Image({ToInteger(height, "height"), ToInteger(width, "width")}, PixelFormat::kRGB);
  };
  nb::class_<Image>(module, "Image").def("__init__", of_size, nb::arg().none(), nb::arg().none());
}

}  // namespace fusenorm::python
