// What a source stands for: frames in RGB, turned images, and images laid over a background.

#include <algorithm>
#include <cmath>

#include "tests/image/definition.h"

namespace fusenorm::test {
namespace {

// What Y, U and V add to red, green and blue, in units of 2^-20.
struct Factors {
  int64_t of[3][3];
};

Factors FactorsOf(YuvMatrix matrix, bool full_range) {
  const auto fixed = [](double value) -> int64_t { return std::llround(std::ldexp(value, 20)); };
  if (matrix == YuvMatrix::kBt601 && !full_range) {
    // OpenCV has three decimals, and rounds toward zero.
    const auto cut = [](int64_t thousandths) { return thousandths * (1 << 20) / 1000; };
    return {
        {{cut(1164), 0, cut(1596)}, {cut(1164), cut(-391), cut(-813)}, {cut(1164), cut(2018), 0}}};
  }
  const double red = matrix == YuvMatrix::kBt601 ? 0.299 : 0.2126;
  const double blue = matrix == YuvMatrix::kBt601 ? 0.114 : 0.0722, green = 1 - red - blue;
  const int64_t luma = fixed(255.0 / (full_range ? 255 : 219));
  const double chroma = 2 * 255.0 / (full_range ? 255 : 224);
  return {
      {{luma, 0, fixed(chroma * (1 - red))},
       {luma, fixed(-chroma * (1 - blue) * blue / green), fixed(-chroma * (1 - red) * red / green)},
       {luma, fixed(chroma * (1 - blue)), 0}}};
}

Picture Flipped(const Picture& picture) {
  Picture flipped = picture;
  for (int64_t y = 0; y < picture.height; ++y) {
    for (int64_t x = 0; x < picture.width; ++x)
      std::copy_n(picture.At(y, x), picture.channels, flipped.At(y, picture.width - 1 - x));
  }
  return flipped;
}

Picture RotatedClockwise(const Picture& picture) {
  Picture rotated({picture.width, picture.height}, picture.format);
  for (int64_t y = 0; y < picture.height; ++y) {
    for (int64_t x = 0; x < picture.width; ++x)
      std::copy_n(picture.At(y, x), picture.channels, rotated.At(x, picture.height - 1 - y));
  }
  return rotated;
}

}  // namespace

Picture::Picture(const YuvView& view) : Picture({view.height, view.width}, PixelFormat::kRGB) {
  const auto grey = [](const Plane& plane, int64_t rows, int64_t columns) {
    return Picture(PlanarView{{plane}, rows, columns, PixelFormat::kGray});
  };
  const Picture lumas = grey(view.y, height, width);
  const Picture us = grey(view.u, (height + 1) / 2, (width + 1) / 2);
  const Picture vs = grey(view.v, (height + 1) / 2, (width + 1) / 2);
  const Factors factors = FactorsOf(view.matrix, view.full_range);
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      const int64_t luma = std::max(*lumas.At(y, x) - (view.full_range ? 0 : 16), 0);
      const int64_t u = *us.At(y / 2, x / 2) - 128, v = *vs.At(y / 2, x / 2) - 128;
      for (int c = 0; c < 3; ++c) {
        const int64_t sum = luma * factors.of[c][0] + u * factors.of[c][1] + v * factors.of[c][2];
        At(y, x)[c] = static_cast<uint8_t>(std::clamp<int64_t>((sum + (1 << 19)) >> 20, 0, 255));
      }
    }
  }
}

// Each orientation is some quarter turns, and then perhaps a flip.
Picture Turned(const Picture& stored, Orientation orientation) {
  constexpr int kQuarterTurns[] = {0, 0, 2, 2, 1, 1, 3, 3};
  constexpr bool kFlips[] = {false, true, false, true, true, false, true, false};
  const int index = static_cast<int>(orientation) - 1;
  Picture picture = stored;
  for (int turn = 0; turn < kQuarterTurns[index]; ++turn) picture = RotatedClockwise(picture);
  return kFlips[index] ? Flipped(picture) : picture;
}

Picture LaidOver(Picture picture, const Bytes& background) {
  if (picture.channels != 4 || background.empty()) return picture;
  for (size_t at = 0; at < picture.bytes.size(); at += 4) {
    uint8_t* const pixel = &picture.bytes[at];
    for (size_t c = 0; c < 3; ++c) {
      const size_t colour = picture.format == PixelFormat::kBGRA ? 2 - c : c;
      const double under = background[colour % background.size()];
      pixel[c] = static_cast<uint8_t>(std::lround(under + (pixel[c] - under) * pixel[3] / 255));
    }
    pixel[3] = 255;
  }
  return picture;
}

}  // namespace fusenorm::test
