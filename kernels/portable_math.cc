#include "kernels/portable_math.h"

#include <cmath>
#include <cstdint>
#include <utility>

#include "kernels/numbers.h"

namespace fusenorm::internal {
namespace {

constexpr double kLn2 = 0.6931471805599453;

// A number as the sum of two doubles, which is good to about 100 bits.
struct Wide {
  double high;
  double low = 0;
};

// Knuth's two-sum.
Wide ExactSum(double a, double b) {
  const double sum = a + b, b_in_sum = sum - a;
  return {sum, (a - (sum - b_in_sum)) + (b - b_in_sum)};
}

// Dekker's product, which cuts each factor into halves whose products are exact.
Wide ExactProduct(double a, double b) {
  const auto halves = [](double x) {
    const double scaled = x * (0x1p27 + 1), high = scaled - (scaled - x);
    return Wide{high, x - high};
  };
  const Wide x = halves(a), y = halves(b);
  const double product = a * b;
  return {product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

Wide operator-(Wide a) { return {-a.high, -a.low}; }

Wide operator-(Wide a, Wide b) {
  const Wide highs = ExactSum(a.high, -b.high);
  return ExactSum(highs.high, highs.low + (a.low - b.low));
}

Wide operator*(Wide a, Wide b) {
  const Wide highs = ExactProduct(a.high, b.high);
  return ExactSum(highs.high, highs.low + (a.high * b.low + a.low * b.high));
}

Wide operator/(Wide a, Wide b) {
  const double estimate = a.high / b.high;
  return ExactSum(estimate, (a - b * Wide{estimate}).high / b.high);
}

}  // namespace

float FusedMultiplyAdd(float a, float b, float c) {
  const double product = double{a} * b;  // exact
  const auto [sum, lost] = ExactSum(product, c);
  auto bits = BitsAs<uint64_t>(sum);
  // An inexact sum could pass for a tie between two floats. Of the two doubles around the true
  // value, the odd one never does.
  if (std::isfinite(sum) && lost != 0 && bits % 2 == 0)
    bits = (lost > 0) == (sum > 0) ? bits + 1 : bits - 1;
  return static_cast<float>(BitsAs<double>(bits));
}

double Log(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  const double s = (2 * fraction - 1) / (2 * fraction + 1);
  double series = 0;
  for (int n = 35; n >= 1; n -= 2) series = series * (s * s) + 1.0 / n;
  return (exponent - 1) * kLn2 + 2 * s * series;
}

double Exp(double x) {
  const double exponent = std::rint(x / kLn2);
  const double rest = x - exponent * kLn2;
  double series = 1;
#pragma GCC unroll 12
  for (int n = 12; n >= 1; --n) series = 1 + series * (rest * (1.0 / n));
  return std::ldexp(series, static_cast<int>(exponent));
}

SineAndCosine OfDegrees(double degrees) {
  int quarters = 0;
  const double angle = std::remquo(degrees, 90, &quarters) * (3.14159265358979323846 / 180);
  double sine = 1, cosine = 1;
  for (int n = 18; n >= 2; n -= 2) {
    sine = 1 - sine * (angle * angle) / (n * (n + 1));
    cosine = 1 - cosine * (angle * angle) / (n * (n - 1));
  }
  sine *= angle;
  const SineAndCosine turned[] = {
      {sine, cosine}, {cosine, -sine}, {-sine, -cosine}, {-cosine, sine}};
  return turned[static_cast<unsigned>(quarters) % 4];
}

Trigonometry OfRadians(double angle) {
  constexpr double kHalfPi[] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                                -0x1.f1976b7ed8fbcp-110};
  const double quarters = std::rint(angle / kHalfPi[0]);
  Wide rest = {angle};
  for (const double part : kHalfPi) rest = rest - ExactProduct(quarters, part);
  Wide sine = {1}, cosine = {1};
  for (int n = 28; n >= 2; n -= 2) {
    sine = Wide{1} - sine * rest * rest / Wide{n * (n + 1.0)};
    cosine = Wide{1} - cosine * rest * rest / Wide{n * (n - 1.0)};
  }
  sine = sine * rest;
  for (int64_t turns = static_cast<int64_t>(quarters) & 3; turns > 0; --turns)
    cosine = -std::exchange(sine, cosine);
  return {sine.high, cosine.high, (sine / cosine).high};
}

double RoundTo15Decimals(double x) {
  const auto [units, lost] = ExactProduct(x, 1e15);
  // Only what the product lost can tell which way a seeming tie goes.
  const bool seems_tied = units - std::floor(units) == 0.5 && lost != 0;
  return std::rint(seems_tied ? units + std::copysign(0.5, lost) : units) / 1e15;
}

}  // namespace fusenorm::internal
