#include "tests/support/nearest_float.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace fusenorm::test {
namespace {

constexpr int kSign = 0x8000;

// The values from 0 up, each at the index of its bits. The last stands for infinity, and is the
// power of two that would come next.
std::vector<double> ListMagnitudes(int fraction_bits) {
  const int exponents = 1 << (15 - fraction_bits);
  const int bias = exponents / 2 - 1;
  std::vector<double> values = {0};
  for (int exponent = 0; exponent < exponents - 1; ++exponent) {
    const double step = std::ldexp(1.0, std::max(exponent, 1) - bias - fraction_bits);
    for (int i = 0; i < 1 << fraction_bits; ++i) values.push_back(values.back() + step);
  }
  return values;
}

const std::vector<double>& Magnitudes(DType dtype) {
  static const std::vector<double> kF16 = ListMagnitudes(10);
  static const std::vector<double> kBF16 = ListMagnitudes(7);
  return dtype == DType::kF16 ? kF16 : kBF16;
}

}  // namespace

double ValueOf(DType dtype, uint16_t bits) {
  const std::vector<double>& values = Magnitudes(dtype);
  const size_t index = bits % kSign;
  if (index >= values.size()) return NAN;
  const double magnitude = index + 1 == values.size() ? HUGE_VAL : values[index];
  return bits >= kSign ? -magnitude : magnitude;
}

uint16_t NearestBits(DType dtype, double value) {
  const std::vector<double>& values = Magnitudes(dtype);
  const double magnitude = std::min(std::abs(value), values.back());
  const auto above = std::lower_bound(values.begin() + 1, values.end(), magnitude) - values.begin();
  const double middle = (values[above - 1] + values[above]) / 2;
  const bool up = magnitude > middle || (magnitude == middle && above % 2 == 0);
  return static_cast<uint16_t>((up ? above : above - 1) + (std::signbit(value) ? kSign : 0));
}

}  // namespace fusenorm::test
