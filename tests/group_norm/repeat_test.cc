// A result depends on its sample's values alone.

#include <algorithm>
#include <array>

#include "kernels/elements.h"
#include "tests/group_norm/calls.h"
#include "tests/support/backward_executor.h"
#include "tests/support/float_modes.h"
#include "tests/support/scoped_cpu_family.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(GroupNormRepeats);

// With groups that take other arithmetic than the rest: a flat one, one far from 0, and one whose
// dx cancels.
Example MixedExample(const GroupNormSpec& spec, Random& random) {
  Example example = random.ExampleOf(spec);
  const int64_t size = example.group_size();
  if (spec.batch * spec.groups >= 3) {
    std::fill_n(example.x.begin() + size, size, 2);
    std::for_each(example.x.end() - size, example.x.end(), [](double& value) { value += 50; });
    std::copy_n(example.x.begin() + 2 * size, size, example.dy.begin() + 2 * size);
    const int64_t channels = spec.channels / spec.groups;
    std::fill_n(example.gamma.begin() + 2 % spec.groups * channels, channels, 1);
  }
  return example.Round();
}

void ExpectSameBits(const Example& example, const std::vector<Way>& ways) {
  const Output output = Forward(example);
  const Gradients gradients = Backward(example);
  for (size_t i = 0; i < ways.size(); ++i) {
    const Output again = Forward(example, ways[i]);
    EXPECT_TRUE(SameBits(again.y, output.y)) << "way " << i << ": " << example;
    EXPECT_TRUE(SameBits(again.moments, output.moments)) << "way " << i << ": " << example;
    EXPECT_TRUE(SameBits(Backward(example, ways[i]), gradients)) << "way " << i << ": " << example;
  }
}

TEST_P(GroupNormRepeats, OnAnyNumberOfThreads) {
  BackwardExecutor last_first(3);
  ThreadPool eight(8);
  std::vector<Way> ways(2);
  ways[0].executor = &eight;
  ways[0].in_place = true;
  ways[1].executor = &last_first;
  ways[1].at_page_start = true;
  std::vector<Shape> shapes = {{1, 3, 16391, 3}};  // the last panel of a run is short
  if (!ShortRun()) {
    shapes.insert(shapes.end(), {{1, 6, 6007},
                                 {1, 96, 1517, 12},
                                 {3, 10, 5003, 5},
                                 {1, 1280, 49, 32},
                                 {700, 70, 1, 7},
                                 {9001, 4, 1, 2},
                                 {1500, 6, 11, 2},
                                 {1, 2, 70001}});
  }
  Random random(1);
  for (const Shape& shape : shapes) {
    for (const Layout layout : kLayouts) {
      const DType dtype = random.OneOf(kDTypes);
      ExpectSameBits(MixedExample(SpecOf(shape, dtype, layout, random.OneOf(kActivations)), random),
                     ways);
    }
  }
}

// The map then goes downwards through memory.
TEST_P(GroupNormRepeats, WithTheOutputJustAfterTheInputsPlaceInAPage) {
  std::vector<Way> ways(2);
  ways[0].at_page_start = ways[1].at_page_start = true;
  ways[0].output_offset = 4;
  ways[1].output_offset = 64;
  Random random(9);
  for (const int64_t spatial : {3, 16, 49, 64, 196, 512, 601}) {
    if (ShortRun() && spatial != 49 && spatial != 601) continue;
    for (GroupNormSpec spec : EachTypeAndLayout({2, 15, spatial, 5})) {
      spec.activation = random.OneOf(kActivations);
      ExpectSameBits(MixedExample(spec, random), ways);
    }
  }
  if (ShortRun()) return;
  GroupNormSpec streamed = SpecOf({1, 27, 20011, 9});
  streamed.output_is_cold = true;
  ExpectSameBits(MixedExample(streamed, random), ways);
}

// The sizes are those at which a cold output is prefetched, in short runs and in long ones.
TEST_P(GroupNormRepeats, WithTheHintsForAnyCpuFamily) {
  if (GetParam() == "scalar") GTEST_SKIP() << "the reference takes no hints";
  Random random(10);
  for (const Shape& shape : {Shape{3, 900, 49, 30}, Shape{2, 33, 2003, 11}}) {
    for (const Layout layout : kLayouts) {
      if (ShortRun() && layout != Layout::kNCHW) continue;
      GroupNormSpec spec = SpecOf(shape, random.OneOf(kDTypes), layout, random.OneOf(kActivations));
      spec.output_is_cold = true;
      const Example example = MixedExample(spec, random);
      const ScopedCpuFamily usual(CpuFamily::kOther);
      const Values y = Forward(example).y;
      const Gradients gradients = Backward(example);
      for (const CpuFamily family : {CpuFamily::kAmd, CpuFamily::kSkylakeX}) {
        const ScopedCpuFamily other(family);
        EXPECT_TRUE(SameBits(Forward(example).y, y)) << example;
        EXPECT_TRUE(SameBits(Backward(example), gradients)) << example;
      }
    }
  }
}

TEST_P(GroupNormRepeats, SharesOneGroupOfOneSampleAmongThreads) {
  if (GetParam() == "scalar") GTEST_SKIP() << "the reference does not split a group";
  for (const Layout layout : kLayouts) {
    BackwardExecutor executor(3);
    Way way;
    way.executor = &executor;
    ExpectSameBits(Random(6).ExampleOf(SpecOf({1, 32, 2000}, DType::kBF16, layout)), {way});
    EXPECT_EQ(executor.tasks(), 4 * 3) << "two passes in each direction";
  }
}

TEST_P(GroupNormRepeats, WithMoreThreadsThanItCanUse) {
  if (GetParam() == "scalar" || ShortRun()) GTEST_SKIP() << "a vector target's limit, and slow";
  BackwardExecutor executor(1000);
  Way way;
  way.executor = &executor;
  const Example example = Random(11).ExampleOf(SpecOf({256, 8, 1100}));
  EXPECT_TRUE(SameBits(Forward(example, way).y, Forward(example).y));
  EXPECT_EQ(executor.tasks(), 128);
}

TEST_P(GroupNormRepeats, WholeAndInParts) {
  ThreadPool pool(3);
  std::vector<Way> ways(3);
  ways[0].parts = 2;
  ways[1].parts = 3;
  ways[1].parts_executor = &pool;
  ways[2].parts = 50;
  ways[1].in_place = ways[2].in_place = true;
  Random random(2);
  for (const Shape& shape : {Shape{1, 100, 19, 10}, Shape{2, 6, 70, 2}, Shape{5, 99, 1, 33},
                             Shape{1, 96, 20, 32}, Shape{99, 4, 9, 1}}) {
    for (const GroupNormSpec& spec : EachTypeAndLayout(shape)) {
      if (!ShortRun() || spec.dtype == DType::kF32)
        ExpectSameBits(MixedExample(spec, random), ways);
    }
  }
}

// Counts, for each byte of y, the parts that write it.
TEST_P(GroupNormRepeats, PartsWriteDisjointBytes) {
  for (const Layout layout : kLayouts) {
    GroupNormSpec spec = SpecOf({1, 102, 9, 34}, DType::kF32, layout);
    const size_t count = (layout == Layout::kNC4HW4 ? 104 : 102) * 9;
    const Values values = Random(3).Draw(count);
    const std::vector<float> x(values.begin(), values.end());
    std::vector<int> writers(count);
    for (int64_t index = 0; index < 4; ++index) {
      std::vector<float> y(count, 99);
      GroupNormTensors tensors;
      tensors.x = {x.data(), count * sizeof(float)};
      tensors.y = {y.data(), count * sizeof(float)};
      spec.part = {index, 4};
      ASSERT_TRUE(IsOk(GroupNorm(spec, tensors)));
      for (size_t i = 0; i < count; ++i) writers[i] += y[i] != 99 ? 1 : 0;
      EXPECT_NE(std::count(y.begin(), y.end(), 99), 0) << "one part did it all";
    }
    EXPECT_EQ(writers, std::vector<int>(count, 1));
  }
}

TEST_P(GroupNormRepeats, AloneAndInABatch) {
  Random random(4);
  for (const Shape& shape : {Shape{3, 10, 77, 2}, Shape{3, 21, 1, 7}}) {
    for (const GroupNormSpec& spec : EachTypeAndLayout(shape)) {
      const Example batch = MixedExample(spec, random);
      const auto last = [&](const Values& all) {
        return Values(all.end() - all.size() / 3, all.end());
      };
      Example alone{spec, last(batch.x), batch.gamma, batch.beta, last(batch.dy)};
      alone.spec.batch = 1;
      EXPECT_TRUE(SameBits(Forward(alone).y, last(Forward(batch).y))) << batch;
      EXPECT_TRUE(SameBits(Backward(alone).dx, last(Backward(batch).dx))) << batch;
    }
  }
}

// The last group's dy is constant, so once its gammas are equal its dx cancels, and it moves to
// float64. Extreme weights move it there too.
TEST_P(GroupNormRepeats, WhateverAnotherGroupsWeights) {
  const auto without_last_group = [](Values values) {
    values.resize(values.size() / 4 * 3);
    return values;
  };
  Random random(7);
  for (GroupNormSpec spec : EachKernel({1, 24, 70, 4})) {
    spec.weight_dtype = DType::kF32;
    Example before = random.ExampleOf(spec);
    std::fill(before.dy.end() - before.group_size(), before.dy.end(), 1);
    for (int64_t c = 18; c < 24; ++c) before.gamma[c] = c % 2 == 0 ? 1 : -1;
    const Values y = without_last_group(Forward(before).y);
    const Gradients want = Backward(before);
    for (const auto& [gamma, beta] : {std::pair{1.0, 20.0},
                                      {0.0, 0.0},
                                      {0x1p40, -4.0},
                                      {1.0, -30.0},
                                      {1e-3, -1.278},
                                      {0x1p70, 0.0},
                                      {NAN, 0.0},
                                      {1.0, INFINITY}}) {
      Example after = before;
      std::fill(after.gamma.begin() + 18, after.gamma.end(), gamma);
      std::fill(after.beta.begin() + 18, after.beta.end(), beta);
      EXPECT_TRUE(SameBits(without_last_group(Forward(after).y), y)) << gamma << ": " << after;
      const Gradients got = Backward(after);
      for (const auto values : {&Gradients::dx, &Gradients::dgamma, &Gradients::dbeta}) {
        EXPECT_TRUE(SameBits(without_last_group(got.*values), without_last_group(want.*values)))
            << gamma << ": " << after;
      }
    }
  }
}

// Small samples are joined into one slab.
TEST_P(GroupNormRepeats, AloneAndAmongManySmallSamples) {
  Random random(8);
  for (const Shape& shape : {Shape{300, 4, 1, 1}, Shape{70, 9, 1, 3}, Shape{40, 8, 17, 2}}) {
    for (const GroupNormSpec& spec : EachTypeAndLayout(shape)) {
      const Example batch = MixedExample(spec, random);
      const Values y = Forward(batch).y, dx = Backward(batch).dx;
      for (const int64_t sample : {int64_t{0}, int64_t{1}, spec.batch / 2, spec.batch - 1}) {
        const auto of_sample = [&](const Values& all) {
          const int64_t size = spec.channels * spec.spatial;
          return Values(all.begin() + sample * size, all.begin() + (sample + 1) * size);
        };
        Example alone{spec, of_sample(batch.x), batch.gamma, batch.beta, of_sample(batch.dy)};
        alone.spec.batch = 1;
        EXPECT_TRUE(SameBits(Forward(alone).y, of_sample(y))) << sample << ": " << batch;
        EXPECT_TRUE(SameBits(Backward(alone).dx, of_sample(dx))) << sample << ": " << batch;
      }
    }
  }
}

TEST_P(GroupNormRepeats, InAnyFloatingPointMode) {
  constexpr int64_t kCount = 100;
  GroupNormSpec spec = SpecOf({1, 2, kCount / 2, 2}, DType::kF32, Layout::kNCHW, Activation::kSilu);
  spec.epsilon = 0;
  Random random(5);
  Values values = random.Draw(kCount / 2, 0, 1e-40);
  for (const double value : random.Draw(kCount / 2)) values.push_back(value);
  const std::vector<float> x(values.begin(), values.end());

  struct Results {
    float y[kCount];
    float dx[kCount];
    float dgamma[2];
    Moments moments[3];
  };
  const auto run = [&](Results& out) {
    GroupNormTensors t;
    t.x = {x.data(), sizeof(out.y)};
    t.y = {out.y, sizeof(out.y)};
    t.moments = {out.moments, 2};
    EXPECT_TRUE(IsOk(GroupNorm(spec, t)));
    GroupNormGradients g;
    g.x = g.dy = t.x;
    g.moments = t.moments;
    g.dx = {out.dx, sizeof(out.dx)};
    g.dgamma = {out.dgamma, sizeof(out.dgamma)};
    EXPECT_TRUE(IsOk(GroupNormBackward(spec, g)));
    out.moments[2] = Merge(out.moments[0], out.moments[1]);
  };
  Results usual{};
  run(usual);
  EXPECT_GT(usual.moments[0].variance, 0);
  for (const FloatMode mode : kFloatModes) {
    Results odd{};
    bool mode_is_kept = false;
    {
      const ScopedFloatMode scope(mode);
      run(odd);
      mode_is_kept = scope.Holds();
    }
    EXPECT_TRUE(mode_is_kept);
    using Bytes = std::array<uint8_t, sizeof(Results)>;
    EXPECT_EQ(internal::BitsAs<Bytes>(usual), internal::BitsAs<Bytes>(odd));
  }
}

}  // namespace
}  // namespace fusenorm::test
