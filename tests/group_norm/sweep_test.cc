// Seeded sweeps of shape, mean and spread, in both directions and between guard pages.

#include <algorithm>

#include "tests/group_norm/standard.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(GroupNormSweep);

testing::AssertionResult BothMeetStandard(const Example& example, Random& random) {
  Way way;
  way.in_place = random.Between(0, 1) == 1;
  way.at_page_start = random.Between(0, 2) == 0;
  const testing::AssertionResult forward = ForwardMeetsStandard(example, way);
  return forward ? BackwardMeetsStandard(example, way) : forward;
}

// Lines are channels in kNCHW, blocks in kNC4HW4 and positions in kNHWC.
TEST_P(GroupNormSweep, EveryLineLength) {
  Random random(1);
  for (int64_t length = 1; length <= (ShortRun() ? 36 : 100); ++length) {
    for (const DType dtype : kDTypes) {
      const Activation activation = kActivations[length % 3];
      for (const GroupNormSpec& spec :
           {SpecOf({1, 6, length, 2}, dtype, Layout::kNCHW, activation),
            SpecOf({1, 6, length, 2}, dtype, Layout::kNC4HW4, activation),
            SpecOf({1, length, 9}, dtype, Layout::kNHWC, activation),
            SpecOf({2, 2 * length, 1, 2}, dtype, kLayouts[length / 3 % 3], activation)}) {
        ASSERT_TRUE(BothMeetStandard(random.ExampleOf(spec, length % 2 == 0 ? 0 : 20), random));
      }
    }
  }
}

TEST_P(GroupNormSweep, EveryKernel) {
  Random random(2);
  for (const Shape& shape : {Shape{1, 35, 41, 5}, Shape{2, 35, 3, 7}}) {
    for (GroupNormSpec spec : EachKernel(shape)) {
      for (const DType weight_dtype : {spec.dtype, DType::kF32}) {
        spec.weight_dtype = weight_dtype;
        ASSERT_TRUE(BothMeetStandard(random.ExampleOf(spec, 0.5, 2), random));
      }
    }
  }
}

// Long lines begin with a partial vector, which brings their stores to a cache line.
TEST_P(GroupNormSweep, EveryAlignmentOfLongLines) {
  Random random(3);
  for (int64_t spatial = 512; spatial < 544; spatial += ShortRun() ? 11 : 1) {
    for (const GroupNormSpec& spec : EachTypeAndLayout({1, 3, spatial})) {
      ASSERT_TRUE(BothMeetStandard(random.ExampleOf(spec), random));
    }
  }
}

TEST_P(GroupNormSweep, ShapesOfSeveralPanelsAndSlabs) {
  Random random(4);
  for (const Shape& shape :
       {Shape{1, 2, 16391}, Shape{1, 96, 301, 12}, Shape{1, 45, 547, 3}, Shape{2, 4200, 5, 6},
        Shape{2, 1400, 1, 700}, Shape{1, 9000, 2}, Shape{300, 14, 1, 2}, Shape{40, 8, 16, 4}}) {
    for (const Layout layout : kLayouts) {
      for (const double mean : {0.0, 30.0}) {
        if (ShortRun() && random.Between(0, 3) != 0) continue;
        const GroupNormSpec spec =
            SpecOf(shape, random.OneOf(kDTypes), layout, random.OneOf(kActivations));
        ASSERT_TRUE(BothMeetStandard(random.ExampleOf(spec, mean), random));
      }
    }
  }
}

// Groups of different kinds take different arithmetic, side by side in one vector or block.
TEST_P(GroupNormSweep, RandomShapesWithMixedGroups) {
  constexpr int64_t kGroupChannels[] = {1, 2, 3, 4, 5, 10, 30};
  constexpr int64_t kSpatials[] = {1, 2, 3, 4, 7, 16, 49, 64, 130};
  constexpr double kMeans[] = {0, 0, 0.5, -3, 40, 1000};
  constexpr double kSpreads[] = {1, 1, 0.05, 7, 2000, 0};
  constexpr double kEpsilons[] = {1e-5, 1e-6, 1e-3, 1};
  Random random(5);
  for (int round = 0; round < (ShortRun() ? 60 : 1000); ++round) {
    const int64_t groups = random.Between(1, 9);
    const Shape shape{random.Between(1, 3), groups * random.OneOf(kGroupChannels),
                      random.OneOf(kSpatials), groups};
    GroupNormSpec spec =
        SpecOf(shape, kDTypes[round % 3], kLayouts[round / 3 % 3], random.OneOf(kActivations));
    spec.epsilon = random.OneOf(kEpsilons);
    if (random.Between(0, 1) == 0) spec.weight_dtype = DType::kF32;

    Example example = random.ExampleOf(spec);
    for (auto group = example.x.begin(); group != example.x.end(); group += example.group_size()) {
      const double mean = random.OneOf(kMeans);
      const Values values = random.Draw(example.group_size(), mean, random.OneOf(kSpreads));
      std::copy(values.begin(), values.end(), group);
    }
    ASSERT_TRUE(BothMeetStandard(example.Round(), random)) << "round " << round;
  }
}

}  // namespace
}  // namespace fusenorm::test
