#include "kernels/portable_math.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

namespace fusenorm::internal {
namespace {

// Each product lies exactly between two floats, so the tiny addend decides.
TEST(FusedMultiplyAdd, RoundsOnce) {
  for (const float sign : {1.0f, -1.0f}) {
    EXPECT_EQ(FusedMultiplyAdd(sign * 4097, 4097, sign * 0x1p-60f), sign * 16785410);
    EXPECT_EQ(FusedMultiplyAdd(sign * 4097, 4097, 0), sign * 16785408);
    EXPECT_EQ(FusedMultiplyAdd(sign * 4097, 4099, sign * -0x1p-60f), sign * 16793602);
    EXPECT_EQ(FusedMultiplyAdd(sign * 4097, 4099, 0), sign * 16793604);
    EXPECT_EQ(FusedMultiplyAdd(sign * INFINITY, 2, 1), sign * INFINITY);
  }
}

#if defined(__GLIBC__)
TEST(FusedMultiplyAdd, AgreesWithGlibc) {
  std::mt19937 random(1);
  const auto any = [&](int bits, int exponents) {
    const auto digits = static_cast<float>(static_cast<int32_t>(random()) >> (31 - bits));
    return std::ldexp(digits, -static_cast<int>(random() % exponents));
  };
  for (int trial = 0; trial < 20000; ++trial) {
    const int bits = trial % 2 == 0 ? 13 : 24;  // short factors often give ties
    const float a = any(bits, 8), b = any(bits, 8), c = any(24, 90);
    ASSERT_EQ(FusedMultiplyAdd(a, b, c), std::fma(a, b, c)) << a << " " << b << " " << c;
  }
}

// Its long double has more bits than a double, on x86-64 and on Arm.
TEST(OfRadians, GivesTheNearestDoubles) {
  for (int degrees = -720; degrees <= 720; degrees += 5) {
    const double angle = degrees * (M_PI / 180);
    const Trigonometry got = OfRadians(angle);
    const long double wide = angle;
    EXPECT_EQ(got.sine, static_cast<double>(std::sin(wide))) << degrees;
    EXPECT_EQ(got.cosine, static_cast<double>(std::cos(wide))) << degrees;
    EXPECT_EQ(got.tangent, static_cast<double>(std::tan(wide))) << degrees;
  }
}

TEST(RoundTo15Decimals, AgreesWithPrinting) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const double x = static_cast<double>(static_cast<int64_t>(random())) * 0x1p-63;
    char text[32];
    std::snprintf(text, sizeof text, "%.15f", x);
    ASSERT_EQ(RoundTo15Decimals(x), std::strtod(text, nullptr)) << text;
  }
}
#endif

}  // namespace
}  // namespace fusenorm::internal
