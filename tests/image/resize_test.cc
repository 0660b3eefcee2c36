// The resize, between guard pages: the scalar reference against the definition, and every target
// against the scalar reference.

#include <algorithm>
#include <cstdlib>

#include "tests/image/guarded_call.h"

namespace fusenorm::test {
namespace {

struct Resizing {
  Size from;
  Size to;
  PixelFormat format;
  Filter filter;
  bool antialias;

  Pipeline MakePipeline() const {
    Resize resize{to.height, to.width};
    resize.filter = filter;
    resize.antialias = antialias;
    return PipelineOf({resize}, PixelOptions(format));
  }

  std::string Describe() const {
    return Text(from) + " to " + Text(to) + " format " + std::to_string(static_cast<int>(format)) +
           " filter " + std::to_string(static_cast<int>(filter)) + (antialias ? "" : " narrow");
  }
};

Resizing AnyResizing(Dice& dice, Size from, Size to) {
  return {from, to, dice.OneOf(kFormats), dice.OneOf(kFilters), dice.Between(0, 3) != 0};
}

// Half of them have only 0 and 255, which drive bicubic's sums past both ends.
Picture HardPicture(Dice& dice, const Resizing& resizing) {
  Picture picture = dice.AnyPicture(resizing.from, resizing.format);
  if (dice.Coin()) {
    for (uint8_t& value : picture.bytes) value = value < 128 ? 0 : 255;
  }
  return picture;
}

// 1x1 and very narrow sources, and large factors either way.
std::vector<std::pair<Size, Size>> ExtremeSizes() {
  const int64_t many = ShortRun() ? 1100 : 40000;
  return {
      {{1, 1}, {1, 1}},    {{1, 1}, {19, 70}},   {{2, 2}, {3, 700}},   {{2, 3}, {300, 5}},
      {{1, 200}, {9, 33}}, {{200, 1}, {33, 9}},  {{90, 2}, {7, 67}},   {{2, 90}, {67, 7}},
      {{60, 70}, {1, 1}},  {{3, 1000}, {2, 17}}, {{1000, 3}, {17, 2}}, {{1, many}, {1, 1}},
      {{many, 1}, {1, 1}}, {{2, many}, {3, 3}},  {{many, 2}, {3, 3}},  {{1, 3}, {2, many}},
      {{3, 1}, {many, 2}}, {{9, 40}, {9, 23}},   {{40, 9}, {23, 9}},   {{2, many}, {1, many - 1}}};
}

// Counts how far the reference strays from the definition.
class Tally {
 public:
  testing::AssertionResult Add(Dice& dice, const Resizing& resizing) {
    const Picture picture = dice.AnyPicture(resizing.from, resizing.format);
    const Bytes actual = Apply(resizing.MakePipeline(), picture);
    const Bytes expected = Resized(picture, resizing.to, resizing.filter, resizing.antialias).bytes;
    const int allowed = resizing.filter == Filter::kNearest    ? 0
                        : resizing.filter == Filter::kBilinear ? 1
                                                               : 2;
    for (size_t i = 0; i < expected.size(); ++i) {
      if (std::abs(actual.at(i) - expected[i]) > allowed) {
        return testing::AssertionFailure() << resizing.Describe() << ": value " << i << " is "
                                           << int{actual[i]} << ", not " << int{expected[i]};
      }
      identical_ += actual[i] == expected[i];
    }
    count_ += expected.size();
    return testing::AssertionSuccess();
  }

  double IdenticalShare() const { return identical_ / count_; }

 private:
  double identical_ = 0;
  double count_ = 0;
};

TEST(ResizeReference, FollowsTheDefinition) {
  const ScopedTarget scalar("scalar");
  Dice dice(1);
  for (const Filter filter : kFilters) {
    for (const bool antialias : {true, false}) {
      Tally tally;
      for (int trial = 0; trial < (ShortRun() ? 8 : 100); ++trial) {
        const Size from{dice.Between(1, 70), dice.Between(1, 70)};
        const Size to{dice.Between(1, 70), dice.Between(1, 70)};
        ASSERT_TRUE(tally.Add(dice, {from, to, dice.OneOf(kFormats), filter, antialias}));
      }
      EXPECT_GE(tally.IdenticalShare(), 0.99) << static_cast<int>(filter) << antialias;
    }
  }
}

TEST(ResizeReference, FollowsTheDefinitionAtExtremeSizes) {
  const ScopedTarget scalar("scalar");
  Dice dice(2);
  Tally tally;
  for (const auto& [from, to] : ExtremeSizes()) {
    for (const Filter filter : kFilters) {
      ASSERT_TRUE(tally.Add(dice, {from, to, dice.OneOf(kFormats), filter, true}));
    }
  }
}

class ResizeSweep : public TargetTest {
 protected:
  testing::AssertionResult GivesTheReferencesBits(const Resizing& resizing) {
    const Pipeline pipeline = resizing.MakePipeline();
    const Picture picture = HardPicture(dice_, resizing);
    Bytes expected;
    {
      const ScopedTarget scalar("scalar");
      expected = Apply(pipeline, picture);
    }
    for (const Edge edge : kEdges) {
      const ImageView image = guarded_.PlaceAnyhow(picture, edge, dice_);
      testing::AssertionResult same = guarded_.Gives(expected, edge, 0, [&](Buffer output) {
        return pipeline.Run(image, SampleKey{}, output);
      });
      if (!same) return same << "; " << resizing.Describe() << "; " << Text(image);
    }
    return testing::AssertionSuccess();
  }

  Dice dice_{3};
  GuardedCall guarded_{ShortRun() ? 1u << 18 : 1u << 22};
};
FUSENORM_INSTANTIATE_ON_TARGETS(ResizeSweep);

TEST_P(ResizeSweep, EverySourceWidthAndEveryOutputWidth) {
  for (const PixelFormat format : {PixelFormat::kGray, PixelFormat::kRGB, PixelFormat::kBGRA}) {
    for (int64_t width = 1; width <= 130; ++width) {
      for (const Filter filter : kFilters) {
        if (ShortRun() && filter != kFilters[width % 3]) continue;
        const Size swept{dice_.Between(1, 5), width};
        const Size other{dice_.Between(1, 5), dice_.Between(1, 130)};
        const bool antialias = dice_.Between(0, 3) != 0;
        ASSERT_TRUE(GivesTheReferencesBits({swept, other, format, filter, antialias}));
        ASSERT_TRUE(GivesTheReferencesBits({other, swept, format, filter, antialias}));
      }
    }
  }
}

// The number of taps grows with the factor, and kernels may specialize on it.
TEST_P(ResizeSweep, EveryFilterLengthOnEachAxis) {
  for (const PixelFormat format : {PixelFormat::kGray, PixelFormat::kBGR, PixelFormat::kRGBA}) {
    for (const Filter filter : {Filter::kBilinear, Filter::kBicubic}) {
      const int64_t step = ShortRun() && filter == Filter::kBilinear ? 2 : 1;
      for (int64_t quarters = 1; quarters <= (ShortRun() ? 24 * step : 140); quarters += step) {
        const int64_t width = dice_.Between(17, 40);
        const int64_t height = dice_.Between(4, 6);
        ASSERT_TRUE(GivesTheReferencesBits(
            {{dice_.Between(1, 5), width * quarters / 4}, {2, width}, format, filter, true}));
        ASSERT_TRUE(GivesTheReferencesBits({{height * quarters / 4, width},
                                            {height, width - quarters % 2},
                                            format,
                                            filter,
                                            true}));
      }
    }
  }
}

TEST_P(ResizeSweep, ExtremeSizes) {
  for (const auto& [from, to] : ExtremeSizes()) {
    for (int trial = 0; trial < (ShortRun() ? 2 : 6); ++trial) {
      Resizing resizing = AnyResizing(dice_, from, to);
      if (trial < 3) resizing = {from, to, resizing.format, kFilters[trial], true};
      ASSERT_TRUE(GivesTheReferencesBits(resizing));
    }
  }
}

// Many rows of a wide output feed each result, more than a kernel would hold at once.
TEST_P(ResizeSweep, WideOutputsWithLongVerticalFilters) {
  ASSERT_TRUE(
      GivesTheReferencesBits({{400, 3}, {1, 500}, PixelFormat::kBGRA, Filter::kBilinear, true}));
  if (ShortRun()) return;
  ASSERT_TRUE(
      GivesTheReferencesBits({{300, 700}, {3, 1301}, PixelFormat::kRGB, Filter::kBicubic, true}));
  ASSERT_TRUE(
      GivesTheReferencesBits({{400, 40}, {11, 9001}, PixelFormat::kGray, Filter::kBicubic, true}));
  ASSERT_TRUE(
      GivesTheReferencesBits({{9000, 2}, {2, 70}, PixelFormat::kRGB, Filter::kBilinear, true}));
}

// Without antialiasing, a large factor skips rows and columns. Whole and half factors put the
// outputs' centres on the pixels' centres and edges.
TEST_P(ResizeSweep, NarrowFiltersAtEveryHalfFactor) {
  for (int64_t halves = 1; halves <= (ShortRun() ? 12 : 36); ++halves) {
    for (const Filter filter : kFilters) {
      for (const int64_t extra : {0, 1}) {
        const Size from{9 * halves + extra, 11 * halves + extra};
        ASSERT_TRUE(GivesTheReferencesBits({from, {18, 22}, dice_.OneOf(kFormats), filter, false}));
      }
    }
  }
}

TEST_P(ResizeSweep, RandomSizes) {
  const int64_t most = ShortRun() ? 80 : 300;
  for (int trial = 0; trial < (ShortRun() ? 10 : 60); ++trial) {
    const Size from{dice_.Between(1, most), dice_.Between(1, 2 * most)};
    const Size to{dice_.Between(1, most), dice_.Between(1, most)};
    ASSERT_TRUE(GivesTheReferencesBits(AnyResizing(dice_, from, to)));
  }
}

// Weights that are rounded one by one can fail to sum to 1, the more so the more there are.
TEST_P(ResizeSweep, AFlatImageStaysFlat) {
  for (const auto& [from, to] : ExtremeSizes()) {
    for (const Filter filter : {Filter::kBilinear, Filter::kBicubic}) {
      const uint8_t level = filter == Filter::kBilinear ? 255 : 254;
      const Resizing resizing{from, to, PixelFormat::kGray, filter, true};
      const Picture flat(from, PixelFormat::kGray, Bytes(from.height * from.width, level));
      ASSERT_TRUE(
          SameBytes(Apply(resizing.MakePipeline(), flat), Bytes(to.height * to.width, level)))
          << resizing.Describe();
    }
  }
}

TEST_P(ResizeSweep, TheSameSizeChangesNothing) {
  for (const PixelFormat format : kFormats) {
    for (const Filter filter : kFilters) {
      const Picture picture = dice_.AnyPicture({5, 37}, format);
      const Resizing resizing{{5, 37}, {5, 37}, format, filter, true};
      ASSERT_TRUE(SameBytes(Apply(resizing.MakePipeline(), picture), picture.bytes));
    }
  }
}

}  // namespace
}  // namespace fusenorm::test
