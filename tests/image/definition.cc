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

uint32_t BitsOf(const NormalizeOptions& options, float value) {
  const DType dtype = options.dtype;
  if (const std::optional<Quantization> quantization = options.quantization) {
    const double level = std::nearbyint(static_cast<double>(value / quantization->scale));
    const int least = dtype == DType::kI8 ? -128 : 0;
    const double clamped = std::clamp<double>(level + quantization->zero_point, least, least + 255);
    return static_cast<uint32_t>(static_cast<int>(clamped)) & 0xFF;
  }
  if (dtype == DType::kU8) return static_cast<uint32_t>(value);
  if (dtype != DType::kF32) return NearestBits(dtype, value);
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

constexpr double kPi = 3.14159265358979323846;

double Sinc(double x) { return x == 0 ? 1 : std::sin(x * kPi) / (x * kPi); }

double Weight(Filter filter, double distance) {
  constexpr double a = -0.5;  // Keys's cubic
  const double d = std::abs(distance);
  if (filter == Filter::kBilinear) return std::max(0.0, 1 - d);
  if (filter == Filter::kLanczos) return d < 3 ? Sinc(d) * Sinc(d / 3) : 0;
  if (d < 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? (((d - 5) * d + 8) * d - 4) * a : 0;
}

// Neighbouring pixels of an axis.
struct Run {
  int64_t first;
  int64_t end;
};

constexpr int64_t kOne = 1 << 22;  // as a weight

// The source pixels that make an output pixel: one for each weight, from `first` on.
struct Taps {
  int64_t first;
  std::vector<int64_t> weights;
};

// The same before the weights are rounded.
struct ExactTaps {
  int64_t first;
  std::vector<double> weights;
  double greatest;
};

// PyTorch's cubic without antialiasing. It repeats the pixels at the ends.
ExactTaps SharpCubicTaps(int64_t index, int64_t from, int64_t to) {
  constexpr double a = -0.75;
  const double position = (index + 0.5) * (static_cast<double>(from) / to) - 0.5;
  const auto before = static_cast<int64_t>(std::floor(position));
  ExactTaps taps{std::max<int64_t>(before - 1, 0), {}, 0};
  taps.weights.resize(std::min(before + 3, from) - taps.first);
  for (int64_t i = before - 1; i < before + 3; ++i) {
    const double d = std::abs(i - position);
    double& weight = taps.weights[std::clamp<int64_t>(i, 0, from - 1) - taps.first];
    weight +=
        d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((a * d - 5 * a) * d + 8 * a) * d - 4 * a;
    taps.greatest = std::max(taps.greatest, weight);
  }
  return taps;
}

// Many weights lie exactly half way between two rounded ones, so the order of the operations shows.
// It is Pillow's.
ExactTaps FilterTaps(int64_t index, int64_t from, int64_t to, const Style& style) {
  if (style.resampling != Resampling::kPillow && style.filter == Filter::kBicubic &&
      !style.antialias)
    return SharpCubicTaps(index, from, to);
  const double scale = static_cast<double>(from) / to;
  const double centre = (index + 0.5) * scale;
  const double widening = style.antialias ? std::max(scale, 1.0) : 1.0;
  const int lobes = style.filter == Filter::kBilinear  ? 1
                    : style.filter == Filter::kBicubic ? 2
                                                       : 3;
  const auto first = std::max<int64_t>(static_cast<int64_t>(centre - lobes * widening + 0.5), 0);
  const auto end = std::min(static_cast<int64_t>(centre + lobes * widening + 0.5), from);
  ExactTaps taps{first, {}, 0};
  double total = 0;
  for (int64_t i = first; i < end; ++i) {
    total += taps.weights.emplace_back(Weight(style.filter, (i - centre + 0.5) * (1 / widening)));
  }
  for (double& weight : taps.weights) taps.greatest = std::max(taps.greatest, weight /= total);
  return taps;
}

// What a weight of 1 is rounded to. PyTorch's is the most that leaves every weight within 16 bits.
int64_t UnitOfWeights(int64_t from, int64_t to, const Style& style) {
  if (style.resampling == Resampling::kPillow || style.filter == Filter::kNearest) return kOne;
  // Only an enlarged axis can be longer than this, and its greatest weight is at its ends.
  const int64_t outputs = std::min<int64_t>(to, 1 << 20);
  double greatest = 0;
  for (int64_t index = 0; index < outputs; ++index)
    greatest = std::max(greatest, FilterTaps(index, from, to, style).greatest);
  int64_t unit = kOne;
  while (std::llround(greatest * unit) > INT16_MAX) unit /= 2;
  return unit;
}

Taps Rounded(const ExactTaps& exact, int64_t unit) {
  Taps taps{exact.first, {}};
  for (const double weight : exact.weights)
    taps.weights.push_back(static_cast<int64_t>(weight * unit + (weight < 0 ? -0.5 : 0.5)) *
                           (kOne / unit));
  return taps;
}

int64_t PyTorchsNearest(int64_t index, int64_t from, int64_t to, Size resized,
                        Resampling resampling) {
  const float scale = static_cast<float>(from) / static_cast<float>(to);
  const float edge = static_cast<float>(index), centre = edge + 0.5f;
  float position = scale * edge;
  if (resampling == Resampling::kPyTorch) {
    position = resized.height + resized.width <= 128
                   ? scale * centre
                   : static_cast<float>(double{scale} * centre - 0.5) + 0.5f;
  }
  return std::min(static_cast<int64_t>(position), from - 1);
}

std::vector<Taps> TapsOf(Run outputs, int64_t from, int64_t to, Size resized, const Style& style) {
  const int64_t unit = UnitOfWeights(from, to, style);
  const double scale = static_cast<double>(from) / to;
  double centre = scale / 2;
  int64_t additions = 0;
  std::vector<Taps> all;
  for (int64_t index = outputs.first; index < outputs.end; ++index) {
    if (from == to) {
      all.push_back({index, {kOne}});
    } else if (style.filter != Filter::kNearest) {
      all.push_back(Rounded(FilterTaps(index, from, to, style), unit));
    } else if (style.resampling != Resampling::kPillow) {
      all.push_back({PyTorchsNearest(index, from, to, resized, style.resampling), {kOne}});
    } else if (style.pillow) {
      for (; additions < index; ++additions) centre += scale;
      all.push_back({std::min(static_cast<int64_t>(centre), from - 1), {kOne}});
    } else {
      all.push_back({(2 * index + 1) * from / (2 * to), {kOne}});
    }
  }
  return all;
}

// The first of all the taps, and how many pixels they span. They then count from that first one.
std::pair<int64_t, int64_t> TrimToTaps(std::vector<Taps>& all) {
  const int64_t first = all.front().first;
  for (Taps& taps : all) taps.first -= first;
  return {first, all.back().first + static_cast<int64_t>(all.back().weights.size())};
}

Picture Cropped(const Picture& picture, const Rect& crop) {
  return Picture(ImageView{picture.At(crop.top, crop.left), crop.height, crop.width, picture.format,
                           picture.width * picture.channels});
}

enum class Pass { kHorizontal, kVertical };

Picture Filtered(const Picture& picture, Pass pass, const std::vector<Taps>& all) {
  const bool vertical = pass == Pass::kVertical;
  const auto count = static_cast<int64_t>(all.size());
  Picture result({vertical ? count : picture.height, vertical ? picture.width : count},
                 picture.format);
  const int64_t to_next_tap = (vertical ? picture.width : 1) * picture.channels;
  for (int64_t y = 0; y < result.height; ++y) {
    for (int64_t x = 0; x < result.width; ++x) {
      const Taps& taps = all[vertical ? y : x];
      const uint8_t* pixels = vertical ? picture.At(taps.first, x) : picture.At(y, taps.first);
      for (int c = 0; c < picture.channels; ++c) {
        int64_t sum = kOne / 2, at = c - to_next_tap;
        for (const int64_t weight : taps.weights) sum += weight * pixels[at += to_next_tap];
        result.At(y, x)[c] = static_cast<uint8_t>(std::clamp<int64_t>(sum / kOne, 0, 255));
      }
    }
  }
  return result;
}

bool IsVerticalFirst(Size from, Size to, const Style& style) {
  if (to.height >= from.height || style.resampling != Resampling::kPillow) return false;
  if (style.pillow == 13) return from.height - to.height > 2 * (from.width - to.width);
  return from.height > 100 * from.width;
}

// These rows and columns of the resized crop.
Picture ResizedPart(const Picture& picture, const Draw& draw, Run rows, Run columns,
                    const Style& style) {
  const Rect& crop = draw.crop;
  std::vector<Taps> down = TapsOf(rows, crop.height, draw.resized.height, draw.resized, style);
  std::vector<Taps> across = TapsOf(columns, crop.width, draw.resized.width, draw.resized, style);
  const auto [top, height] = TrimToTaps(down);
  const auto [left, width] = TrimToTaps(across);
  const Picture part = Cropped(picture, {crop.top + top, crop.left + left, height, width});
  if (IsVerticalFirst({crop.height, crop.width}, draw.resized, style)) {
    return Filtered(Filtered(part, Pass::kVertical, down), Pass::kHorizontal, across);
  }
  return Filtered(Filtered(part, Pass::kHorizontal, across), Pass::kVertical, down);
}

constexpr int64_t kFill = -1;

// The pixel that padding shows at `index`.
int64_t ShownAt(int64_t index, int64_t length, PaddingMode mode) {
  while (index < 0 || index >= length) {
    if (mode == PaddingMode::kConstant) return kFill;
    if (mode == PaddingMode::kEdge || length == 1) return index < 0 ? 0 : length - 1;
    const int64_t repeats_edge = mode == PaddingMode::kSymmetric ? 1 : 0;
    index %= 2 * (length - 1 + repeats_edge);  // two mirrorings change nothing
    if (index >= length) index = 2 * (length - 1) - index + repeats_edge;
    if (index < 0) index = -index - repeats_edge;
  }
  return index;
}

// One axis of a window.
struct Shown {
  Shown(int64_t start, int64_t count, int64_t length, PaddingMode mode) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t pixel = pixels.emplace_back(ShownAt(start + i, length, mode));
      if (pixel != kFill) run = {std::min(run.first, pixel), std::max(run.end, pixel + 1)};
    }
  }

  std::vector<int64_t> pixels;  // of the resized image, for each position of the window
  Run run = {INT64_MAX, 0};     // that holds them all; it ends at 0 if there is only fill
};

Picture InColour(const Picture& grey) {
  Picture colour({grey.height, grey.width}, PixelFormat::kRGB);
  for (size_t i = 0; i < colour.bytes.size(); ++i) colour.bytes[i] = grey.bytes[i / 3];
  return colour;
}

}  // namespace

int ChannelsOf(PixelFormat format) {
  if (format == PixelFormat::kGray) return 1;
  return format == PixelFormat::kRGB || format == PixelFormat::kBGR ? 3 : 4;
}

int BytesOf(DType dtype) {
  if (dtype == DType::kU8 || dtype == DType::kI8) return 1;
  return dtype == DType::kF32 ? 4 : 2;
}

bool KeepsPixels(const NormalizeOptions& options) {
  return options.dtype == DType::kU8 && !options.quantization;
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

Picture::Picture(const PlanarView& view) : Picture({view.height, view.width}, view.format) {
  // How far along a stride an index lies from the lowest address.
  const auto offset = [](int64_t index, int64_t count, int64_t stride) {
    return (stride < 0 ? count - 1 - index : index) * std::abs(stride);
  };
  for (int c = 0; c < channels; ++c) {
    const Plane& plane = view.planes[c];
    const int64_t row_stride = plane.row_stride.value_or(width * std::abs(plane.pixel_stride));
    for (int64_t y = 0; y < height; ++y) {
      const auto* row =
          static_cast<const uint8_t*>(plane.memory.data) + offset(y, height, row_stride);
      for (int64_t x = 0; x < width; ++x) At(y, x)[c] = row[offset(x, width, plane.pixel_stride)];
    }
  }
}

Picture::Picture(const RowsView& view)
    : Picture({static_cast<int64_t>(view.rows.size()), view.width}, view.format) {
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      std::copy_n(view.rows[y] + x * (view.has_padded_pixels ? 4 : channels), channels, At(y, x));
    }
  }
}

Definition::Definition(const NormalizeOptions& options) : options_(options) {
  const auto& [mean, stddev] = options.normalization;
  const bool pixels_only = KeepsPixels(options);
  for (size_t colour = 0; colour < (pixels_only ? 4 : mean.size()); ++colour) {
    for (int pixel = 0; pixel < 256; ++pixel) {
      const auto x = static_cast<float>(pixel);
      float scaled = x;
      if (options.scaling == Scaling::kDivide) scaled = x / 255.0f;
      if (options.scaling == Scaling::kMultiply) scaled = x * static_cast<float>(1.0 / 255);
      bits_[colour][pixel] =
          BitsOf(options, pixels_only ? x : (scaled - mean[colour]) / stddev[colour]);
    }
    bits_[colour][kErased] = BitsOf(options, ForColour(options.erase_fill.values, colour));
  }
}

template <typename Element>
Bytes Definition::TensorOf(const Picture& picture, const Augment& augment) const {
  const int channels = KeepsPixels(options_) ? picture.channels
                                             : static_cast<int>(options_.normalization.mean.size());
  const int lanes = options_.layout == Layout::kNC4HW4 ? 4 : channels;
  const int64_t area = picture.height * picture.width;
  const Rect box = augment.erase;
  Bytes tensor(area * lanes * sizeof(Element), static_cast<uint8_t>(BitsOf(options_, 0)));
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
  if (BytesOf(options_.dtype) == 1) return TensorOf<uint8_t>(picture, augment);
  if (options_.dtype == DType::kF32) return TensorOf<uint32_t>(picture, augment);
  return TensorOf<uint16_t>(picture, augment);
}

Picture Drawn(const Picture& picture, const Draw& draw, const Style& style) {
  const Rect& window = draw.window;
  const Shown rows(window.top, window.height, draw.resized.height, style.padding_mode);
  const Shown columns(window.left, window.width, draw.resized.width, style.padding_mode);
  Picture part({0, 0}, picture.format);
  if (rows.run.end > 0 && columns.run.end > 0) {
    part = ResizedPart(picture, draw, rows.run, columns.run, style);
  }
  if (part.channels == 1 && style.fill.size() == 3) part = InColour(part);

  uint8_t fill_pixel[4] = {};
  for (int colour = 0; colour < part.channels; ++colour) {
    fill_pixel[PlaceOf(colour, part.format)] = ForColour(style.fill, colour);
  }
  Picture result({window.height, window.width}, part.format);
  for (int64_t y = 0; y < window.height; ++y) {
    for (int64_t x = 0; x < window.width; ++x) {
      const int64_t row = rows.pixels[y], column = columns.pixels[x];
      const uint8_t* pixel = row == kFill || column == kFill
                                 ? fill_pixel
                                 : part.At(row - rows.run.first, column - columns.run.first);
      std::copy_n(pixel, part.channels, result.At(y, x));
    }
  }
  return result;
}

Picture Resized(const Picture& picture, Size size, const Style& style) {
  Draw draw;
  draw.crop = {0, 0, picture.height, picture.width};
  draw.resized = size;
  draw.window = {0, 0, size.height, size.width};
  return Drawn(picture, draw, style);
}

}  // namespace fusenorm::test
