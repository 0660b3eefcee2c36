// The geometry of each Pipeline step.

#include <numeric>

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

Draw DrawOf(const std::vector<Step>& steps, Size source, const SampleKey& key = {}) {
  return Must(PipelineOf(steps).Sample(source.height, source.width, key));
}

std::string SizeAfter(const std::vector<Step>& steps, Size source) {
  return Text(Must(PipelineOf(steps).OutputSize(source.height, source.width)));
}

Bytes PixelsAfter(const std::vector<Step>& steps, const Picture& picture,
                  const SampleKey& key = {}) {
  return Apply(PipelineOf(steps, PixelOptions(picture.format)), picture, key);
}

template <typename Resizing>
Resizing With(Resizing step, Filter filter, bool antialias = true) {
  step.filter = filter;
  step.antialias = antialias;
  return step;
}

RandomCrop Padded(Size size, Padding padding, PaddingMode mode = PaddingMode::kConstant) {
  RandomCrop crop{size.height, size.width};
  crop.padding = padding;
  crop.padding_mode = mode;
  return crop;
}

TEST(StepSizes, ResizeByTheLongSideTruncatesTheShort) {
  EXPECT_EQ(SizeAfter({Resize::LongSide(256)}, {375, 500}), "192x256");
  EXPECT_EQ(SizeAfter({Resize::LongSide(1000)}, {500, 333}), "1000x666");
  EXPECT_EQ(SizeAfter({Resize::LongSide(10)}, {1, 500}), "1x10");
}

TEST(StepSizes, ResizeScalesTheShortSideAndTruncatesTheLong) {
  EXPECT_EQ(SizeAfter({Resize{256}}, {375, 500}), "256x341");
  EXPECT_EQ(SizeAfter({Resize{256}}, {500, 333}), "384x256");
  EXPECT_EQ(SizeAfter({Resize{100}}, {3, 5}), "100x166");
  EXPECT_EQ(SizeAfter({Resize{7}}, {1, 1}), "7x7");
  EXPECT_EQ(SizeAfter({Resize{7, 9}}, {500, 333}), "7x9");
}

TEST(StepSizes, MaxSizeHoldsTheLongSideDown) {
  Resize resize{800};
  resize.max_size = 1333;
  EXPECT_EQ(SizeAfter({resize}, {480, 640}), "800x1066");
  EXPECT_EQ(SizeAfter({resize}, {1080, 1920}), "749x1333");
  EXPECT_EQ(SizeAfter({resize}, {1920, 1080}), "1333x749");
}

TEST(StepSizes, AreFixedUnlessTheyFollowTheInput) {
  const auto fixed = [](const std::vector<Step>& steps) {
    const std::optional<Size> size = PipelineOf(steps).FixedSize();
    return size ? Text(*size) : "none";
  };
  EXPECT_EQ(fixed({}), "none");
  EXPECT_EQ(fixed({RandomHorizontalFlip{}, RandomErasing{}}), "none");
  EXPECT_EQ(fixed({Resize{256}}), "none");
  EXPECT_EQ(fixed({CenterCrop{5}, Resize{8, 9}}), "8x9");
  EXPECT_EQ(fixed({Resize{256}, CenterCrop{224, 200}}), "224x200");
  EXPECT_EQ(fixed({RandomResizedCrop{3, 4}, RandomVerticalFlip{}}), "3x4");
  EXPECT_EQ(fixed({RandomCrop{5, 6}}), "5x6");
  EXPECT_EQ(fixed({Letterbox{7, 8}}), "7x8");
}

TEST(StepSizes, OutputBytesCountTypeLayoutAndChannels) {
  for (const Variant& variant : PipelineVariants()) {
    const Pipeline pipeline = PipelineOf({Resize{10}}, Dice(1).AnyOptions(variant));
    const size_t lanes = variant.layout == Layout::kNC4HW4 ? 4 : variant.channels;
    const size_t bytes = 10 * 15 * lanes * BytesOf(variant.dtype);
    EXPECT_EQ(pipeline.OutputBytes(20, 30, variant.format), bytes);
    EXPECT_EQ(pipeline.OutputBytes(Must(pipeline.Sample(20, 30, {})), variant.format), bytes);
  }
}

TEST(StepDraws, CenterCropRoundsItsOffsetsHalfToEven) {
  const auto corner = [](Size source) {
    const Point point = DrawOf({CenterCrop{10}}, source).ToSource({0, 0});
    return std::vector<double>{point.y, point.x};
  };
  EXPECT_EQ(corner({11, 13}), (std::vector<double>{0, 2}));
  EXPECT_EQ(corner({15, 17}), (std::vector<double>{2, 4}));
  EXPECT_EQ(corner({14, 10}), (std::vector<double>{2, 0}));
  EXPECT_EQ(corner({9, 7}), (std::vector<double>{0, -1}));
  EXPECT_EQ(corner({5, 13}), (std::vector<double>{-2, 2}));
}

TEST(StepDraws, TheValidationRecipeResizesTheWholeImage) {
  const Draw draw = DrawOf({Resize{256}, CenterCrop{224}}, {375, 500});
  EXPECT_EQ(Text(draw.source), "375x500");
  EXPECT_EQ(Text(draw.crop), "375x500 at 0,0");
  EXPECT_EQ(Text(draw.resized), "256x341");
  EXPECT_EQ(Text(draw.window), "224x224 at 16,58");
  EXPECT_FALSE(draw.augment.flip || draw.augment.flip_vertical || draw.augment.erase.height > 0);
}

TEST(StepDraws, LetterboxRoundsTheSizeAndCentres) {
  const auto placed = [](const Letterbox& step, Size source) {
    const Draw draw = DrawOf({step}, source);
    return Text(Rect{-draw.window.top, -draw.window.left, draw.resized.height, draw.resized.width});
  };
  EXPECT_EQ(placed(Letterbox{640}, {1080, 1920}), "360x640 at 140,0");
  EXPECT_EQ(placed(Letterbox{640}, {500, 333}), "640x426 at 0,107");
  EXPECT_EQ(placed(Letterbox{640}, {2, 3}), "427x640 at 106,0");
  EXPECT_EQ(placed(Letterbox{640}, {2000, 1}), "640x1 at 0,319");
  EXPECT_EQ(placed(Letterbox{100, 300}, {50, 50}), "100x100 at 0,100");
  Letterbox shrink_only{640};
  shrink_only.enlarge = false;
  EXPECT_EQ(placed(shrink_only, {101, 200}), "101x200 at 269,220");
  EXPECT_EQ(placed(shrink_only, {100, 1280}), "50x640 at 295,0");
}

TEST(StepDraws, ResizedCropFallsBackToTheLargestCentralCrop) {
  RandomResizedCrop crop{8};
  crop.scale = {0.9, 1};
  EXPECT_EQ(Text(DrawOf({crop}, {30, 1001}).crop), "30x40 at 0,480");
  EXPECT_EQ(Text(DrawOf({crop}, {1001, 30}).crop), "40x30 at 480,0");
  EXPECT_EQ(Text(DrawOf({RandomResizedCrop{8}}, {1, 1}).crop), "1x1 at 0,0");
}

TEST(StepDraws, PointsMapThroughCropScaleWindowAndFlips) {
  Draw draw;
  draw.source = {100, 200};
  draw.crop = {10, 20, 40, 80};
  draw.resized = {20, 160};
  draw.window = {-2, 8, 30, 100};
  const auto maps = [&](Point source, Point output) {
    const Point forward = draw.ToOutput(source);
    const Point back = draw.ToSource(output);
    return forward.x == output.x && forward.y == output.y && back.x == source.x &&
           back.y == source.y;
  };
  EXPECT_TRUE(maps({30, 14}, {12, 4}));
  draw.augment.flip = true;
  EXPECT_TRUE(maps({30, 14}, {88, 4}));
  draw.augment.flip_vertical = true;
  EXPECT_TRUE(maps({30, 14}, {88, 26}));
  EXPECT_TRUE(maps({0, 0}, {148, 33}));
}

FUSENORM_TARGET_SUITE(StepPixels);

TEST_P(StepPixels, ShrinkingWidensTheFilterUnlessToldNotTo) {
  const Picture row = GreyRow({0, 0, 255, 255});
  const Picture column({4, 1}, PixelFormat::kGray, row.bytes);
  EXPECT_EQ(PixelsAfter({Resize{1, 2}}, row), (Bytes{36, 219}));
  EXPECT_EQ(PixelsAfter({Resize{2, 1}}, column), (Bytes{36, 219}));
  EXPECT_EQ(PixelsAfter({With(Resize{1, 2}, Filter::kBicubic)}, row), (Bytes{21, 234}));
  EXPECT_EQ(PixelsAfter({With(Resize{2, 1}, Filter::kBicubic)}, column), (Bytes{21, 234}));
  EXPECT_EQ(PixelsAfter({With(Resize{1, 2}, Filter::kBilinear, false)}, row), (Bytes{0, 255}));
}

TEST_P(StepPixels, NearestTakesThePixelUnderTheCentreExactly) {
  Bytes ramp(128);
  std::iota(ramp.begin(), ramp.end(), 0);
  const Step nearest = With(Resize{1, 160}, Filter::kNearest);
  EXPECT_EQ(PixelsAfter({nearest}, GreyRow(ramp))[7], 6);
  const Picture column({128, 1}, PixelFormat::kGray, ramp);
  EXPECT_EQ(PixelsAfter({With(Resize{160, 1}, Filter::kNearest)}, column)[7], 6);
}

TEST_P(StepPixels, CenterCropPadsWithTheOddPixelAfter) {
  EXPECT_EQ(PixelsAfter({CenterCrop{1, 6}}, GreyRow({10, 20, 30})), (Bytes{0, 10, 20, 30, 0, 0}));
  EXPECT_EQ(PixelsAfter({CenterCrop{4, 1}}, GreyRow({10, 20, 30})), (Bytes{0, 20, 0, 0}));
}

TEST_P(StepPixels, EachPaddingModeExtendsARowAndAColumn) {
  const std::pair<PaddingMode, Bytes> cases[] = {
      {PaddingMode::kConstant, {0, 0, 10, 20, 30, 0, 0}},
      {PaddingMode::kEdge, {10, 10, 10, 20, 30, 30, 30}},
      {PaddingMode::kReflect, {30, 20, 10, 20, 30, 20, 10}},
      {PaddingMode::kSymmetric, {20, 10, 10, 20, 30, 30, 20}}};
  const Picture row = GreyRow({10, 20, 30});
  const Picture column({3, 1}, PixelFormat::kGray, row.bytes);
  for (const auto& [mode, expected] : cases) {
    EXPECT_EQ(PixelsAfter({Padded({1, 7}, {2, 0}, mode)}, row), expected);
    EXPECT_EQ(PixelsAfter({Padded({7, 1}, {0, 2}, mode)}, column), expected);
  }
  EXPECT_EQ(PixelsAfter({Padded({2, 4}, {1, 0, 2, 1})}, GreyRow({9})),
            (Bytes{0, 9, 0, 0, 0, 0, 0, 0}));
}

TEST_P(StepPixels, PaddingIsNormalizedLikePixels) {
  const Picture white({1, 1}, PixelFormat::kRGB, {255, 255, 255});
  const NormalizeOptions options = OptionsOf(Normalization::ImageNet());
  EXPECT_TRUE(HasValues(Apply(PipelineOf({CenterCrop{1, 2}}, options), white),
                        {2.248908, -2.117904, 2.428571, -2.035714, 2.64, -1.804444}));
}

TEST_P(StepPixels, PaddingValuesFollowTheirColour) {
  CenterCrop crop{1, 2};
  crop.fill = {51, 102, 153};
  const Pipeline floats = PipelineOf({crop});
  for (const PixelFormat format : kFormats) {
    EXPECT_TRUE(HasValues(Apply(floats, Picture({1, 1}, format)), {0, 0.2, 0, 0.4, 0, 0.6}))
        << static_cast<int>(format);
  }
  EXPECT_EQ(PixelsAfter({crop}, Picture({1, 1}, PixelFormat::kBGR)),
            (Bytes{0, 0, 0, 153, 102, 51}));
}

TEST_P(StepPixels, LetterboxKeepsOneRowOfAVeryWideImage) {
  Bytes expected(640 * 640, 114);
  std::fill_n(&expected[319 * 640], 640, 7);
  EXPECT_TRUE(SameBytes(PixelsAfter({Letterbox{640}}, GreyRow(Bytes(2000, 7))), expected));
}

TEST_P(StepPixels, FlipsRunLastWhereverTheyAreListed) {
  const Picture picture({2, 3}, PixelFormat::kGray, {1, 2, 3, 4, 5, 6});
  const RandomHorizontalFlip mirror{1};
  EXPECT_EQ(PixelsAfter({mirror}, picture), (Bytes{3, 2, 1, 6, 5, 4}));
  EXPECT_EQ(PixelsAfter({RandomVerticalFlip{1}}, picture), (Bytes{4, 5, 6, 1, 2, 3}));
  EXPECT_EQ(PixelsAfter({RandomHorizontalFlip{0}, RandomVerticalFlip{0}}, picture), picture.bytes);
  EXPECT_EQ(PixelsAfter({mirror, CenterCrop{2, 2}}, picture), (Bytes{2, 1, 5, 4}));
  EXPECT_EQ(PixelsAfter({CenterCrop{2, 2}, mirror}, picture), (Bytes{2, 1, 5, 4}));
}

// Each pixel holds its own coordinates, so the output shows where it came from.
TEST_P(StepPixels, ToSourceNamesThePixelThatNearestTakes) {
  Picture map({61, 83}, PixelFormat::kRGB);
  for (int64_t y = 0; y < map.height; ++y) {
    for (int64_t x = 0; x < map.width; ++x) {
      const Bytes pixel{static_cast<uint8_t>(y), static_cast<uint8_t>(x), 1};
      std::copy_n(pixel.data(), 3, map.At(y, x));
    }
  }
  const Pipeline pipeline =
      PipelineOf({RandomCrop{50, 70}, With(RandomResizedCrop{32, 16}, Filter::kNearest),
                  Padded({30, 20}, 3), RandomHorizontalFlip{}, RandomVerticalFlip{}},
                 PixelOptions());
  for (uint64_t index = 0; index < 12; ++index) {
    const Draw draw = Must(pipeline.Sample(map.height, map.width, {1, 0, index}));
    const Picture output({30, 20}, PixelFormat::kRGB, Apply(pipeline, map, draw));
    int from_the_image = 0;
    for (int i = 0; i < 30 * 20; ++i) {
      const int y = i / 20;
      const uint8_t* pixel = output.At(y, i % 20);
      if (pixel[2] == 0) continue;
      ++from_the_image;
      const Point point = draw.ToSource({i % 20 + 0.5, y + 0.5});
      ASSERT_TRUE(pixel[0] == static_cast<int>(point.y) && pixel[1] == static_cast<int>(point.x))
          << Text(draw) << "pixel " << i;
    }
    EXPECT_GE(from_the_image, 27 * 16);
  }
}

}  // namespace
}  // namespace fusenorm::test
