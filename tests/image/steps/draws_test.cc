// The random draws: the generator, what a key decides, and each step's distribution. The keys are
// fixed, and the bounds are five standard deviations or the like.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "kernels/random/philox.h"
#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

int Many() { return ShortRun() ? 2000 : 100000; }

std::vector<Draw> Draws(const std::vector<Step>& steps, Size size, int count = Many(),
                        uint64_t epoch = 0) {
  const Pipeline pipeline = PipelineOf(steps);
  std::vector<Draw> draws(count);
  for (uint64_t i = 0; i < draws.size(); ++i) {
    draws[i] = Must(pipeline.Sample(size.height, size.width, {7, epoch, i}));
  }
  return draws;
}

testing::AssertionResult IsBinomial(double hits, double trials, double p) {
  if (std::abs(hits - trials * p) <= 5 * std::sqrt(trials * p * (1 - p))) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << hits << " of " << trials << " is far from a share of " << p;
}

testing::AssertionResult HasShare(const std::vector<Draw>& draws, double p,
                                  bool (*counts)(const Draw&)) {
  return IsBinomial(std::count_if(draws.begin(), draws.end(), counts), draws.size(), p);
}

bool Flips(const Draw& draw) { return draw.augment.flip; }
bool FlipsVertically(const Draw& draw) { return draw.augment.flip_vertical; }
bool Erases(const Draw& draw) { return draw.augment.erase.height * draw.augment.erase.width > 0; }

// The two-sample Kolmogorov-Smirnov test, at a level of about one in a million.
testing::AssertionResult SameDistribution(std::vector<double> a, std::vector<double> b) {
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  double distance = 0;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    const double value = std::min(a[i], b[j]);
    while (i < a.size() && a[i] == value) ++i;
    while (j < b.size() && b[j] == value) ++j;
    distance = std::max(distance, std::abs(1.0 * i / a.size() - 1.0 * j / b.size()));
  }
  if (distance < 2.7 * std::sqrt(1.0 / a.size() + 1.0 / b.size()))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the distributions are " << distance << " apart";
}

testing::AssertionResult SameDistribution(const std::vector<Rect>& a, const std::vector<Rect>& b) {
  const std::pair<const char*, double (*)(const Rect&)> measures[] = {
      {"top", [](const Rect& r) -> double { return r.top; }},
      {"left", [](const Rect& r) -> double { return r.left; }},
      {"bottom", [](const Rect& r) -> double { return r.top + r.height; }},
      {"right", [](const Rect& r) -> double { return r.left + r.width; }},
      {"height", [](const Rect& r) -> double { return r.height; }},
      {"width", [](const Rect& r) -> double { return r.width; }},
      {"area", [](const Rect& r) -> double { return r.height * r.width; }},
      {"shape", [](const Rect& r) { return (r.height + 1.0) / (r.width + 1.0); }},
      {"top against left", [](const Rect& r) -> double { return r.top - r.left; }}};
  for (const auto& [name, measure] : measures) {
    std::vector<double> of_a(a.size());
    std::vector<double> of_b(b.size());
    std::transform(a.begin(), a.end(), of_a.begin(), measure);
    std::transform(b.begin(), b.end(), of_b.begin(), measure);
    if (auto same = SameDistribution(of_a, of_b); !same) return same << " in " << name;
  }
  return testing::AssertionSuccess();
}

// The definition of a random box, on another generator. `ratio` is height over width.
std::optional<Rect> TryBoxes(Dice& dice, Size size, Range scale, Range ratio, Size most) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area =
        size.height * size.width * (scale.min + (scale.max - scale.min) * dice.Real(0, 1));
    const double shape = ratio.min * std::pow(ratio.max / ratio.min, dice.Real(0, 1));
    const int64_t height = std::lround(std::sqrt(area * shape));
    const int64_t width = std::lround(std::sqrt(area / shape));
    if (height > most.height || width > most.width) continue;
    return Rect{dice.Between(0, size.height - height), dice.Between(0, size.width - width), height,
                width};
  }
  return std::nullopt;
}

// From kat_vectors in D. E. Shaw Research's Random123.
TEST(Philox, GivesThePublishedAnswers) {
  using internal::Philox;
  using Block = internal::PhiloxBlock;
  EXPECT_EQ(Philox({0, 0, 0, 0}, {0, 0}), (Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(Philox({~0u, ~0u, ~0u, ~0u}, {~0u, ~0u}),
            (Block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(Philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}),
            (Block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Keys, EveryBitOfAKeyMatters) {
  const Pipeline pipeline = PipelineOf({RandomCrop{1}});
  std::set<std::string> draws = {Text(Must(pipeline.Sample(1 << 20, 1 << 20, {})).window) +
                                 Text(Must(pipeline.Sample(1 << 20, 1 << 20, {})).crop)};
  for (int bit = 0; bit < 64; ++bit) {
    const uint64_t one = uint64_t{1} << bit;
    for (const SampleKey& key :
         {SampleKey{one, 0, 0}, SampleKey{0, one, 0}, SampleKey{0, 0, one}}) {
      const Draw draw = Must(pipeline.Sample(1 << 20, 1 << 20, key));
      draws.insert(Text(draw.window) + Text(draw.crop));
    }
  }
  EXPECT_EQ(draws.size(), 1u + 192);
}

// Schemes that add or xor the three fields give such keys the same draws.
TEST(Keys, SmallKeysDoNotCollide) {
  const Pipeline pipeline = PipelineOf({RandomCrop{1}});
  std::set<std::pair<double, double>> corners;
  for (uint64_t i = 0; i < 1000; ++i) {
    const Draw draw = Must(pipeline.Sample(1 << 20, 1 << 20, {i / 100, i / 10 % 10, i % 10}));
    corners.emplace(draw.ToSource({}).x, draw.ToSource({}).y);
  }
  EXPECT_EQ(corners.size(), 1000u);
}

TEST(Keys, TheNextEpochAgreesOnAboutHalfTheFlips) {
  const std::vector<Draw> first = Draws({RandomHorizontalFlip{}}, {8, 8}, 1000, 0);
  const std::vector<Draw> next = Draws({RandomHorizontalFlip{}}, {8, 8}, 1000, 1);
  int same_sample = 0;
  int next_sample = 0;
  for (size_t i = 0; i < first.size(); ++i) {
    same_sample += Flips(first[i]) == Flips(next[i]);
    next_sample += Flips(first[i]) == Flips(first[(i + 1) % 1000]);
  }
  EXPECT_TRUE(IsBinomial(same_sample, 1000, 0.5));
  EXPECT_TRUE(IsBinomial(next_sample, 1000, 0.5));
}

TEST(Keys, AddingOrMovingAStepLeavesTheOthersDrawsAlone) {
  const RandomResizedCrop crop{32};
  const auto all =
      Draws({RandomErasing{}, RandomVerticalFlip{}, crop, RandomHorizontalFlip{}}, {90, 120}, 200);
  const auto crops = Draws({crop}, {90, 120}, 200);
  const auto flips = Draws({RandomHorizontalFlip{}}, {5, 5}, 200);
  const auto boxes = Draws({RandomErasing{}}, {32, 32}, 200);
  for (size_t i = 0; i < all.size(); ++i) {
    ASSERT_EQ(Text(all[i].crop), Text(crops[i].crop));
    ASSERT_EQ(Flips(all[i]), Flips(flips[i]));
    ASSERT_EQ(Text(all[i].augment.erase), Text(boxes[i].augment.erase));
  }
}

TEST(Distribution, CoinsHaveTheirProbabilityAndAreIndependent) {
  for (const double p : {0.0, 0.1, 1.0}) {
    const auto draws = Draws({RandomHorizontalFlip{p}, RandomVerticalFlip{p}, RandomErasing{p}},
                             {64, 64}, Many() / 4);
    for (const auto coin : {Flips, FlipsVertically, Erases}) EXPECT_TRUE(HasShare(draws, p, coin));
  }
  std::map<int, int> outcomes;
  for (const Draw& draw :
       Draws({RandomHorizontalFlip{}, RandomVerticalFlip{}, RandomErasing{}}, {64, 64})) {
    ++outcomes[4 * Flips(draw) + 2 * FlipsVertically(draw) + Erases(draw)];
  }
  for (int outcome = 0; outcome < 8; ++outcome) {
    EXPECT_TRUE(IsBinomial(outcomes[outcome], Many(), 0.125)) << outcome;
  }
}

TEST(Distribution, EraseBoxesFollowTheDefinition) {
  RandomErasing custom{1};
  custom.scale = {0.3, 0.9};
  custom.ratio = {0.2, 1.5};
  const std::pair<RandomErasing, Size> cases[] = {
      {RandomErasing{1}, {224, 224}}, {RandomErasing{1}, {12, 90}}, {custom, {9, 7}}};
  Dice dice(1);
  for (const auto& [step, size] : cases) {
    std::vector<Rect> actual;
    std::vector<Rect> expected;
    for (const Draw& draw : Draws({step}, size, Many() / 4)) {
      actual.push_back(Erases(draw) ? draw.augment.erase : Rect{});
      expected.push_back(
          TryBoxes(dice, size, step.scale, step.ratio, {size.height - 1, size.width - 1})
              .value_or(Rect{}));
      ASSERT_TRUE(actual.back().height < size.height && actual.back().width < size.width);
    }
    EXPECT_TRUE(SameDistribution(actual, expected)) << Text(size);
  }
}

TEST(Distribution, TallAndWideEraseBoxesAreEquallyLikely) {
  RandomErasing erasing{1};
  erasing.ratio = {1.0 / 3, 3};
  int tall = 0;
  int wide = 0;
  for (const Draw& draw : Draws({erasing}, {224, 224})) {
    tall += draw.augment.erase.height > draw.augment.erase.width;
    wide += draw.augment.erase.height < draw.augment.erase.width;
  }
  EXPECT_GT(tall + wide, 0.98 * Many());
  EXPECT_TRUE(IsBinomial(tall, tall + wide, 0.5));
}

TEST(Distribution, NothingIsErasedWhereNoBoxFits) {
  for (const Size size : {Size{3000, 2}, Size{2, 3000}, Size{1, 1}, Size{1, 50}}) {
    EXPECT_TRUE(HasShare(Draws({RandomErasing{1}}, size, 200), 0, Erases)) << Text(size);
  }
}

TEST(Distribution, ResizedCropsFollowTheDefinition) {
  RandomResizedCrop custom{8};
  custom.scale = {0.5, 1};
  custom.ratio = {1, 2};
  struct Case {
    RandomResizedCrop step;
    Size size;
    Rect fallback;
  };
  const Case cases[] = {{RandomResizedCrop{224}, {375, 500}, {0, 0, 375, 500}},
                        {RandomResizedCrop{224}, {60, 400}, {0, 160, 60, 80}},
                        {custom, {13, 8}, {2, 0, 8, 8}}};
  Dice dice(2);
  for (const auto& [step, size, fallback] : cases) {
    std::vector<Rect> actual;
    std::vector<Rect> expected;
    for (const Draw& draw : Draws({step}, size, Many() / 4)) {
      actual.push_back(draw.crop);
      expected.push_back(
          TryBoxes(dice, size, step.scale, {1 / step.ratio.max, 1 / step.ratio.min}, size)
              .value_or(fallback));
    }
    EXPECT_TRUE(SameDistribution(actual, expected)) << Text(size);
  }
}

TEST(Distribution, RandomCropTakesEveryPlaceEquallyOften) {
  RandomCrop padded{32, 30};
  padded.padding = {1, 2, 0, 1};
  RandomCrop too_large{34, 31};
  too_large.pad_if_needed = true;
  // The corners that each can have in a 32x32 image.
  const std::pair<RandomCrop, Rect> cases[] = {
      {RandomCrop{30, 28}, {0, 0, 3, 5}}, {padded, {-2, -1, 4, 4}}, {too_large, {-2, 0, 3, 2}}};
  for (const auto& [step, corners] : cases) {
    std::map<std::pair<int64_t, int64_t>, int> counts;
    for (const Draw& draw : Draws({step}, {32, 32}, Many() / 4)) {
      ++counts[{draw.crop.top + draw.window.top, draw.crop.left + draw.window.left}];
    }
    const int64_t places = corners.height * corners.width;
    ASSERT_EQ(static_cast<int64_t>(counts.size()), places);
    for (int64_t i = 0; i < places; ++i) {
      const int hits = counts[{corners.top + i / corners.width, corners.left + i % corners.width}];
      EXPECT_TRUE(IsBinomial(hits, 0.25 * Many(), 1.0 / places)) << Text(corners);
    }
  }
}

TEST(Distribution, TwoStepsOfOneKindDrawApart) {
  const auto draws = Draws({RandomCrop{3}, RandomCrop{2}}, {4, 4}, Many() / 4);
  EXPECT_TRUE(HasShare(draws, 0.5, [](const Draw& draw) { return draw.ToSource({}).x == 1; }));
}

}  // namespace
}  // namespace fusenorm::test
