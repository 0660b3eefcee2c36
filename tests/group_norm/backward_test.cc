// The backward call on known answers, and on inputs whose gradients cancel.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/group_norm/standard.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(GroupNormGradient);

// The slope of the sum of y * dy along each of `values`, which belong to `example`.
Values FiniteDifferences(Example& example, Values& values) {
  constexpr double kDelta = 1e-6;
  Values slopes;
  for (double& value : values) {
    const double kept = value;
    const auto loss_at = [&](double moved) {
      value = moved;
      const Values y = GoldenY(example);
      return std::inner_product(y.begin(), y.end(), example.dy.begin(), 0.0);
    };
    slopes.push_back((loss_at(kept + kDelta) - loss_at(kept - kDelta)) / (2 * kDelta));
    value = kept;
  }
  return slopes;
}

TEST(GroupNormReference, AgreesWithFiniteDifferences) {
  const ScopedTarget reference("scalar");
  for (const Activation activation : kActivations) {
    Example example =
        Random(1).ExampleOf(SpecOf({2, 6, 5, 2}, DType::kF32, Layout::kNCHW, activation), 3);
    const Gradients g = Backward(example);
    EXPECT_TRUE(Near(g.dx, FiniteDifferences(example, example.x), 1e-6)) << example;
    EXPECT_TRUE(Near(g.dgamma, FiniteDifferences(example, example.gamma), 1e-6)) << example;
    EXPECT_TRUE(Near(g.dbeta, FiniteDifferences(example, example.beta), 1e-6)) << example;
  }
}

TEST_P(GroupNormGradient, GivesAKnownAnswer) {
  for (const Layout layout : kLayouts) {
    const Gradients g =
        Backward({SpecOf({1, 2, 2}, DType::kF32, layout), {1, 2, 3, 4}, {}, {}, {1, 0, 0, 0}});
    EXPECT_TRUE(Near(g.dx, {0.26833, -0.35777, -0.08944, 0.17889}, 1e-5));
    EXPECT_TRUE(Near(g.dgamma, {-1.34164, 0}, 1e-5));
    EXPECT_EQ(g.dbeta, Values({1, 0}));
  }
}

TEST_P(GroupNormGradient, GivesZerosForGroupsOfOneElement) {
  for (const GroupNormSpec& spec : EachKernel({2, 3, 1, 3})) {
    const Example example = Random(2).ExampleOf(spec);
    const Gradients g = Backward(example);
    EXPECT_EQ(g.dx, Values(6, 0)) << example;
    EXPECT_EQ(g.dgamma, Values(3, 0)) << example;
  }
}

TEST_P(GroupNormGradient, GivesNaNForANonFiniteGroupOfOneElement) {
  for (const GroupNormSpec& spec : EachTypeAndLayout({2, 2, 1, 2})) {
    Example example{spec, {1, 2, NAN, 4}, {}, {}, {1, INFINITY, 1, 1}};
    const Values dx = Backward(example).dx;
    EXPECT_TRUE(dx[0] == 0 && std::isnan(dx[1]) && std::isnan(dx[2]) && dx[3] == 0) << example;
    example.spec.epsilon = 0;
    EXPECT_TRUE(std::isnan(Backward(example).dx[0])) << example;
  }
}

TEST_P(GroupNormGradient, StaysFiniteWhereSiluSaturates) {
  for (const int64_t pairs : {1, 32}) {
    for (GroupNormSpec spec : EachTypeAndLayout({1, 16, 2 * pairs, 16})) {
      spec.activation = Activation::kSilu;
      Example example{spec, {}, Values(16, 1000), {}, Values(32 * pairs, 1)};
      for (int64_t i = 0; i < 16 * pairs; ++i) example.x.insert(example.x.end(), {-1024, 1024});
      const Gradients g = Backward(example);
      EXPECT_TRUE(Near(g.dx, Values(32 * pairs, 0), 1e-6)) << example;
      EXPECT_TRUE(Near(g.dgamma, Values(16, pairs), 1e-5)) << example;
      EXPECT_TRUE(Near(g.dbeta, Values(16, pairs), 1e-5)) << example;
    }
  }
}

TEST_P(GroupNormGradient, SumsBeyondTheTypesOwnPrecision) {
  for (const Layout layout : kLayouts) {
    Example example = Random(3).ExampleOf(SpecOf({1, 1, 4096}, DType::kBF16, layout));
    example.dy.assign(4096, 1);
    EXPECT_EQ(Backward(example).dbeta, Values{4096});
  }
}

TEST_P(GroupNormGradient, GivesZerosForEmptyTensors) {
  for (const Shape& shape : {Shape{0, 4, 5, 2}, Shape{3, 4, 0, 2}}) {
    float dgamma[] = {1, 2, 3, 4};
    float dbeta[] = {5, 6, 7, 8};
    GroupNormGradients g;
    g.dgamma = {dgamma, sizeof(dgamma)};
    g.dbeta = {dbeta, sizeof(dbeta)};
    EXPECT_TRUE(IsOk(GroupNormBackward(SpecOf(shape), g)));
    EXPECT_EQ(Values(dgamma, dgamma + 4), Values(4, 0));
    EXPECT_EQ(Values(dbeta, dbeta + 4), Values(4, 0));
  }
}

TEST_P(GroupNormGradient, GivesEachSubsetTheValuesOfTheFullCall) {
  for (const GroupNormSpec& spec : EachTypeAndLayout({2, 6, 23, 2})) {
    const Example example = Random(4).ExampleOf(spec);
    const Gradients full = Backward(example);
    for (int subset = 0; subset < 7; ++subset) {
      Way way;
      way.dx = (subset & 1) != 0;
      way.dgamma = (subset & 2) != 0;
      way.dbeta = (subset & 4) != 0;
      const Gradients want{way.dx ? full.dx : Values{}, way.dgamma ? full.dgamma : Values{},
                           way.dbeta ? full.dbeta : Values{}};
      EXPECT_TRUE(SameBits(Backward(example, way), want)) << example;
    }
  }
}

TEST_P(GroupNormGradient, HandlesGroupsThatStraddleBlocks) {
  Example example = Random(5).ExampleOf(SpecOf({2, 6, 23, 2}));
  const Gradients want = Backward(example);
  example.spec.layout = Layout::kNC4HW4;
  const Gradients got = Backward(example);
  EXPECT_TRUE(Near(got.dx, want.dx, 1e-6));
  EXPECT_TRUE(Near(got.dgamma, want.dgamma, 1e-6));
  EXPECT_TRUE(Near(got.dbeta, want.dbeta, 1e-6));
}

TEST_P(GroupNormGradient, GetsReluRightNextToZero) {
  Random random(6);
  for (GroupNormSpec spec : EachTypeAndLayout({1, 32, ShortRun() ? 40 : 256, 4})) {
    spec.activation = Activation::kRelu;
    spec.weight_dtype = DType::kF32;
    Example example = random.ExampleOf(spec, 5);
    CancelWithBeta(example);
    EXPECT_TRUE(BackwardMeetsStandard(example));
  }
}

// dx is what is left of dy without its parts along a constant and along x.
TEST_P(GroupNormGradient, MeetsTheStandardWhenDxCancels) {
  Random random(7);
  for (GroupNormSpec spec : EachTypeAndLayout({1, 6, 150, 2})) {
    spec.weight_dtype = DType::kF32;
    for (const double noise : {0.3, 1e-2, 1e-4}) {
      for (const auto& [constant, along_x] : {std::pair{1.0, 0.0}, {0.0, 1.0}, {1.0, -0.7}}) {
        Example example{spec, random.Draw(900), {}, {}, random.Draw(900, constant, noise)};
        example.x[17] = 30;
        example.dy[3] += 0.01;
        for (size_t i = 0; i < 900; ++i) example.dy[i] += along_x * example.x[i];
        EXPECT_TRUE(BackwardMeetsStandard(example.Round())) << noise << ", " << constant;
      }
    }
  }
}

// As a BatchNorm further on makes it, dy has no part along a constant or x in any channel.
TEST_P(GroupNormGradient, MeetsTheStandardWhenWeightGradientsCancel) {
  const int64_t spatial = ShortRun() ? 2000 : 30000;
  for (GroupNormSpec spec : EachTypeAndLayout({1, 4, spatial})) {
    spec.weight_dtype = DType::kF32;
    Example example = Random(8).ExampleOf(spec, 0.3);
    for (size_t i = 0; i < example.x.size(); i += 4) {
      std::fill_n(&example.x[i + 1], 2, example.x[i]);
      example.dy[i + 2] = -example.dy[i] - example.dy[i + 1];
      example.dy[i + 3] = 0;
    }
    EXPECT_TRUE(BackwardMeetsStandard(example.Round()));
  }
}

// With few channels, chance can do what this does to dy on purpose.
TEST_P(GroupNormGradient, MeetsTheStandardWhenAFewChannelsCancelThroughSilu) {
  const int64_t spatial = ShortRun() ? 2000 : 30000;
  for (const int64_t channels : {1, 2}) {
    Example example = Random(12).ExampleOf(
        SpecOf({1, channels, spatial}, DType::kF32, Layout::kNCHW, Activation::kSilu));
    Example ones = example;
    ones.dy.assign(ones.dy.size(), 1);
    const Values sums = GoldenGradients(example).dbeta;
    const Values per_unit = GoldenGradients(ones).dbeta;
    for (size_t i = 0; i < example.dy.size(); ++i)
      example.dy[i] -= sums[i / spatial] / per_unit[i / spatial];
    EXPECT_TRUE(BackwardMeetsStandard(example.Round()));
  }
}

TEST_P(GroupNormGradient, MeetsTheStandardAtEveryMagnitude) {
  Random random(9);
  for (GroupNormSpec spec : EachTypeAndLayout({1, 3, 45})) {
    if (spec.dtype == DType::kF16) continue;
    spec.epsilon = 0;
    for (const double spread : {1e-30, 1e-9, 1.0, 1e9, 1e30}) {
      for (const double gradient : {1e-35, 1e-20, 1.0, 1e20, 1e35}) {
        if (std::abs(std::log10(gradient / spread)) > 36) continue;  // dx itself is out of range
        Example example = random.ExampleOf(spec, spread, spread);
        example.dy = random.Draw(135, 0, gradient);
        EXPECT_TRUE(BackwardMeetsStandard(example.Round())) << spread << ", " << gradient;
      }
    }
  }
}

TEST_P(GroupNormGradient, MeetsTheStandardInSilusTail) {
  for (const double beta : {-4.0, -12.0, -40.0}) {
    Example example =
        Random(10).ExampleOf(SpecOf({1, 16, 50, 2}, DType::kF32, Layout::kNCHW, Activation::kSilu));
    example.gamma.assign(16, 0.25);
    example.beta.assign(16, beta);
    EXPECT_TRUE(BackwardMeetsStandard(example)) << beta;
  }
}

TEST_P(GroupNormGradient, KeepsNaNToItsOwnGroup) {
  for (const GroupNormSpec& spec : EachTypeAndLayout({1, 9, 19, 3})) {
    const Example clean = Random(11).ExampleOf(spec);
    const Gradients want = Backward(clean);
    for (Values Example::*const input : {&Example::x, &Example::dy}) {
      Example example = clean;
      (example.*input)[clean.group_size()] = NAN;
      const Gradients got = Backward(example);
      for (int64_t i = 0; i < 9 * 19; ++i) {
        const int64_t channel = clean.ChannelOf(i);
        ASSERT_TRUE(channel / 3 == 1
                        ? std::isnan(got.dx[i])
                        : got.dx[i] == want.dx[i] && got.dgamma[channel] == want.dgamma[channel])
            << i << ": " << example;
      }
    }
  }
}

}  // namespace
}  // namespace fusenorm::test
