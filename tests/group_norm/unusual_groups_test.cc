// Groups that a network makes and random data does not: dead ones, those with odd weights, and
// those whose gradient goes with their x. Each kind lies among ordinary groups.

#include <algorithm>
#include <cmath>

#include "tests/group_norm/standard.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(GroupNormUnusualGroups);

// The standard goes by the tensor's largest gradient, so ordinary groups could hide another's
// error. This judges one group of a lone sample by itself.
testing::AssertionResult DxOfGroupMeetsStandard(const Example& example, const Values& dx,
                                                const Values& golden, int64_t group) {
  const auto part = [&](const Values& all) {
    const auto begin = all.begin() + group * example.group_size();
    return Values(begin, begin + example.group_size());
  };
  const Values want = part(golden);
  double largest = 0;
  for (const double value : want) largest = std::max(largest, std::abs(value));
  const DType dtype = example.spec.dtype;
  const double allowed = dtype == DType::kF32   ? largest * 0x1p-18
                         : dtype == DType::kF16 ? largest * 0x1p-10 + 0x1p-25
                                                : largest * 0x1p-7;
  return Near(part(dx), want, allowed) << " in group " << group << ": " << example;
}

void ExpectEachGroupsDxMeetsStandard(const Example& example) {
  const Gradients gradients = Backward(example);
  EXPECT_TRUE(MeetsStandard(example, gradients));
  const Values golden = GoldenGradients(example).dx;
  for (int64_t group = 0; group < example.spec.groups; ++group)
    EXPECT_TRUE(DxOfGroupMeetsStandard(example, gradients.dx, golden, group));
}

// Groups this large have their pivots guessed from a few values, which may mislead.
TEST_P(GroupNormUnusualGroups, DeadAndNearlyDeadOnes) {
  constexpr int64_t kSize = 8200;
  Random random(1);
  for (GroupNormSpec spec : EachTypeAndLayout({1, 5, kSize, 5})) {
    if (ShortRun() && spec.dtype != DType::kF32) continue;
    spec.weight_dtype = DType::kF32;
    Example example = random.ExampleOf(spec);
    const auto group = [&](int64_t i) { return example.x.begin() + i * kSize; };
    std::fill(group(0), group(1), 0);
    std::fill(group(2), group(4), 1000.1);
    std::fill(group(3), group(3) + 400, -20000);  // where no value is sampled
    std::for_each(group(4), group(5), [](double& value) { value += 300; });
    const Output output = Forward(example.Round());
    EXPECT_TRUE(MeetsStandard(example, output.y));
    for (const int64_t flat : {0, 2}) {
      EXPECT_EQ(output.moments[flat].mean, *group(flat)) << example;
      EXPECT_EQ(output.moments[flat].variance, 0) << example;
      const auto y = output.y.begin() + flat * kSize;
      EXPECT_EQ(std::count(y, y + kSize, RoundTo(spec.dtype, example.beta[flat])), kSize);
    }
    ExpectEachGroupsDxMeetsStandard(example);
  }
}

// From group to group, dy goes from being independent of x to being almost a multiple of it. An
// outlier makes the terms of dx far larger in one place than they usually are.
TEST_P(GroupNormUnusualGroups, GradientsThatGoWithX) {
  const Values noises = {30, 3, 1, 0.3, 0.1, 0.03, 1e-2, 1e-4};
  const int64_t spatial = ShortRun() ? 75 : 1500;
  Random random(2);
  for (GroupNormSpec spec : EachKernel({1, 16, spatial, 8})) {
    if (ShortRun() && spec.activation == Activation::kRelu) continue;
    spec.weight_dtype = DType::kF32;
    for (const double outlier : {0.0, 25.0}) {
      Example example = random.ExampleOf(spec, 0.5);
      // Far above 0, the activation keeps the likeness of dy and x.
      example.gamma.assign(16, 0.5);
      example.beta.assign(16, 6);
      const int64_t size = example.group_size();
      for (int64_t group = 0; group < 8; ++group) {
        example.x[group * size + random.Between(0, size - 1)] += outlier;
        for (int64_t i = group * size; i < (group + 1) * size; ++i)
          example.dy[i] = example.x[i] + 0.3 + noises[group] * example.dy[i];
      }
      SCOPED_TRACE(outlier);
      ExpectEachGroupsDxMeetsStandard(example.Round());
    }
  }
}

// SiLU's derivative is 0 at -1.278, and falls off steeply far below that.
TEST_P(GroupNormUnusualGroups, WeightsThatMagnifySilusError) {
  const Values betas = {-1.278, 0, -1.2784645, -1.2, -3, -6, -25, 14};
  Random random(3);
  for (const Layout layout : kLayouts) {
    for (const double gamma : {1e-5, 1e-3, 0.01, 0.1, 0.4, 1.5}) {
      Example example =
          random.ExampleOf(SpecOf({1, 24, 90, 8}, DType::kF32, layout, Activation::kSilu));
      example.gamma.assign(24, gamma);
      for (int64_t c = 0; c < 24; ++c) example.beta[c] = betas[c / 3];
      SCOPED_TRACE(gamma);
      ExpectEachGroupsDxMeetsStandard(example.Round());
    }
  }
}

// Half of float16's smallest step is the least that rounding can cost there.
TEST_P(GroupNormUnusualGroups, SubnormalFloat16Gradients) {
  Random random(4);
  for (const Layout layout : kLayouts) {
    Example example = random.ExampleOf(SpecOf({1, 8, 50, 2}, DType::kF16, layout));
    example.dy = random.Draw(400, 0, 1e-6);
    ExpectEachGroupsDxMeetsStandard(example.Round());
  }
}

}  // namespace
}  // namespace fusenorm::test
