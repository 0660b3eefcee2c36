// One effect and one pixel at a time. Where float and double mix, they mix as in Pillow, since each
// rounding decides some colour's result.

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "kernels/image/colour/colour.h"

namespace fusenorm::internal::image {
namespace {

using Histogram = std::array<int64_t, 256>;

template <typename Visit>
void ForEachPixel(const Window& window, const Visit& visit) {
  for (int64_t i = 0; i < window.pixel_count(); ++i) visit(window.pixels + 4 * i);
}

template <typename Map>
void MapChannel(const Window& window, int channel, const Map& map) {
  ForEachPixel(window,
               [&](uint8_t* pixel) { pixel[channel] = static_cast<uint8_t>(map(pixel[channel])); });
}

template <typename Map>
void MapColours(const Window& window, const Map& map) {
  for (int channel = 0; channel < 3; ++channel) MapChannel(window, channel, map);
}

uint8_t Grey(const uint8_t* pixel) {
  return static_cast<uint8_t>((19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2] + 32768) /
                              65536);
}

// A factor beyond float32 is infinite, and makes NaN of a value that equals the base. That gives 0.
uint8_t Blend(int base, int value, double factor) {
  const float blend =
      static_cast<float>(base) + static_cast<float>(factor) * static_cast<float>(value - base);
  return blend > 0 ? static_cast<uint8_t>(std::min(blend, 255.0f)) : 0;
}

void Contrast(const Window& window, double factor) {
  int64_t total = 0;
  ForEachPixel(window, [&](const uint8_t* pixel) { total += Grey(pixel); });
  const double mean = static_cast<double>(total) / static_cast<double>(window.pixel_count());
  const int base = static_cast<int>(std::floor(mean + 0.5));
  MapColours(window, [&](int value) { return Blend(base, value, factor); });
}

// The factor is kept finite, so that a grey image stays as it is.
void Saturate(uint8_t* pixel, double factor) {
  const int grey = Grey(pixel);
  for (int channel = 0; channel < 3; ++channel) {
    pixel[channel] = Blend(grey, pixel[channel], std::min<double>(factor, FLT_MAX));
  }
}

struct Hsv {
  int hue, saturation, value;  // each from 0 to 255
};

Hsv ToHsv(const uint8_t* pixel) {
  const int most = std::max({pixel[0], pixel[1], pixel[2]});
  const auto range = static_cast<float>(most - std::min({pixel[0], pixel[1], pixel[2]}));
  if (range == 0) return {0, 0, most};
  const int top = pixel[0] == most ? 0 : pixel[1] == most ? 1 : 2;
  const auto shortfall = [&](int channel) -> double {
    return static_cast<float>(most - pixel[channel % 3]) / range;
  };
  const double sixths = static_cast<float>(2 * top + shortfall(top + 2) - shortfall(top + 1));
  const double turns = static_cast<float>(std::fmod(sixths / 6 + 1, 1));
  const double saturation = range / static_cast<float>(most);
  return {static_cast<int>(turns * 255), static_cast<int>(saturation * 255), most};
}

void FromHsv(const Hsv& hsv, uint8_t* pixel) {
  const double sixths = hsv.hue * 6 / 255.0;
  const int sector = static_cast<int>(sixths);
  const auto within = static_cast<float>(sixths - sector);
  const auto saturation = static_cast<float>(hsv.saturation / 255.0);
  const auto dimmed = [&](double share) {
    return static_cast<uint8_t>(std::round(hsv.value * (1 - share)));
  };
  const uint8_t most = dimmed(0), least = dimmed(saturation);
  const uint8_t falling = dimmed(saturation * within), rising = dimmed(saturation * (1.0 - within));
  // Red's course round the circle. Green follows two sectors behind, and blue four.
  const uint8_t course[6] = {most, falling, least, least, rising, most};
  for (int channel = 0; channel < 3; ++channel) pixel[channel] = course[(sector + 4 * channel) % 6];
}

void TurnHue(uint8_t* pixel, double share) {
  Hsv hsv = ToHsv(pixel);
  hsv.hue = (hsv.hue + static_cast<int>(share * 255) + 256) % 256;
  FromHsv(hsv, pixel);
}

Histogram HistogramOf(const Window& window, int channel) {
  Histogram counts = {};
  ForEachPixel(window, [&](const uint8_t* pixel) { ++counts[pixel[channel]]; });
  return counts;
}

int Highest(const Histogram& counts) {
  int value = 255;
  while (value > 0 && counts[value] == 0) --value;
  return value;
}

void Autocontrast(const Window& window, int channel) {
  const Histogram counts = HistogramOf(window, channel);
  const int highest = Highest(counts);
  int lowest = 0;
  while (lowest < highest && counts[lowest] == 0) ++lowest;
  if (lowest == highest) return;
  const double scale = 255.0 / (highest - lowest);
  MapChannel(window, channel, [&](int value) {
    return std::clamp(static_cast<int>(value * scale - lowest * scale), 0, 255);
  });
}

void Equalize(const Window& window, int channel) {
  const Histogram counts = HistogramOf(window, channel);
  const int64_t per_level = (window.pixel_count() - counts[Highest(counts)]) / 255;
  if (per_level == 0) return;
  Histogram below = {};
  for (int value = 1; value < 256; ++value) below[value] = below[value - 1] + counts[value - 1];
  MapChannel(window, channel, [&](int value) {
    return std::min<int64_t>((below[value] + per_level / 2) / per_level, 255);
  });
}

void ApplyOne(const Effect& effect, const Window& window) {
  const double first = effect.values[0], second = effect.values[1];
  switch (effect.kind) {
    case EffectKind::kBrightness:
      return MapColours(window, [&](int value) { return Blend(0, value, first); });
    case EffectKind::kContrast:
      return Contrast(window, first);
    case EffectKind::kSaturation:
      return ForEachPixel(window, [&](uint8_t* pixel) { Saturate(pixel, first); });
    case EffectKind::kHue:
      return ForEachPixel(window, [&](uint8_t* pixel) { TurnHue(pixel, first); });
    case EffectKind::kGrayscale:
      return ForEachPixel(window, [](uint8_t* pixel) { std::fill_n(pixel, 3, Grey(pixel)); });
    case EffectKind::kInvert:
      return MapColours(window, [](int value) { return 255 - value; });
    case EffectKind::kAutocontrast:
      for (int channel = 0; channel < 3; ++channel) Autocontrast(window, channel);
      return;
    case EffectKind::kEqualize:
      for (int channel = 0; channel < 3; ++channel) Equalize(window, channel);
      return;
    case EffectKind::kPosterize:
      return MapColours(
          window, [&](int value) { return value - value % (256 >> static_cast<int>(first)); });
    case EffectKind::kSolarize:
      return MapColours(window, [&](int value) { return value < first ? value : 255 - value; });
    case EffectKind::kSolarizeAdd:
      return MapColours(window, [&](int value) {
        return value < second ? std::min(value + static_cast<int>(first), 255) : value;
      });
    case EffectKind::kSharpness:  // These belong to other kernels.
    case EffectKind::kFlip:
    case EffectKind::kFlipVertical:
    case EffectKind::kAffine:
    case EffectKind::kGaussianBlur:
      return;
  }
}

void Apply(Span<const Effect> effects, const Window& window) {
  for (const Effect& effect : effects) ApplyOne(effect, window);
}

}  // namespace

const ColourKernels kColourReference = {&Apply};

}  // namespace fusenorm::internal::image
