// The warp kernels against their reference. python/tests/test_warps.py holds that to Pillow.

#include "kernels/image/warp/warp.h"

#include <cmath>

#include "tests/image/effects/guarded_windows.h"

namespace fusenorm::test {
namespace {

using internal::image::kWarpKernels;
using Matrix = std::array<double, 6>;

// With all of a double's digits, so that sums of these round.
double AnyUpTo(double most, Dice& dice) {
  return most * (static_cast<double>(dice.Next() >> 11) * 0x1p-52 - 1);
}

// The kernels' shortcuts are in doubt where a position or a level is whole, or nearly so. Simple
// ratios lead there, and so do numbers that are a hair from one.
double AnyAwkwardUpTo(int64_t most, Dice& dice) {
  if (dice.Between(0, 3) == 0) return AnyUpTo(static_cast<double>(most), dice);
  const int64_t denominator = dice.OneOf(std::array<int64_t, 8>{1, 1, 2, 3, 4, 10, 100, 255});
  const double ratio = static_cast<double>(dice.Between(-most * denominator, most * denominator)) /
                       static_cast<double>(denominator);
  return dice.Coin()
             ? ratio
             : ratio + std::ldexp(AnyUpTo(1, dice), -static_cast<int>(dice.Between(14, 54)));
}

// Sets the offsets so that the window's middle stays where it is.
Matrix AboutTheMiddle(double a, double b, double d, double e, Size size) {
  const double x = static_cast<double>(size.width) / 2, y = static_cast<double>(size.height) / 2;
  return {a, b, x - a * x - b * y, d, e, y - d * x - e * y};
}

class Warp : public TargetTest {
 protected:
  // Every width up to two of the widest vectors and more, and then rows of several runs.
  template <class MakeMatrix>
  void Sweep(const MakeMatrix& make_matrix) {
    for (int trial = 0; trial < (ShortRun() ? 38 : 380); ++trial) {
      const int64_t step = trial % 38;
      const Size size = step < 36 ? Size{dice_.Between(1, ShortRun() ? 8 : 24), step + 1}
                                  : Size{dice_.Between(1, 6), dice_.Between(250, 530)};
      ASSERT_TRUE(MatchesWithEachFilter(make_matrix(size), size));
    }
  }

  testing::AssertionResult MatchesWithEachFilter(const Matrix& matrix, Size size) {
    for (const Filter filter : {Filter::kNearest, Filter::kBilinear, Filter::kBicubic}) {
      const Effect effect = {EffectKind::kAffine, matrix, filter, {124, 7, 250, 66}};
      testing::AssertionResult result = windows_.MatchesReference(
          [&](auto target, const auto& from, const auto& to, uint8_t* work) {
            kWarpKernels[target]->affine(effect, from, to, work);
          },
          size, internal::image::AffineWorkBytes(effect, size), dice_);
      if (!result) return result << ", " << ValuesText(effect);
    }
    return testing::AssertionSuccess();
  }

  double Awkward(int64_t most) { return AnyAwkwardUpTo(most, dice_); }
  double Whole(int64_t most) { return static_cast<double>(dice_.Between(-most, most)); }

  Dice dice_{1};
  GuardedWindows windows_;
};
FUSENORM_INSTANTIATE_ON_TARGETS(Warp);

TEST_P(Warp, Flips) {
  for (int64_t width = 1; width <= 50; ++width) {
    ASSERT_TRUE(windows_.MatchesReference([](auto target, const auto& from, const auto& to,
                                             uint8_t*) { kWarpKernels[target]->flip(from, to); },
                                          {dice_.Between(1, 4), width}, 0, dice_));
  }
}

TEST_P(Warp, Rotations) {
  Sweep([&](Size size) {
    const double angle = Awkward(2) * std::acos(0.0),
                 scale = dice_.Coin() ? 1 : 1 + AnyUpTo(0.7, dice_);
    const double cos = scale * std::cos(angle), sin = scale * std::sin(angle);
    return AboutTheMiddle(cos, sin, -sin, cos, size);
  });
}

TEST_P(Warp, ShearsAndShiftsAlongRows) {
  Sweep([&](Size size) {
    const double shear = dice_.Coin() ? Awkward(2) : 0;
    if (dice_.Between(0, 7) == 0) return Matrix{1, shear, Awkward(3), 0, -1, Whole(size.height)};
    return Matrix{1, shear, Awkward(dice_.Coin() ? 2 : size.width), 0, 1, Whole(1)};
  });
}

TEST_P(Warp, ShearsAndShiftsAlongColumns) {
  Sweep([&](Size size) {
    const double shear = dice_.Coin() ? Awkward(3) : Awkward(3) / static_cast<double>(size.width);
    return Matrix{1, 0, Whole(dice_.Coin() ? 1 : size.width), shear, 1, Awkward(size.height)};
  });
}

TEST_P(Warp, ScalesAndShifts) {
  Sweep([&](Size size) {
    if (dice_.Coin()) return Matrix{1, 0, Awkward(3), 0, 1, Awkward(3)};
    return AboutTheMiddle(Awkward(2), 0, 0, Awkward(2), size);
  });
}

TEST_P(Warp, AnyMatrices) {
  Sweep([&](Size size) {
    if (dice_.Between(0, 3) == 0)
      return AboutTheMiddle(Whole(2), Whole(1), Whole(1), Whole(2), size);
    return AboutTheMiddle(Awkward(2), Awkward(1), Awkward(1), Awkward(2), size);
  });
}

// Around the limits of Pillow's fixed point, of a lane, and of a double.
TEST_P(Warp, ExtremeMatrices) {
  const auto extreme = [&] {
    const int exponent = dice_.OneOf(std::array{-1070, -60, 8, 11, 15, 16, 18, 22, 31, 63, 1022});
    return std::ldexp(Awkward(1), exponent);
  };
  Sweep([&](Size size) {
    Matrix matrix = {1, 0, 0, 0, 1, 0};
    for (int64_t count = dice_.Between(1, 3); count > 0; --count) {
      matrix[dice_.Between(0, 5)] = extreme();
    }
    // Huge terms then cancel at one pixel, which stays inside.
    const double x = static_cast<double>(dice_.Between(0, size.width - 1)) + 0.5;
    const double y = static_cast<double>(dice_.Between(0, size.height - 1)) + 0.5;
    for (const int axis : {0, 3}) {
      const double offset = Awkward(1) + 1 - matrix[axis] * x - matrix[axis + 1] * y;
      if (dice_.Coin() && std::isfinite(offset)) matrix[axis + 2] = offset;
    }
    return matrix;
  });
}

TEST_P(Warp, LargeWindows) {
  if (ShortRun()) GTEST_SKIP() << "not in a short run";
  EXPECT_TRUE(
      MatchesWithEachFilter(AboutTheMiddle(0.921, 0.389, -0.389, 0.921, {224, 300}), {224, 300}));
  // Too long for Pillow's fixed point.
  EXPECT_TRUE(MatchesWithEachFilter({0.9999, 0.3, 0.1, 1e-5, 1, -0.2}, {2, 33000}));
  EXPECT_TRUE(MatchesWithEachFilter({1, 1e-5, -0.2, 0.3, 0.9999, 0.1}, {33000, 2}));
}

}  // namespace
}  // namespace fusenorm::test
