// The blur kernels against their reference. python/tests/test_warps.py holds that to Pillow and
// torchvision.

#include "kernels/image/blur/blur.h"

#include <algorithm>

#include "tests/image/effects/guarded_windows.h"

namespace fusenorm::test {
namespace {

using internal::image::kBlurKernels;

class Blur : public TargetTest {
 protected:
  testing::AssertionResult GaussianMatches(double sigma, Size radius, Size size) {
    const auto taps = [](int64_t each_side) { return static_cast<double>(2 * each_side + 1); };
    const Effect effect = {EffectKind::kGaussianBlur,
                           {sigma, taps(radius.height), taps(radius.width)}};
    return windows_.MatchesReference(
               [&](auto target, const auto& from, const auto& to, uint8_t* work) {
                 kBlurKernels[target]->gaussian_blur(effect, from, to, work);
               },
               size, internal::image::GaussianBlurWorkBytes(effect, size), dice_)
           << ", " << ValuesText(effect);
  }

  Dice dice_{1};
  GuardedWindows windows_;
};
FUSENORM_INSTANTIATE_ON_TARGETS(Blur);

TEST_P(Blur, Sharpness) {
  constexpr double kFactors[] = {0, 1e-300, 0.1, 0.5, 1, 1.9, 2, 255, 1e300};
  for (int trial = 0; trial < (ShortRun() ? 50 : 500); ++trial) {
    const Effect effect = {EffectKind::kSharpness,
                           {dice_.Coin() ? dice_.OneOf(kFactors) : dice_.Real(0, 2)}};
    ASSERT_TRUE(windows_.MatchesReference(
        [&](auto target, const auto& from, const auto& to, uint8_t*) {
          kBlurKernels[target]->sharpness(effect, from, to);
        },
        {dice_.Between(1, 9), trial % 50 + 1}, 0, dice_))
        << ValuesText(effect);
  }
}

TEST_P(Blur, GaussianAtEveryWidth) {
  for (int trial = 0; trial < (ShortRun() ? 70 : 420); ++trial) {
    const Size size = {dice_.Between(1, ShortRun() ? 5 : 16), trial % 70 + 1};
    const Size radius = {dice_.Between(0, size.height - 1),
                         dice_.Between(0, std::min<int64_t>(size.width - 1, 12))};
    ASSERT_TRUE(GaussianMatches(dice_.Real(0.1f, 3), radius, size));
  }
}

TEST_P(Blur, GaussianAsWideAsTheMirrorAllows) {
  for (int64_t width = 1; width <= 70; ++width) {
    ASSERT_TRUE(GaussianMatches(dice_.Coin() ? 20 : 1e300, {1, width - 1}, {2, width}));
  }
  EXPECT_TRUE(GaussianMatches(1e-300, {2, 2}, {3, 3}));
}

// A taller kernel makes the strips narrower.
TEST_P(Blur, GaussianInSeveralStrips) {
  for (int trial = 0; trial < (ShortRun() ? 1 : 8); ++trial) {
    ASSERT_TRUE(GaussianMatches(2, {1, 4}, {4, dice_.Between(257, 600)}));
    ASSERT_TRUE(GaussianMatches(9, {20, dice_.Between(0, 32)}, {44, dice_.Between(33, 70)}));
  }
}

}  // namespace
}  // namespace fusenorm::test
