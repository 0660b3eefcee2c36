// Pipeline::SourceRect, and images of which only that part is there.

#include <cstring>

#include "tests/image/harness.h"
#include "tests/support/backward_executor.h"
#include "tests/support/guarded_buffer.h"

namespace fusenorm::test {
namespace {

// A copy of `box`, which ends at `end`.
PartView PartOf(const Picture& picture, const Rect& box, uint8_t* end) {
  const int64_t row_bytes = box.width * picture.channels;
  uint8_t* const pixels = end - box.height * row_bytes;
  for (int64_t y = 0; y < box.height; ++y)
    std::memcpy(pixels + y * row_bytes, picture.At(box.top + y, box.left),
                static_cast<size_t>(row_bytes));
  return {{pixels, box.height, box.width, picture.format},
          box.top,
          box.left,
          {picture.height, picture.width}};
}

FUSENORM_TARGET_SUITE(PartOfAnImage);

TEST_P(PartOfAnImage, GivesTheResultOfTheWhole) {
  Dice dice(14);
  const GuardedBuffer memory(90 * 90 * 4);
  BackwardExecutor executor(3);
  for (int i = 0; i < (ShortRun() ? 40 : 1500); ++i) {
    const Picture picture = dice.AnyPicture(dice.AnySize({90, 90}), dice.OneOf(kFormats));
    const Draw draw = dice.AnyDraw({picture.height, picture.width}, {40, 40}, i % 5 != 0);
    const Style style = dice.AnyStyle(picture.channels);
    const Pipeline pipeline = PipelineFor(style, PixelOptions(picture.format));
    SCOPED_TRACE(Text(draw) + Text(style));
    Rect box = Must(pipeline.SourceRect(draw));
    if (box.height == 0) box = {0, 0, 1, 1};
    const Bytes expected = Apply(pipeline, picture, draw);
    for (uint8_t* end :
         {memory.end(), memory.begin() + box.height * box.width * picture.channels}) {
      const PartView part = PartOf(picture, box, end);
      const auto run = [&](Buffer output) { return pipeline.Run(part, draw, output, &executor); };
      ASSERT_TRUE(SameBytes(Written(expected.size(), run), expected));
    }
  }
}

TEST(SourceRect, IsWhatTheWindowShowsAndTheFilterReaches) {
  const auto read = [](const std::vector<Step>& steps, Size size) {
    const Pipeline pipeline = PipelineOf(steps);
    return Text(Must(pipeline.SourceRect(Must(pipeline.Sample(size.height, size.width, {})))));
  };
  EXPECT_EQ(read({CenterCrop{10}}, {30, 50}), Text(Rect{10, 20, 10, 10}));
  // Halving with the bilinear filter reaches one pixel past each side.
  EXPECT_EQ(read({Resize{20}, CenterCrop{10}}, {40, 80}), Text(Rect{9, 29, 22, 22}));
  EXPECT_EQ(read({CenterCrop{100}}, {30, 50}), Text(Rect{0, 0, 30, 50}));

  Draw outside = WholeDraw({30, 50}, {30, 50});
  outside.window = {40, 0, 5, 5};
  EXPECT_EQ(Text(Must(PipelineOf({}).SourceRect(outside))), Text(Rect{}));
  outside.crop.top = 1;
  EXPECT_TRUE(IsInvalid(PipelineOf({}).SourceRect(outside).status(), {"draw crop"}));
}

TEST(PartView, IsRefusedIfItLacksPixelsOrLiesOutside) {
  const Pipeline pipeline = PipelineOf({CenterCrop{10}}, PixelOptions());
  const Bytes pixels(10 * 10 * 3);
  Bytes output(300, kUnwritten);
  const auto run = [&](const Rect& box) {
    const PartView part = {{pixels.data(), box.height, box.width}, box.top, box.left, {30, 50}};
    return pipeline.Run(part, {output.data(), output.size()});
  };
  for (const Rect& box : {Rect{11, 20, 10, 10}, {10, 21, 10, 10}, {10, 20, 9, 10}, {10, 20, 10, 9}})
    EXPECT_TRUE(IsInvalid(run(box), {"part has", "rows 10 to 19 and columns 20 to 29"}));
  for (const Rect& box : {Rect{-1, 20, 10, 10}, {10, 41, 10, 10}, {INT64_MAX, 0, 10, 10}})
    EXPECT_TRUE(IsInvalid(run(box), {"part", "whole image"}));
  EXPECT_EQ(output, Bytes(300, kUnwritten));
  EXPECT_TRUE(IsOk(run({10, 20, 10, 10})));
}

}  // namespace
}  // namespace fusenorm::test
