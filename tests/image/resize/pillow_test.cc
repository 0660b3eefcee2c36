// Every bit of Pillow's resize: stored digests of its own outputs, and its way of finding the
// nearest pixel.

#include "tests/image/digest.h"
#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

struct Stored {
  uint64_t seed;
  PixelFormat format;
  Size from;
  Size to;
  const char* digests[std::size(kFilters)];
};

constexpr Stored kPillow12[] = {
#include "tests/image/resize/pillow_12.inc"
};
constexpr Stored kPillow13[] = {
#include "tests/image/resize/pillow_13.inc"
};

using Resizer = std::function<Bytes(const Picture&, Size, const Style&)>;

void ExpectDigests(Span<const Stored> all, std::optional<int> pillow, const Resizer& resize) {
  for (const Stored& stored : all) {
    if (ShortRun() &&
        stored.from.height * stored.from.width + stored.to.height * stored.to.width > 4000) {
      continue;
    }
    const Picture picture = Dice(stored.seed).AnyPicture(stored.from, stored.format);
    for (size_t i = 0; i < std::size(kFilters); ++i) {
      if (!pillow && kFilters[i] == Filter::kNearest) continue;
      const Style style{kFilters[i], true, pillow};
      Digest digest;
      digest.Add(resize(picture, stored.to, style));
      EXPECT_EQ(digest.Hex(), stored.digests[i])
          << Text(stored.from) << " to " << Text(stored.to) << ", " << Text(style);
    }
  }
}

Bytes ByLibrary(const Picture& picture, Size to, const Style& style) {
  NormalizeOptions options = PixelOptions();
  options.pillow = style.pillow;
  return Apply(PipelineOf({WithFilter(Resize{to.height, to.width}, style)}, options), picture);
}

// The other tests trust the definition.
TEST(ResizeDefinition, GivesPillowsOutputs) {
  const auto by_definition = [](const Picture& picture, Size to, const Style& style) {
    return Resized(picture, to, style).bytes;
  };
  ExpectDigests(kPillow12, 12, by_definition);
  ExpectDigests(kPillow13, 13, by_definition);
}

FUSENORM_TARGET_SUITE(Pillow);

TEST_P(Pillow, Version12) { ExpectDigests(kPillow12, 12, ByLibrary); }

TEST_P(Pillow, Version13) { ExpectDigests(kPillow13, 13, ByLibrary); }

TEST_P(Pillow, NoVersionIs12ExceptForNearest) {
  ExpectDigests(kPillow12, std::nullopt, ByLibrary);
  // Column 7's centre is on the edge of pixels 5 and 6, and Pillow's sum falls just short of it.
  Bytes ramp(128);
  for (size_t i = 0; i < ramp.size(); ++i) ramp[i] = static_cast<uint8_t>(i);
  EXPECT_EQ(ByLibrary(GreyRow(ramp), {1, 160}, {Filter::kNearest})[7], 6);
  EXPECT_EQ(ByLibrary(GreyRow(ramp), {1, 160}, {Filter::kNearest, true, 12})[7], 5);
}

// The library jumps to a window's first output, where the definition adds the scale for each one
// before it. A last bit of that sum shows only if a centre lies on the edge of two pixels, so each
// window here holds such a centre: with `odd` outputs to `even` pixels, there is one in each `odd`.
TEST(PillowsNearest, FarIntoALongAxisIsWhatPlainAdditionGives) {
  Dice dice(1);
  const Style style{Filter::kNearest, true, 12};
  const Pipeline pipeline = PipelineFor(style, PixelOptions());
  const Picture pixels = dice.AnyPicture({1, 4096}, PixelFormat::kGray);
  int unlike_exact = 0;
  const int trials = ShortRun() ? 40 : 600;
  for (int trial = 0; trial < trials; ++trial) {
    const int bits =
        trial % 100 == 99 ? 20 : static_cast<int>(dice.Between(1, ShortRun() ? 8 : 13));
    const int64_t odd = 2 * dice.Between(1, int64_t{1} << bits) + 1, even = 2 * dice.Between(1, 32);
    const int64_t repeats = dice.Between(1, 64);
    const int64_t on_edge = dice.Between(0, repeats - 1) * odd + odd / 2;
    const int64_t first = on_edge - dice.Between(0, 1);
    Draw draw = WholeDraw({1, even * repeats}, {1, odd * repeats});
    draw.window = {0, first, 1, 3};
    if (trial % 2 == 1) {
      draw = WholeDraw({even * repeats, 1}, {odd * repeats, 1});
      draw.window = {first, 0, 3, 1};
    }
    const Picture picture(draw.source, PixelFormat::kGray, pixels.bytes);
    const Bytes expected = Drawn(picture, draw, style).bytes;
    ASSERT_EQ(Apply(pipeline, picture, draw), expected) << Text(draw);
    unlike_exact += expected != Drawn(picture, draw, {Filter::kNearest}).bytes;
  }
  EXPECT_GT(unlike_exact, trials / 5);
}

// No plain addition gets this far, but the sum cannot have strayed by a whole pixel.
TEST(PillowsNearest, ReachesTheEndOfTheLongestAxis) {
  constexpr int64_t kSide = (int64_t{1} << 40) - 1;
  const Pipeline pipeline = PipelineFor({Filter::kNearest, true, 13}, PixelOptions());
  Draw draw = WholeDraw({1, 3}, {1, kSide});
  for (const auto& [left, pixel] : {std::pair{kSide / 2, 20}, {kSide - 2, 30}}) {
    draw.window = {0, left, 1, 2};
    EXPECT_EQ(Apply(pipeline, GreyRow({10, 20, 30}), draw), Bytes(2, pixel));
  }
}

}  // namespace
}  // namespace fusenorm::test
