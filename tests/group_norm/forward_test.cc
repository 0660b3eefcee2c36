// The forward call on inputs that other implementations get wrong.

#include <algorithm>
#include <cmath>

#include "tests/group_norm/standard.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(GroupNormForward);

Values InTurn(double first, double second, int64_t count) {
  Values values(count, first);
  for (int64_t i = 1; i < count; i += 2) values[i] = second;
  return values;
}

TEST_P(GroupNormForward, KeepsItsDigitsWhenTheMeanIsLarge) {
  for (const Layout layout : kLayouts) {
    const Output out =
        Forward({SpecOf({1, 2, 2}, DType::kF32, layout), {10000, 10001, 10002, 10003}});
    EXPECT_TRUE(Near(out.y, {-1.341635, -0.447212, 0.447212, 1.341635}, 1e-6));
    EXPECT_TRUE(SameBits(out.moments, {{4, 10001.5, 1.25}}));
  }
}

TEST_P(GroupNormForward, KeepsItsDigitsInALongGroup) {
  const int64_t count = ShortRun() ? 1 << 16 : 1 << 25;
  std::vector<float> x(count, 0.1f);
  for (int64_t i = 1; i < count; i += 2) x[i] = 0.7f;
  GroupNormTensors tensors;
  tensors.x = tensors.y = {x.data(), x.size() * sizeof(float)};
  ASSERT_TRUE(IsOk(GroupNorm(SpecOf({1, 1, count}), tensors)));
  EXPECT_TRUE(Near({x[0], x[1]}, {-0.999944, 0.999944}, 1e-6));
  EXPECT_TRUE(std::equal(x.begin() + 2, x.end(), x.begin()));
}

TEST_P(GroupNormForward, GivesExactlyBetaForAFlatGroup) {
  Values want(63, 0.5);
  want.resize(126, 0);
  for (const GroupNormSpec& spec : EachTypeAndLayout({1, 2, 63, 2})) {
    Example example{spec, Values(126, 1000.1), {2, 3}, {0.5, 0}};
    EXPECT_EQ(Forward(example.Round()).y, want) << example;
  }
}

TEST_P(GroupNormForward, GivesExactlyBetaForGroupsOfOneElement) {
  for (const GroupNormSpec& spec : EachTypeAndLayout({2, 3, 1, 3})) {
    const Example example = Random(1).ExampleOf(spec);
    const Values& b = example.beta;
    EXPECT_EQ(Forward(example).y, Values({b[0], b[1], b[2], b[0], b[1], b[2]})) << example;
  }
}

TEST_P(GroupNormForward, GivesExactlyBetaWhereGammaIsZero) {
  for (const GroupNormSpec& spec : EachTypeAndLayout({1, 2, 40})) {
    Example example = Random(2).ExampleOf(spec);
    example.gamma = {0, 0};
    example.beta = {0.375, 0};
    Values want(40, 0.375);
    want.resize(80, 0);
    EXPECT_EQ(Forward(example).y, want) << example;
  }
}

TEST_P(GroupNormForward, GivesNaNForAFlatGroupWithoutEpsilon) {
  for (GroupNormSpec spec : EachKernel({1, 1, 37})) {
    spec.epsilon = 0;
    const Example example{spec, Values(37, 3)};
    for (const double y : Forward(example).y) ASSERT_TRUE(std::isnan(y)) << example;
  }
}

TEST_P(GroupNormForward, MeetsTheStandardWhereBetaCancels) {
  Random random(3);
  for (GroupNormSpec spec : EachKernel({1, 6, 300, 2})) {
    spec.weight_dtype = DType::kF32;
    // The last two bring |gamma| * (|mean| / deviation + |normalized x|) + |beta| near 10^5.
    for (const auto& [mean, gamma] : {std::pair{0.0, 1.0}, {2.7, 4000.0}, {200.0, 150.0}}) {
      Example example = random.ExampleOf(spec, mean);
      for (double& value : example.gamma) value *= gamma;
      CancelWithBeta(example.Round());
      EXPECT_TRUE(ForwardMeetsStandard(example)) << "mean " << mean;
    }
  }
}

TEST_P(GroupNormForward, TakesAbsentWeightsAsOneAndZero) {
  for (const GroupNormSpec& spec : EachTypeAndLayout({2, 5, 21})) {
    const Example random = Random(4).ExampleOf(spec);
    EXPECT_TRUE(SameBits(Forward({spec, random.x, {}, random.beta}).y,
                         Forward({spec, random.x, Values(5, 1), random.beta}).y));
    EXPECT_TRUE(SameBits(Forward({spec, random.x, random.gamma, {}}).y,
                         Forward({spec, random.x, random.gamma, Values(5, 0)}).y));
  }
}

TEST_P(GroupNormForward, NormalizesValuesWhoseSquaresOverflow) {
  for (const int64_t count : {4, 100}) {
    for (const GroupNormSpec& spec : EachTypeAndLayout({1, 1, count})) {
      const double size = spec.dtype == DType::kF16 ? 60000 : 1e30;
      Example example{spec, InTurn(-size, size, count)};
      EXPECT_TRUE(Near(Forward(example.Round()).y, InTurn(-1, 1, count), 1e-7)) << example;
    }
  }
}

TEST_P(GroupNormForward, MeetsTheStandardAtEveryMagnitude) {
  Random random(5);
  for (GroupNormSpec spec : EachTypeAndLayout({1, 3, 45})) {
    spec.epsilon = 0;
    const int least = spec.dtype == DType::kF16 ? -22 : spec.dtype == DType::kF32 ? -146 : -130;
    const int most = spec.dtype == DType::kF16 ? 14 : 126;
    for (int exponent = most; exponent >= least; exponent -= 4) {
      const Example example = random.ExampleOf(spec, 0, std::ldexp(1, exponent));
      EXPECT_TRUE(ForwardMeetsStandard(example)) << "spread 2^" << exponent;
    }
  }
}

TEST_P(GroupNormForward, MeetsTheStandardWithExtremeWeights) {
  for (const Layout layout : kLayouts) {
    for (const double size : {1e-44, 1e-30, 1e-12, 1e15, 1e37}) {
      Example example = Random(6).ExampleOf(SpecOf({1, 3, 45}, DType::kF32, layout), 0, 1e-3);
      example.gamma = {size, -size, 1};
      example.beta = {1, 0, size};
      EXPECT_TRUE(ForwardMeetsStandard(example.Round())) << size;
    }
  }
}

TEST_P(GroupNormForward, KeepsNaNAndInfinityToTheirOwnGroup) {
  for (const GroupNormSpec& spec : EachKernel({2, 9, 19, 3})) {
    const Example clean = Random(7).ExampleOf(spec);
    const Values want = Forward(clean).y;
    const int64_t size = clean.group_size();
    int64_t at = size;  // the first of one group, then the last of another, then one within
    for (const double poison : {NAN, INFINITY, -INFINITY}) {
      Example example = clean;
      example.x[at] = poison;
      const Values y = Forward(example).y;
      for (int64_t i = 0; i < 6 * size; ++i) {
        ASSERT_TRUE(i / size == at / size ? std::isnan(y[i]) : y[i] == want[i])
            << poison << " at " << at << " gives " << y[i] << " at " << i << ": " << example;
      }
      at += 2 * size - 1;
    }
  }
}

TEST_P(GroupNormForward, KeepsFloat32WeightsUnrounded) {
  for (const int64_t count : {2, 64}) {
    Example example{
        SpecOf({1, 1, count}, DType::kBF16), InTurn(-1024, 1024, count), {1.00390625}, {-1}};
    example.spec.weight_dtype = DType::kF32;
    EXPECT_EQ(Forward(example).y, InTurn(-2, 0.00390625, count));
  }
}

TEST_P(GroupNormForward, AddsEpsilonToTheVariance) {
  Example example{SpecOf({1, 1, 2}), {-0.001, 0.001}};
  EXPECT_TRUE(Near(Forward(example.Round()).y, {-0.301511, 0.301511}, 1e-6));
  example.spec.epsilon = 1e-6;
  EXPECT_TRUE(Near(Forward(example).y, {-0.707107, 0.707107}, 1e-6));
}

TEST_P(GroupNormForward, SiluSaturatesWithoutOverflow) {
  for (const int64_t count : {2, 64}) {
    for (GroupNormSpec spec : EachTypeAndLayout({1, 1, count})) {
      spec.activation = Activation::kSilu;
      const Example example{spec, InTurn(-1024, 1024, count), {1000}};
      const Values y = Forward(example).y;
      EXPECT_TRUE(Near(y, InTurn(0, 1000, count), count == 2 ? 0 : 2e-4)) << example;
      EXPECT_EQ(y[0], 0) << example;
    }
  }
  const GroupNormSpec spec = SpecOf({1, 1, 2}, DType::kF32, Layout::kNCHW, Activation::kSilu);
  EXPECT_EQ(Forward({spec, {-1024, 1024}, {0x1p127}, {-0x1.8p127}}).y, Values(2, 0));
}

// Near y = -9, SiLU magnifies the error of y most among the results that the tight limit covers.
TEST_P(GroupNormForward, SiluMeetsTheStandardOverItsWholeRange) {
  Random random(8);
  for (const DType dtype : kDTypes) {
    for (const auto& [gamma, beta] : {std::pair{50.0, 0.0}, {4.0, 0.0}, {0.3, -8.7}, {4.5, -4.0}}) {
      const Shape shape{1, 64, ShortRun() ? 40 : 2000, 4};
      Example example = random.ExampleOf(SpecOf(shape, dtype, Layout::kNCHW, Activation::kSilu));
      example.gamma = random.Draw(shape.channels, gamma, gamma / 10);
      example.beta = random.Draw(shape.channels, beta, 0.1);
      EXPECT_TRUE(ForwardMeetsStandard(example.Round())) << gamma << ", " << beta;
    }
  }
}

TEST_P(GroupNormForward, MeetsTheStandardWhereverAnOutlierStands) {
  Random random(9);
  for (GroupNormSpec spec : EachTypeAndLayout({1, 3, 67})) {
    spec.weight_dtype = DType::kF32;
    for (int64_t at = 0; at < 3 * 67; at += ShortRun() ? 25 : 1) {
      Example example = random.ExampleOf(spec, at % 2 == 0 ? 0 : 50, 0.1);
      example.x[at] = 20000;
      CancelWithBeta(example.Round());
      EXPECT_TRUE(ForwardMeetsStandard(example)) << "at " << at;
    }
  }
}

TEST_P(GroupNormForward, AcceptsEmptyTensors) {
  for (const Shape& shape : {Shape{0, 4, 5, 2}, Shape{3, 4, 0, 2}, Shape{3, 0, 5, 2}}) {
    EXPECT_TRUE(IsOk(GroupNorm(SpecOf(shape), {})));
    EXPECT_TRUE(IsOk(GroupMoments(SpecOf(shape), {}, {})));
    EXPECT_TRUE(IsOk(GroupNormApply(SpecOf(shape), {}, {})));
    EXPECT_TRUE(SameBits(Forward({SpecOf(shape)}).moments, std::vector<Moments>(shape.batch * 2)));
  }
}

}  // namespace
}  // namespace fusenorm::test
