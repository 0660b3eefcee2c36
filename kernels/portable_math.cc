#include "kernels/portable_math.h"

#include <cmath>
#include <cstdint>

#include "kernels/numbers.h"

namespace fusenorm::internal {
namespace {

constexpr double kLn2 = 0.6931471805599453;

}  // namespace

float FusedMultiplyAdd(float a, float b, float c) {
  const double product = double{a} * b;  // exact
  const double sum = product + c;
  // What the sum lost, exactly (Knuth's two-sum).
  const double c_in_sum = sum - product;
  const double lost = (product - (sum - c_in_sum)) + (c - c_in_sum);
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

}  // namespace fusenorm::internal
