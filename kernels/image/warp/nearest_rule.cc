#include "kernels/image/warp/nearest_rule.h"

#include <cmath>

namespace fusenorm::internal::image {
namespace {

bool FitsFixedPoint(const Coordinate& coordinate, Size size) {
  const auto width = static_cast<double>(size.width), height = static_cast<double>(size.height);
  const auto fits = [&](double x, double y) { return std::abs(coordinate.At(x, y)) < 32768; };
  return fits(0, 0) && fits(width, 0) && fits(0, height) && fits(width, height);
}

// What is too large becomes the lowest number, as it does on x86-64.
uint32_t ToFixedPoint(double value) {
  const double units = std::floor(value * 65536 + 0.5);
  return static_cast<uint32_t>(std::abs(units) < 0x1p31 ? static_cast<int32_t>(units) : INT32_MIN);
}

}  // namespace

NearestRule ChooseNearestRule(const Mapping& mapping, Size size) {
  if (mapping.x.per_row == 0 && mapping.y.per_column == 0) return NearestRule::kScaling;
  return FitsFixedPoint(mapping.x, size) && FitsFixedPoint(mapping.y, size)
             ? NearestRule::kFixedPoint
             : NearestRule::kDoubles;
}

FixedCoordinate::FixedCoordinate(const Coordinate& coordinate)
    : per_column(ToFixedPoint(coordinate.per_column)),
      per_row(ToFixedPoint(coordinate.per_row)),
      first(ToFixedPoint(coordinate.offset + coordinate.per_column / 2 + coordinate.per_row / 2)) {}

}  // namespace fusenorm::internal::image
