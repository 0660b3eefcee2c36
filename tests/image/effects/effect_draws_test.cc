// What the steps with effects, and the random resizes, draw.

#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

constexpr Size kSize = {60, 80};

std::vector<Draw> DrawsOf(const std::vector<Step>& steps, uint64_t count) {
  const Pipeline pipeline = PipelineOf(steps);
  std::vector<Draw> draws;
  draws.reserve(count);
  for (uint64_t index = 0; index < count; ++index) {
    draws.push_back(Must(pipeline.Sample(kSize.height, kSize.width, {1, 2, index})));
  }
  return draws;
}

// How often each kind comes in a draw.
std::map<EffectKind, double> RatesOf(const std::vector<Step>& steps) {
  std::map<EffectKind, double> rates;
  for (const Draw& draw : DrawsOf(steps, 4000)) {
    for (const Effect& effect : draw.effects) rates[effect.kind] += 1 / 4000.0;
  }
  return rates;
}

std::set<double> ValuesOf(const std::vector<Step>& steps, EffectKind kind, size_t which = 0) {
  std::set<double> values;
  for (const Draw& draw : DrawsOf(steps, 3000)) {
    for (const Effect& effect : draw.effects) {
      if (effect.kind == kind) values.insert(effect.values[which]);
    }
  }
  return values;
}

void ExpectMatrix(const Step& step, const std::array<double, 6>& expected) {
  const Draw draw = DrawsOf({step}, 1)[0];
  ASSERT_EQ(draw.effects.size(), 1U);
  for (size_t i = 0; i < 6; ++i) EXPECT_NEAR(draw.effects[0].values[i], expected[i], 1e-9) << i;
}

TEST(EffectDraws, ColorJitterTakesEveryOrderAlike) {
  std::map<std::vector<EffectKind>, int> orders;
  for (const Draw& draw : DrawsOf({ColorJitter{0.4, 0.4, 0.2, 0.1}}, 4800)) {
    std::vector<EffectKind> order;
    for (const Effect& effect : draw.effects) order.push_back(effect.kind);
    ++orders[order];
  }
  EXPECT_EQ(orders.size(), 24U);
  for (const auto& [order, count] : orders) EXPECT_NEAR(count, 200, 60);
}

TEST(EffectDraws, ColorJitterKeepsToItsRangesAndLeavesOutTheNeutralOnes) {
  const ColorJitter jitter{1.5, 0, 0, 0.1};
  const std::set<double> factors = ValuesOf({jitter}, EffectKind::kBrightness);
  EXPECT_NEAR(*factors.begin(), 0.005, 0.005);
  EXPECT_NEAR(*factors.rbegin(), 2.495, 0.005);
  EXPECT_NEAR(*ValuesOf({jitter}, EffectKind::kHue).begin(), -0.0995, 0.0005);
  EXPECT_EQ(RatesOf({jitter}).size(), 2U);
}

TEST(EffectDraws, EachStepActsWithItsProbability) {
  GaussianBlur blur{3};
  RandomRotation rotation{10};
  ColorJitter jitter{0.4};
  blur.p = rotation.p = jitter.p = 0.7;
  std::map<EffectKind, double> rates =
      RatesOf({RandomGrayscale{}, RandomSolarize{128, 0.2}, RandomPosterize{4, 0.3}, RandomInvert{},
               RandomAutocontrast{0.6}, RandomEqualize{1}, RandomAdjustSharpness{2, 0.4}, blur,
               rotation, jitter});
  const std::map<EffectKind, double> expected = {
      {EffectKind::kGrayscale, 0.1},    {EffectKind::kSolarize, 0.2},
      {EffectKind::kPosterize, 0.3},    {EffectKind::kInvert, 0.5},
      {EffectKind::kAutocontrast, 0.6}, {EffectKind::kEqualize, 1},
      {EffectKind::kSharpness, 0.4},    {EffectKind::kGaussianBlur, 0.7},
      {EffectKind::kAffine, 0.7},       {EffectKind::kBrightness, 0.7}};
  for (const auto& [kind, rate] : expected)
    EXPECT_NEAR(rates[kind], rate, 0.03) << static_cast<int>(kind);
}

// The expected matrices are Pillow's for rotate(), and torchvision's for affine().
TEST(EffectDraws, WarpsHaveTorchvisionsMatrices) {
  RandomRotation rotation{0};
  rotation.degrees = {90, 90};
  ExpectMatrix(rotation, {0, -1, 70, 1, 0, -10});
  rotation.degrees = {-330, -330};
  rotation.center = Point{10, 20};
  ExpectMatrix(rotation, {0.86602540378, -0.50000000000, 11.33974596216, 0.50000000000,
                          0.86602540378, -2.32050807569});

  RandomAffine affine{0};
  affine.degrees = {200, 200};
  affine.scale = {1.25, 1.25};
  affine.shear_x = {10, 10};
  affine.shear_y = {-20, -20};
  ExpectMatrix(affine, {-0.65526228989, -0.38861057200, 77.86880875550, 0.54723222932,
                        -0.65216597528, 27.67569008546});
}

TEST(EffectDraws, RandomAffineShiftsByWholePixels) {
  RandomAffine affine{0};
  affine.translate = {0.025, 0.05};
  EXPECT_EQ(ValuesOf({affine}, EffectKind::kAffine, 2), (std::set<double>{-2, -1, 0, 1, 2}));
  EXPECT_EQ(ValuesOf({affine}, EffectKind::kAffine, 5), (std::set<double>{-3, -2, -1, 0, 1, 2, 3}));
}

TEST(EffectDraws, RandAugmentTakesFourteenOperationsAlikeAtOneMagnitude) {
  std::map<EffectKind, double> rates = RatesOf({RandAugment{}});
  EXPECT_NEAR(rates[EffectKind::kAffine], 2 * 5 / 14.0, 0.04);
  EXPECT_NEAR(rates[EffectKind::kEqualize], 2 / 14.0, 0.025);
  EXPECT_EQ(rates.size(), 9U);
  EXPECT_EQ(ValuesOf({RandAugment{}}, EffectKind::kPosterize), std::set<double>{7});
  EXPECT_EQ(ValuesOf({RandAugment{}}, EffectKind::kSolarize), std::set<double>{178.5});
  const std::set<double> factors = ValuesOf({RandAugment{}}, EffectKind::kContrast);
  ASSERT_EQ(factors.size(), 2U);
  EXPECT_NEAR(*factors.begin(), 0.73, 1e-6);
  EXPECT_NEAR(*factors.rbegin(), 1.27, 1e-6);
}

TEST(EffectDraws, TrivialAugmentWideTakesEveryMagnitude) {
  EXPECT_EQ(ValuesOf({TrivialAugmentWide{}}, EffectKind::kPosterize),
            (std::set<double>{2, 3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(ValuesOf({TrivialAugmentWide{}}, EffectKind::kSolarize).size(), 31U);
}

TEST(EffectDraws, AutoAugmentFollowsItsPolicy) {
  EXPECT_NEAR(RatesOf({AutoAugment{}})[EffectKind::kEqualize], 0.448, 0.04);
  EXPECT_NEAR(RatesOf({AutoAugment{AutoAugment::Policy::kCifar10}})[EffectKind::kAutocontrast],
              0.200, 0.03);
  EXPECT_NEAR(RatesOf({AutoAugment{AutoAugment::Policy::kSvhn}})[EffectKind::kInvert], 0.304, 0.03);
}

TEST(EffectDraws, TimmsMagnitudeIsNormalAndClamped) {
  TimmRandAugment step;
  step.magnitude = 9;
  step.increasing = true;
  EXPECT_NEAR(RatesOf({step})[EffectKind::kAffine], 5 / 15.0, 0.03);
  EXPECT_EQ(ValuesOf({step}, EffectKind::kSolarize), std::set<double>{26});
  EXPECT_EQ(ValuesOf({step}, EffectKind::kPosterize), std::set<double>{1});
  step.increasing = false;
  step.magnitude_std = 1;
  step.op_probability = 1;
  double count = 0, clamped = 0, below = 0;
  for (const Draw& draw : DrawsOf({step}, 12000)) {
    for (const Effect& effect : draw.effects) {
      if (effect.kind != EffectKind::kContrast) continue;
      const double magnitude = (effect.values[0] - 0.1) / 0.18;
      ++count;
      clamped += std::abs(magnitude - 10) < 1e-9 ? 1 : 0;
      below += magnitude < 8.5 ? 1 : 0;
    }
  }
  EXPECT_NEAR(clamped / count, 0.159, 0.03);
  EXPECT_NEAR(below / count, 0.309, 0.04);
}

TEST(EffectDraws, AFlipIsAnEffectOnlyAfterAWarp) {
  const Draw before = DrawsOf({RandomInvert{1}, RandomHorizontalFlip{1}, RandomRotation{30}}, 1)[0];
  EXPECT_TRUE(before.augment.flip);
  EXPECT_EQ(before.effects.size(), 2U);
  const Draw after = DrawsOf({RandomRotation{30}, RandomVerticalFlip{1}}, 1)[0];
  EXPECT_FALSE(after.augment.flip_vertical);
  ASSERT_EQ(after.effects.size(), 2U);
  EXPECT_EQ(after.effects[1].kind, EffectKind::kFlipVertical);
}

TEST(EffectDraws, ARandomFilterIsBilinearOrBicubicAndLeavesTheCrop) {
  RandomResizedCrop crop{16};
  const std::vector<Draw> plain = DrawsOf({crop}, 1000);
  crop.random_filter = true;
  std::map<std::optional<Filter>, int> filters;
  size_t index = 0;
  for (const Draw& draw : DrawsOf({crop}, 1000)) {
    ++filters[draw.filter];
    ASSERT_EQ(Text(draw.crop), Text(plain[index++].crop));
  }
  EXPECT_NEAR(filters[Filter::kBilinear], 500, 60);
  EXPECT_EQ(filters[Filter::kBilinear] + filters[Filter::kBicubic], 1000);
}

std::set<std::string> SizesOf(const Step& step) {
  std::set<std::string> sizes;
  for (const Draw& draw : DrawsOf({step}, 200)) sizes.insert(Text(draw.resized));
  return sizes;
}

TEST(RandomResizes, KeepTheShape) {
  using Sizes = std::set<std::string>;
  EXPECT_EQ(SizesOf(RandomResize{30, 33}), (Sizes{"30x40", "31x41", "32x42"}));
  RandomShortestSize shortest({15, 30, 120});
  shortest.max_size = 100;
  EXPECT_EQ(SizesOf(shortest), (Sizes{"15x20", "30x40", "75x100"}));
  ScaleJitter jitter{100, 20};
  jitter.scale_range = {0.9, 1};
  EXPECT_EQ(SizesOf(jitter), (Sizes{"13x18", "14x18", "14x19"}));
}

TEST(RandomResizes, HaveNoSizeWithoutAKeyUnlessACropFollows) {
  EXPECT_TRUE(IsInvalid(PipelineOf({RandomResize{30, 40}}).OutputSize(60, 80).status(), {"key"}));
  EXPECT_EQ(Text(Must(PipelineOf({RandomResize{30, 40}, CenterCrop{35}}).OutputSize(60, 80))),
            "35x35");
}

TEST(Views, TheFirstIsTheKeyAndTheOthersAreIndependent) {
  const Pipeline pipeline = PipelineOf({RandomHorizontalFlip{}});
  int same_as_next_view = 0;
  std::set<uint64_t> seeds;
  for (uint64_t index = 0; index < 2000; ++index) {
    const SampleKey key = {7, 3, index};
    ASSERT_EQ(key.View(0).seed, 7U);
    seeds.insert(key.View(index).seed);
    const auto flips = [&](uint64_t view) {
      return Must(pipeline.Sample(1, 1, key.View(view))).augment.flip;
    };
    same_as_next_view += flips(index % 3) == flips(index % 3 + 1) ? 1 : 0;
  }
  EXPECT_EQ(seeds.size(), 2000U);
  EXPECT_NEAR(same_as_next_view, 1000, 90);
}

// Users rely on a key giving the same draw on every platform and in every release.
TEST(EffectDraws, NeverChange) {
  RandomAffine affine{30};
  affine.translate = {0.1, 0.2};
  affine.scale = {0.5, 2};
  affine.shear_x = affine.shear_y = {-20, 20};
  TimmRandAugment timm;
  timm.magnitude = 9;
  timm.magnitude_std = 0.5;
  RandomResizedCrop crop{32};
  crop.random_filter = true;
  const std::vector<Step> lists[] = {
      {crop, ColorJitter{0.4, 0.4, 0.2, 0.1}, GaussianBlur{3}, RandomRotation{180}, affine,
       RandomHorizontalFlip{}},
      {RandomResize{20, 90}, RandAugment{}, TrivialAugmentWide{}, AutoAugment{}, timm},
      {ScaleJitter{50, 50}, RandomGrayscale{}, RandomSolarize{9}, RandomPosterize{3},
       RandomInvert{}},
      {RandomShortestSize({9, 20, 33}), RandomAutocontrast{}, RandomEqualize{},
       RandomAdjustSharpness{2}}};
  uint64_t digest = SampleKey{1, 2, 3}.View(4).seed;
  const auto add = [&](uint64_t bits) { digest = (digest ^ bits ^ bits >> 32) * 0x100000001B3; };
  for (const std::vector<Step>& steps : lists) {
    for (const Draw& draw : DrawsOf(steps, 200)) {
      add(draw.resized.height);
      add(static_cast<uint64_t>(draw.filter.value_or(Filter::kNearest)));
      for (const Effect& effect : draw.effects) {
        add(static_cast<uint64_t>(effect.kind) * 4 + static_cast<uint64_t>(effect.filter));
        uint64_t bits[6];
        std::memcpy(bits, effect.values.data(), sizeof(bits));
        for (const uint64_t word : bits) add(word);
      }
    }
  }
  EXPECT_EQ(digest, 6856250080788554277U);
}

}  // namespace
}  // namespace fusenorm::test
