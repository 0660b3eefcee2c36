#include "tests/image/definition.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "tests/support/nearest_float.h"

namespace fusenorm::test {
namespace {

// Swaps red and blue, to go from a colour to its place in B, G, R, A order, or back.
int Mirrored(int index) { return index == 3 ? 3 : 2 - index; }

int PlaceOf(int colour, PixelFormat format) {
  if (format == PixelFormat::kGray) return 0;
  return format == PixelFormat::kBGR || format == PixelFormat::kBGRA ? Mirrored(colour) : colour;
}

template <typename T>
T ForColour(const std::vector<T>& values, size_t colour) {
  if (values.size() == 1) return values[0];
  return colour < values.size() ? values[colour] : 0;
}

uint32_t BitsOf(DType dtype, float value) {
  if (dtype == DType::kU8) return static_cast<uint32_t>(value);
  if (dtype != DType::kF32) return NearestBits(dtype, value);
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

double Weight(Filter filter, double distance) {
  constexpr double a = -0.5;  // Keys's cubic
  const double d = std::abs(distance);
  if (filter == Filter::kBilinear) return std::max(0.0, 1 - d);
  if (d < 1) return (a + 2) * d * d * d - (a + 3) * d * d + 1;
  return d < 2 ? a * (d * d * d - 5 * d * d + 8 * d - 4) : 0;
}

using Taps = std::vector<std::pair<int64_t, double>>;

// The source pixels that make output pixel `index`, and their weights.
Taps TapsOf(int64_t index, int64_t from, int64_t to, Filter filter, bool antialias) {
  if (filter == Filter::kNearest) return {{(2 * index + 1) * from / (2 * to), 1.0}};
  const double scale = static_cast<double>(from) / to;
  const double centre = (index + 0.5) * scale;
  const double widening = antialias ? std::max(scale, 1.0) : 1.0;
  const auto reach = static_cast<int64_t>(2 * widening) + 2;
  Taps taps;
  double total = 0;
  for (int64_t i = static_cast<int64_t>(centre) - reach; i <= centre + reach; ++i) {
    const double weight = Weight(filter, (i + 0.5 - centre) / widening);
    if (i < 0 || i >= from || weight == 0) continue;
    taps.emplace_back(i, weight);
    total += weight;
  }
  for (auto& tap : taps) tap.second = std::round(tap.second / total * 0x1p22) / 0x1p22;
  return taps;
}

// Resizes the rows, and gives them as columns.
Picture ResizedAndTurned(const Picture& picture, int64_t width, Filter filter, bool antialias) {
  Picture result({width, picture.height}, picture.format);
  for (int64_t x = 0; x < width; ++x) {
    const Taps taps = TapsOf(x, picture.width, width, filter, antialias);
    for (int64_t y = 0; y < picture.height; ++y) {
      for (int c = 0; c < picture.channels; ++c) {
        double sum = 0;
        for (const auto& [from, weight] : taps) sum += weight * picture.At(y, from)[c];
        result.At(x, y)[c] = static_cast<uint8_t>(std::clamp(sum + 0.5, 0.0, 255.0));
      }
    }
  }
  return result;
}

// -1 for a pixel of the fill.
int64_t SourceOf(int64_t index, int64_t length, PaddingMode mode) {
  while (index < 0 || index >= length) {
    if (mode == PaddingMode::kConstant) return -1;
    if (mode == PaddingMode::kEdge || length == 1) return index < 0 ? 0 : length - 1;
    const int64_t repeats_edge = mode == PaddingMode::kSymmetric ? 1 : 0;
    index = index < 0 ? -index - repeats_edge : 2 * (length - 1) - index + repeats_edge;
  }
  return index;
}

}  // namespace

int ChannelsOf(PixelFormat format) {
  if (format == PixelFormat::kGray) return 1;
  return format == PixelFormat::kRGB || format == PixelFormat::kBGR ? 3 : 4;
}

int BytesOf(DType dtype) {
  if (dtype == DType::kU8) return 1;
  return dtype == DType::kF32 ? 4 : 2;
}

Picture::Picture(Size size, PixelFormat pixel_format, Bytes pixels)
    : height(size.height),
      width(size.width),
      format(pixel_format),
      channels(ChannelsOf(format)),
      bytes(std::move(pixels)) {
  bytes.resize(height * width * channels);
}

Picture::Picture(const ImageView& view) : Picture({view.height, view.width}, view.format) {
  const int64_t stride = view.row_stride == 0 ? width * channels : view.row_stride;
  for (int64_t y = 0; y < height; ++y) {
    std::memcpy(At(y, 0), view.pixels + y * stride, width * channels);
  }
}

Definition::Definition(const NormalizeOptions& options) : options_(options) {
  const auto& [mean, stddev] = options.normalization;
  const bool pixels_only = options.dtype == DType::kU8;
  for (size_t colour = 0; colour < (pixels_only ? 4 : mean.size()); ++colour) {
    for (int pixel = 0; pixel < 256; ++pixel) {
      const auto x = static_cast<float>(pixel);
      bits_[colour][pixel] =
          BitsOf(options.dtype, pixels_only ? x : (x / 255.0f - mean[colour]) / stddev[colour]);
    }
    bits_[colour][kErased] = BitsOf(options.dtype, ForColour(options.erase_fill.values, colour));
  }
}

template <typename Element>
Bytes Definition::TensorOf(const Picture& picture, const Augment& augment) const {
  const int channels = options_.dtype == DType::kU8
                           ? picture.channels
                           : static_cast<int>(options_.normalization.mean.size());
  const int lanes = options_.layout == Layout::kNC4HW4 ? 4 : channels;
  const int64_t area = picture.height * picture.width;
  const Rect box = augment.erase;
  Bytes tensor(area * lanes * sizeof(Element));
  for (int c = 0; c < channels; ++c) {
    const int colour = options_.bgr_output && channels > 1 ? Mirrored(c) : c;
    const int place = PlaceOf(colour, picture.format);
    const bool planar = options_.layout == Layout::kNCHW;
    uint8_t* to = tensor.data() + (planar ? c * area : c) * sizeof(Element);
    for (int64_t y = 0; y < picture.height; ++y) {
      const uint8_t* row = picture.At(augment.flip_vertical ? picture.height - 1 - y : y, 0);
      const bool row_erased = y >= box.top && y < box.top + box.height;
      for (int64_t x = 0; x < picture.width; ++x) {
        const int pixel =
            row[(augment.flip ? picture.width - 1 - x : x) * picture.channels + place];
        const bool erased = row_erased && x >= box.left && x < box.left + box.width;
        const auto bits = static_cast<Element>(bits_[colour][erased ? kErased : pixel]);
        std::memcpy(to + (y * picture.width + x) * (planar ? 1 : lanes) * sizeof(Element), &bits,
                    sizeof(bits));
      }
    }
  }
  return tensor;
}

Bytes Definition::Tensor(const Picture& picture, const Augment& augment) const {
  if (options_.dtype == DType::kU8) return TensorOf<uint8_t>(picture, augment);
  if (options_.dtype == DType::kF32) return TensorOf<uint32_t>(picture, augment);
  return TensorOf<uint16_t>(picture, augment);
}

Picture Cropped(const Picture& picture, const Rect& crop) {
  return Picture(ImageView{picture.At(crop.top, crop.left), crop.height, crop.width, picture.format,
                           picture.width * picture.channels});
}

Picture Resized(const Picture& picture, Size size, Filter filter, bool antialias) {
  return ResizedAndTurned(ResizedAndTurned(picture, size.width, filter, antialias), size.height,
                          filter, antialias);
}

Picture Windowed(const Picture& picture, const Rect& window, PaddingMode mode, const Bytes& fill) {
  uint8_t fill_pixel[4] = {};
  for (int colour = 0; colour < picture.channels; ++colour) {
    fill_pixel[PlaceOf(colour, picture.format)] = ForColour(fill, colour);
  }
  Picture result({window.height, window.width}, picture.format);
  for (int64_t y = 0; y < window.height; ++y) {
    const int64_t from_y = SourceOf(window.top + y, picture.height, mode);
    for (int64_t x = 0; x < window.width; ++x) {
      const int64_t from_x = SourceOf(window.left + x, picture.width, mode);
      std::copy_n(from_y < 0 || from_x < 0 ? fill_pixel : picture.At(from_y, from_x),
                  picture.channels, result.At(y, x));
    }
  }
  return result;
}

}  // namespace fusenorm::test
