// The resize, between guard pages: every target gives the definition's bits.

#include <algorithm>

#include "tests/image/guarded_call.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

// The kernels differ by the bytes of a source pixel, and by how many of them are kept.
enum class Pixels { kOne, kThree, kThreeOfFour, kFour };
constexpr Pixels kAllPixels[] = {Pixels::kOne, Pixels::kThree, Pixels::kThreeOfFour, Pixels::kFour};
constexpr Filter kWeightedFilters[] = {Filter::kBilinear, Filter::kBicubic, Filter::kLanczos};

PixelFormat FormatOf(Pixels pixels) {
  if (pixels == Pixels::kOne) return PixelFormat::kGray;
  return pixels == Pixels::kThree ? PixelFormat::kRGB : PixelFormat::kRGBA;
}

// Half of them have only 0 and 255, which drive the sums with negative weights past both ends.
Picture HardPicture(Dice& dice, Size size, PixelFormat format) {
  Picture picture = dice.AnyPicture(size, format);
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

class ResizeSweep : public TargetTest {
 protected:
  testing::AssertionResult IsExact(const Draw& draw, Pixels pixels, const Style& style,
                                   Executor* executor = nullptr) {
    // Only a float tensor leaves the alpha out.
    const bool drops_alpha = pixels == Pixels::kThreeOfFour;
    const Pipeline pipeline = PipelineFor(style, drops_alpha ? NormalizeOptions() : PixelOptions());
    const Picture picture = HardPicture(dice_, draw.source, FormatOf(pixels));
    const Picture drawn = Drawn(picture, draw, style);
    const Bytes expected = drops_alpha ? floats_.Tensor(drawn) : drawn.bytes;
    for (const Edge edge : kEdges) {
      const ImageView image = guarded_.PlaceAnyhow(picture, edge, dice_);
      testing::AssertionResult same = guarded_.Gives(expected, edge, 0, [&](Buffer output) {
        return pipeline.Run(image, draw, output, executor);
      });
      if (!same) return same << "; " << Text(image) << Text(draw) << Text(style) << drops_alpha;
    }
    return testing::AssertionSuccess();
  }

  testing::AssertionResult IsExact(Size from, Size to, Pixels pixels, const Style& style) {
    return IsExact(WholeDraw(from, to), pixels, style);
  }

  Style AnyFilter() {
    Style style = {dice_.OneOf(kFilters), dice_.Between(0, 3) != 0, dice_.OneOf(kPillows)};
    if (!style.pillow) style.resampling = dice_.OneOf(kResamplings);
    return style;
  }

  Dice dice_{3};
  const Definition floats_{NormalizeOptions()};
  GuardedCall guarded_{1 << 23};
};
FUSENORM_INSTANTIATE_ON_TARGETS(ResizeSweep);

TEST_P(ResizeSweep, EverySourceWidthAndEveryOutputWidth) {
  for (const Pixels pixels : kAllPixels) {
    for (int64_t width = 1; width <= 130; ++width) {
      for (const Filter filter : kFilters) {
        if (ShortRun() && filter != kFilters[(width + static_cast<int>(pixels)) % 4]) continue;
        const Size swept{dice_.Between(1, ShortRun() ? 2 : 5), width};
        const Size other{dice_.Between(1, ShortRun() ? 2 : 5), dice_.Between(1, 130)};
        const Style style{filter, dice_.Between(0, 3) != 0, dice_.OneOf(kPillows)};
        ASSERT_TRUE(IsExact(swept, other, pixels, style));
        ASSERT_TRUE(IsExact(other, swept, pixels, style));
      }
    }
  }
}

// The number of taps grows with the factor, and kernels specialize on it.
TEST_P(ResizeSweep, EveryFilterLengthOnEachAxis) {
  for (const Pixels pixels : kAllPixels) {
    for (const Filter filter : kWeightedFilters) {
      const int64_t stride = ShortRun() && filter != Filter::kLanczos ? 2 : 1;
      const int64_t most = !ShortRun() ? 100 : filter == Filter::kBilinear ? 32 : 14;
      for (int64_t quarters = 1; quarters <= most; quarters += stride) {
        const int64_t width = dice_.Between(17, 40), height = dice_.Between(4, 6);
        ASSERT_TRUE(
            IsExact({dice_.Between(1, 5), width * quarters / 4}, {2, width}, pixels, {filter}));
        ASSERT_TRUE(IsExact({height * quarters / 4, width}, {height, width - quarters % 2}, pixels,
                            {filter}));
      }
    }
  }
}

TEST_P(ResizeSweep, ExtremeSizes) {
  for (const auto& [from, to] : ExtremeSizes()) {
    for (int trial = 0; trial < (ShortRun() ? 2 : 6); ++trial) {
      const Style style = ShortRun() || trial >= 4 ? AnyFilter() : Style{kFilters[trial]};
      ASSERT_TRUE(IsExact(from, to, dice_.OneOf(kAllPixels), style));
    }
  }
}

// Many rows of a wide output feed each result, more than the ring holds at once, so it works in
// strips. None of these sources is so thin that the vertical pass would come first.
TEST_P(ResizeSweep, WideOutputsWithLongVerticalFilters) {
  ASSERT_TRUE(IsExact({400, 4}, {1, 700}, Pixels::kFour, {Filter::kBilinear}));
  if (ShortRun()) return;
  ASSERT_TRUE(IsExact({300, 700}, {3, 1301}, Pixels::kThree, {Filter::kBicubic}));
  ASSERT_TRUE(IsExact({400, 40}, {11, 9001}, Pixels::kOne, {Filter::kBicubic}));
  ASSERT_TRUE(IsExact({9000, 90}, {2, 70}, Pixels::kThree, {Filter::kBilinear}));
  ASSERT_TRUE(IsExact({600, 1900}, {9, 650}, Pixels::kThreeOfFour, {Filter::kLanczos}));
  // And with the strips in the first of two resizers.
  ASSERT_TRUE(IsExact({700, 800}, {2, 790}, Pixels::kThree, {Filter::kLanczos, true, 13}));
}

// Without antialiasing, a large factor skips rows and columns. Whole and half factors put the
// outputs' centres on the pixels' centres and edges.
TEST_P(ResizeSweep, NarrowFiltersAtEveryHalfFactor) {
  for (int64_t halves = 1; halves <= (ShortRun() ? 15 : 40); ++halves) {
    for (const Filter filter : kFilters) {
      for (const Pixels pixels : kAllPixels) {
        if (ShortRun() && pixels != kAllPixels[(halves + static_cast<int>(filter)) % 4]) continue;
        const int64_t extra = dice_.Between(0, 1);
        ASSERT_TRUE(IsExact({5 * halves + extra, 11 * halves + extra}, {10, 22}, pixels,
                            {filter, false, dice_.OneOf(kPillows)}));
      }
    }
  }
}

// Each pass rounds, so their order shows. These sizes lie on both sides of each rule.
TEST_P(ResizeSweep, TheOrderOfThePassesAroundPillowsRules) {
  for (const std::optional<int> pillow : kPillows) {
    for (const int64_t more : {-1, 0, 1}) {
      const std::pair<Size, Size> sizes[] = {{{300 + more, 3}, {40, 9}},
                                             {{301, 3}, {301 + more, 5}},
                                             {{40 + more, 30}, {20, 20}},
                                             {{20 + more, 10}, {20, 30}}};
      for (const auto& [from, to] : sizes) {
        for (const Pixels pixels : kAllPixels) {
          if (ShortRun() && pixels != kAllPixels[more + 2]) continue;
          ASSERT_TRUE(IsExact(from, to, pixels, {dice_.OneOf(kWeightedFilters), true, pillow}));
        }
      }
    }
  }
}

TEST_P(ResizeSweep, RandomSizes) {
  const int64_t most = ShortRun() ? 80 : 300;
  for (int trial = 0; trial < (ShortRun() ? 10 : 60); ++trial) {
    const Size from = dice_.AnySize({most, 2 * most}), to = dice_.AnySize({most, most});
    const Pixels pixels = dice_.OneOf(kAllPixels);
    ASSERT_TRUE(IsExact(from, to, pixels, AnyFilter()));
  }
}

// A window, and each thread's share of it, starts the weights and the ring at any output.
TEST_P(ResizeSweep, WindowsSharedAmongTheWorkersOfAnExecutor) {
  BackwardExecutor executor(5);
  for (int trial = 0; trial < (ShortRun() ? 4 : 48); ++trial) {
    const Size from{dice_.Between(100, 700), dice_.Between(100, ShortRun() ? 200 : 700)};
    const Size to{dice_.Between(180, 230), dice_.Between(160, 200)};
    Draw draw = WholeDraw(from, to);
    draw.window = {dice_.Between(0, 19), dice_.Between(0, 19), to.height - 20, to.width - 20};
    const int64_t tasks_before = executor.tasks();
    ASSERT_TRUE(IsExact(draw, kAllPixels[trial % 4], AnyFilter(), &executor));
    ASSERT_GT(executor.tasks(), tasks_before);
  }
}

// Weights that are rounded one by one can fail to sum to 1, the more so the more there are.
TEST_P(ResizeSweep, AFlatImageStaysFlat) {
  for (const auto& [from, to] : ExtremeSizes()) {
    for (const Filter filter : kWeightedFilters) {
      const uint8_t level = filter == Filter::kBilinear ? 255 : 254;
      const Picture flat(from, PixelFormat::kGray, Bytes(from.height * from.width, level));
      ASSERT_TRUE(SameBytes(Apply(PipelineFor({filter}, PixelOptions()), flat, WholeDraw(from, to)),
                            Bytes(to.height * to.width, level)))
          << Text(from) << " to " << Text(to) << ", " << Text(Style{filter});
    }
  }
}

TEST_P(ResizeSweep, TheSameSizeChangesNothing) {
  for (const PixelFormat format : kFormats) {
    for (const Filter filter : kFilters) {
      const Picture picture = dice_.AnyPicture({5, 37}, format);
      const Pipeline pipeline =
          PipelineOf({WithFilter(Resize{5, 37}, {filter})}, PixelOptions(format));
      ASSERT_TRUE(SameBytes(Apply(pipeline, picture), picture.bytes));
    }
  }
}

}  // namespace
}  // namespace fusenorm::test
