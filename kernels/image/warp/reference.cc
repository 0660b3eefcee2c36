#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/image/warp/mapping.h"
#include "kernels/image/warp/nearest_rule.h"
#include "kernels/image/warp/warp.h"

namespace fusenorm::internal::image {
namespace {

void Flip(const Window& from, const Window& to) {
  const int64_t width = from.size.width;
  for (int64_t row = 0; row < from.size.height; ++row) {
    for (int64_t column = 0; column < width; ++column) {
      std::memcpy(to.Row(row) + 4 * column, from.Row(row) + 4 * (width - 1 - column), 4);
    }
  }
}

// The pixel under a point, or the fill.
const uint8_t* PixelUnder(const Effect& effect, const Window& from, double x, double y) {
  if (!IsWithin(x, from.size.width) || !IsWithin(y, from.size.height)) return effect.fill.data();
  return from.Row(static_cast<int64_t>(y)) + 4 * static_cast<int64_t>(x);
}

void NearestInFixedPoint(const Effect& effect, const Window& from, const Window& to) {
  const Mapping mapping(effect);
  const FixedCoordinate x(mapping.x), y(mapping.y);
  for (int64_t row = 0; row < to.size.height; ++row) {
    for (int64_t column = 0; column < to.size.width; ++column) {
      const uint8_t* pixel = PixelUnder(effect, from, static_cast<double>(x.PixelAt(column, row)),
                                        static_cast<double>(y.PixelAt(column, row)));
      std::memcpy(to.Row(row) + 4 * column, pixel, 4);
    }
  }
}

void NearestInDoubles(const Effect& effect, const Window& from, const Window& to) {
  const Mapping mapping(effect);
  double first_x = mapping.x.offset + mapping.x.per_row / 2 + mapping.x.per_column / 2;
  double first_y = mapping.y.offset + mapping.y.per_row / 2 + mapping.y.per_column / 2;
  for (int64_t row = 0; row < to.size.height; ++row) {
    double x = first_x, y = first_y;
    for (int64_t column = 0; column < to.size.width; ++column) {
      std::memcpy(to.Row(row) + 4 * column, PixelUnder(effect, from, x, y), 4);
      x += mapping.x.per_column;
      y += mapping.y.per_column;
    }
    first_x += mapping.x.per_row;
    first_y += mapping.y.per_row;
  }
}

void Nearest(const Effect& effect, const Window& from, const Window& to) {
  switch (ChooseNearestRule(Mapping(effect), from.size)) {
    case NearestRule::kFixedPoint:
      return NearestInFixedPoint(effect, from, to);
    case NearestRule::kScaling:
    case NearestRule::kDoubles:
      return NearestInDoubles(effect, from, to);
  }
}

// The value at `t`, from 0 to 1, between the two taps in the middle.
double Interpolate(const double (&taps)[2], double t) { return taps[0] + (taps[1] - taps[0]) * t; }

double Interpolate(const double (&taps)[4], double t) {
  const auto [a, b, c, d] = taps;
  const double linear = c - a, square = 2 * (a - b) + c - d, cube = b - a - c + d;
  return b + t * (linear + t * (square + t * cube));
}

// Taps beyond an edge repeat the pixel on it.
template <int kTaps>
void InterpolatePixel(const Window& from, double x, double y, uint8_t* to) {
  const double left = std::floor(x - 0.5), top = std::floor(y - 0.5);
  const auto tap = [](double before, int i, int64_t length) {
    return std::clamp<int64_t>(static_cast<int64_t>(before) + i + 1 - kTaps / 2, 0, length - 1);
  };
  for (int channel = 0; channel < 4; ++channel) {
    double rows[kTaps];
    for (int i = 0; i < kTaps; ++i) {
      const uint8_t* row = from.Row(tap(top, i, from.size.height));
      double taps[kTaps];
      for (int j = 0; j < kTaps; ++j) taps[j] = row[4 * tap(left, j, from.size.width) + channel];
      rows[i] = Interpolate(taps, x - 0.5 - left);
    }
    to[channel] = static_cast<uint8_t>(std::clamp(Interpolate(rows, y - 0.5 - top), 0.0, 255.0));
  }
}

template <int kTaps>
void Interpolated(const Effect& effect, const Window& from, const Window& to) {
  const Mapping mapping(effect);
  for (int64_t row = 0; row < to.size.height; ++row) {
    for (int64_t column = 0; column < to.size.width; ++column) {
      const double x = mapping.x.AtCentre(column, row), y = mapping.y.AtCentre(column, row);
      uint8_t* pixel = to.Row(row) + 4 * column;
      if (IsWithin(x, from.size.width) && IsWithin(y, from.size.height)) {
        InterpolatePixel<kTaps>(from, x, y, pixel);
      } else {
        std::memcpy(pixel, effect.fill.data(), 4);
      }
    }
  }
}

void Affine(const Effect& effect, const Window& from, const Window& to, uint8_t* /*work*/) {
  switch (effect.filter) {
    case Filter::kNearest:
      return Nearest(effect, from, to);
    case Filter::kBilinear:
      return Interpolated<2>(effect, from, to);
    case Filter::kBicubic:
      return Interpolated<4>(effect, from, to);
    case Filter::kLanczos:  // refused for a warp
      return;
  }
}

}  // namespace

const WarpKernels kWarpReference = {&Flip, &Affine};

}  // namespace fusenorm::internal::image
