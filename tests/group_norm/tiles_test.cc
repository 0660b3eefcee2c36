// GroupMoments, Merge and GroupNormApply.

#include "tests/group_norm/standard.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(GroupNormTiles);

// The values at positions `begin` to `end` of every channel.
Values Crop(const Values& values, int64_t spatial, int64_t begin, int64_t end) {
  Values cropped;
  for (auto channel = values.begin(); channel != values.end(); channel += spatial) {
    cropped.insert(cropped.end(), channel + begin, channel + end);
  }
  return cropped;
}

TEST_P(GroupNormTiles, MergedMomentsGiveTheUntiledResult) {
  const Example left{SpecOf({1, 1, 2}), {1, 2}};
  const Example right{SpecOf({1, 1, 2}), {3, 4}};
  const std::vector<Moments> merged = {Merge(MomentsOf(left)[0], MomentsOf(right)[0])};
  EXPECT_TRUE(Near(Apply(left, merged), {-1.341635, -0.447212}, 1e-6));
  EXPECT_TRUE(Near(Apply(right, merged), {0.447212, 1.341635}, 1e-6));
}

TEST_P(GroupNormTiles, UnevenTilesMeetTheStandard) {
  constexpr int64_t kSpatial = 200;
  constexpr int64_t kEdges[] = {0, 1, 1, 50, 53, kSpatial};
  for (GroupNormSpec spec : EachTypeAndLayout({2, 6, kSpatial, 2})) {
    spec.weight_dtype = DType::kF32;
    Example whole = Random(1).ExampleOf(spec, 100, 2);
    CancelWithBeta(whole);
    std::vector<Example> tiles;
    std::vector<Moments> merged(4);
    for (size_t i = 0; i + 1 < std::size(kEdges); ++i) {
      spec.spatial = kEdges[i + 1] - kEdges[i];
      tiles.push_back(
          {spec, Crop(whole.x, kSpatial, kEdges[i], kEdges[i + 1]), whole.gamma, whole.beta});
      const std::vector<Moments> moments = MomentsOf(tiles.back());
      for (size_t group = 0; group < 4; ++group)
        merged[group] = Merge(merged[group], moments[group]);
    }
    Values y(whole.x.size());
    for (size_t i = 0; i < tiles.size(); ++i) {
      const Values tile = Apply(tiles[i], merged);
      const int64_t width = tiles[i].spec.spatial;
      for (size_t j = 0; j < tile.size(); ++j)
        y[j / width * kSpatial + kEdges[i] + j % width] = tile[j];
    }
    EXPECT_TRUE(MeetsStandard(whole, y));
  }
}

TEST_P(GroupNormTiles, TheHalvesGiveTheBitsOfTheWhole) {
  for (const GroupNormSpec& spec : EachKernel({2, 10, 37, 2})) {
    const Example example = Random(2).ExampleOf(spec, 1);
    const Output whole = Forward(example);
    EXPECT_TRUE(SameBits(MomentsOf(example), whole.moments)) << example;
    EXPECT_TRUE(SameBits(Apply(example, whole.moments), whole.y)) << example;
  }
}

TEST(GroupNormMerge, HasAnIdentityAndIgnoresOrder) {
  const Moments a{3, 0.1, 0.7};
  EXPECT_TRUE(SameBits({Merge(a, {}), Merge({0, 5, 5}, a), Merge({}, {})}, {a, a, Moments{}}));
  for (const Moments& b : {Moments{3, 1e6, 0.3}, Moments{1000, -0.3, 2}}) {
    EXPECT_TRUE(SameBits({Merge(a, b)}, {Merge(b, a)}));
  }
}

TEST(GroupNormMerge, KeepsFlatRegionsFlat) {
  EXPECT_TRUE(SameBits({Merge({7, 1000.1, 0}, {12, 1000.1, 0})}, {Moments{19, 1000.1, 0}}));
}

}  // namespace
}  // namespace fusenorm::test
