// The steps that fit an image to an area or a box, and RandomZoomOut.

#include <algorithm>

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

constexpr int64_t kQwensMost = 28 * 28 * 1280;

// The sizes are those of smart_resize in transformers 5.27.
TEST(ResizeToArea, GivesQwensSizes) {
  const std::tuple<Size, int64_t, Size> cases[] = {
      {{1, 1}, kQwensMost, {56, 56}},          {{27, 332}, kQwensMost, {28, 336}},
      {{1, 200}, kQwensMost, {28, 812}},       {{70, 70}, kQwensMost, {56, 56}},
      {{98, 98}, kQwensMost, {112, 112}},      {{480, 640}, 50176, {168, 252}},
      {{1080, 1920}, kQwensMost, {728, 1316}}, {{30, 6000}, 50176, {28, 3164}}};
  for (const auto& [image, most, expected] : cases) {
    const Pipeline pipeline = PipelineOf({ResizeToArea{56 * 56, most, 28}});
    EXPECT_EQ(Text(Must(pipeline.OutputSize(image.height, image.width))), Text(expected));
  }
}

TEST(ResizeToArea, IsBicubicAndFixedAfterACrop) {
  const Pipeline pipeline =
      PipelineOf({CenterCrop{9, 14}, ResizeToArea{1, 999, 4}}, PixelOptions());
  EXPECT_EQ(Text(pipeline.FixedSize().value_or(Size())), Text(Size{8, 16}));
  const Picture picture = Dice(1).AnyPicture({9, 14}, PixelFormat::kRGB);
  EXPECT_EQ(Apply(pipeline, picture), Resized(picture, {8, 16}, {Filter::kBicubic}).bytes);
}

TEST(ResizeToArea, RefusesBadRangesAndThinImages) {
  const auto created = [](const ResizeToArea& step) { return Pipeline::Create({step}).status(); };
  EXPECT_TRUE(IsInvalid(created({0, 9, 2}), {"ResizeToArea", "min_pixels is 0"}));
  EXPECT_TRUE(IsInvalid(created({9, 8, 2}), {"max_pixels is 8"}));
  EXPECT_TRUE(IsInvalid(created({1, 8, 0}), {"multiple is 0"}));
  const Pipeline pipeline = PipelineOf({ResizeToArea{1, INT64_MAX, 28}});
  EXPECT_TRUE(
      IsInvalid(pipeline.OutputSize(1, 201).status(), {"aspect ratio", "200", "width 201"}));
  EXPECT_TRUE(IsInvalid(pipeline.OutputSize(201, 1).status(), {"aspect ratio"}));
}

TEST(ScaleJitter, WithOneFactorNeedsNoKey) {
  ScaleJitter fit{64, 48};
  fit.scale_range = {1, 1};
  EXPECT_FALSE(PipelineOf({fit}).IsRandom());
  EXPECT_EQ(Text(Must(PipelineOf({fit}).OutputSize(70, 90))), Text(Size{37, 48}));
}

TEST(RandomZoomOut, PutsTheWholeImageOnACanvas) {
  const Pipeline pipeline = PipelineOf({RandomZoomOut{{9}, {1.5, 3}}}, PixelOptions());
  const Picture picture = Dice(1).AnyPicture({10, 20}, PixelFormat::kGray);
  Style style;
  style.fill = {9};
  int zoomed = 0;
  double widths = 0, places = 0;
  for (uint64_t index = 0; index < 400; ++index) {
    const Draw draw = Must(pipeline.Sample(10, 20, {0, 0, index}));
    const auto [top, left, height, width] = draw.window;
    ASSERT_TRUE(top <= 0 && left <= 0 && top + height >= 10 && left + width >= 20) << Text(draw);
    ASSERT_EQ(height, width / 2);
    ASSERT_EQ(Apply(pipeline, picture, draw), Drawn(picture, draw, style).bytes);
    if (width == 20) continue;
    ++zoomed;
    widths += width;
    places += (0.5 - left) / (width - 20);
  }
  EXPECT_NEAR(zoomed, 200, 35);
  EXPECT_NEAR(widths / zoomed, 44.5, 2);
  EXPECT_NEAR(places / zoomed, 0.5, 0.07);
}

TEST(RandomZoomOut, RefusesWhatADrawCannotHold) {
  const RandomZoomOut zoom = {{}, {2, 2}, 1};
  EXPECT_TRUE(IsInvalid(Pipeline::Create({zoom, Resize{9}}).status(), {"resize after padding"}));
  EXPECT_TRUE(IsInvalid(Pipeline::Create({zoom, CenterCrop{9}}).status(), {"RandomZoomOut"}));
  EXPECT_TRUE(IsInvalid(Pipeline::Create({RandomZoomOut{{}, {0.5, 2}}}).status(), {"side_range"}));
  EXPECT_TRUE(IsInvalid(PipelineOf({zoom}).OutputSize(9, 9).status(), {"depends on the key"}));
  EXPECT_TRUE(IsInvalid(PipelineOf({zoom}).Sample(9, 1 << 20, {}).status(), {"canvas"}));
}

}  // namespace
}  // namespace fusenorm::test
