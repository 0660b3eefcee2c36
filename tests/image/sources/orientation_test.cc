// A turned source, or one laid over a background, gives the bits of the image that it stands for.

#include "tests/image/sources/guarded_sources.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

class Orientations : public TargetTest {
 protected:
  // `draw` is for the upright image. The orientation goes to the source, the draw or both.
  testing::AssertionResult IsExact(const SourceExample& example, Orientation orientation,
                                   const Variant& variant, const Style& style, Draw draw,
                                   Executor* executor = nullptr) {
    NormalizeOptions options = dice_.AnyOptions(variant);
    Bytes background(dice_.OneOf(std::vector<int>{0, 0, 1, 3}));
    for (uint8_t& value : background) value = static_cast<uint8_t>(dice_.Next());
    const Picture upright = LaidOver(Turned(example.picture, orientation), background);
    const Bytes expected = Apply(PipelineFor(style, options), upright, draw);

    options.background = background;
    const Pipeline pipeline = PipelineFor(style, options);
    const int64_t way = dice_.Between(0, 2);
    if (way != 0) draw.orientation = orientation;
    const Source source(example.source, way == 1 ? Orientation::kNone : orientation);
    return guarded_.Gives(expected, dice_.OneOf(kEdges), 0,
                          [&](Buffer to) { return pipeline.Run(source, draw, to, executor); })
           << "; " << example.text << Text(draw) << Text(style) << Text(options) << "orientation "
           << static_cast<int>(orientation) << ", background " << background.size();
  }

  static Size Upright(Size stored, Orientation orientation) {
    return orientation >= Orientation::kTranspose ? Size{stored.width, stored.height} : stored;
  }

  Dice dice_{1};
  const std::vector<Variant> variants_ = PipelineVariants();
  GuardedCall guarded_{1 << 22};
};
FUSENORM_INSTANTIATE_ON_TARGETS(Orientations);

TEST_P(Orientations, OfEverySource) {
  const Size most = {90, 150};
  GuardedSources sources(dice_, most.height * most.width);
  for (int trial = 0; trial < (ShortRun() ? 64 : 1600); ++trial) {
    const Variant variant = dice_.OneOf(variants_);
    const Orientation orientation = kOrientations[trial % 8];
    const Size stored = dice_.AnySize(most), size = Upright(stored, orientation);
    const bool resizes = dice_.Coin();
    const Draw draw = dice_.Coin() ? dice_.AnyDraw(size, {70, 70}, resizes)
                                   : WholeDraw(size, resizes ? dice_.AnySize({70, 70}) : size);
    ASSERT_TRUE(IsExact(sources.Any(stored, variant.format), orientation, variant,
                        dice_.AnyStyle(variant.channels), draw));
  }
}

// A narrow filter skips rows and columns of a large source, and one band of its rows then comes
// from many strips.
TEST_P(Orientations, InLargeShrinks) {
  const int64_t side = ShortRun() ? 330 : 700;
  GuardedSources sources(dice_, side * side);
  for (int trial = 0; trial < (ShortRun() ? 8 : 120); ++trial) {
    Variant variant = dice_.OneOf(variants_);
    if (trial % 2 == 0) variant = {PixelFormat::kRGB, 3, DType::kF32, Layout::kNCHW};
    const Orientation orientation = kOrientations[trial % 3 == 0 ? trial % 8 : 4 + trial / 2 % 4];
    const Size resized = {dice_.Between(2, 40), dice_.Between(2, 110)};
    const auto length = [&](int64_t to) {
      return dice_.Coin() ? to * dice_.Between(2, side / to) : dice_.Between(2 * to, side);
    };
    const Size size = {length(resized.height), length(resized.width)};
    const Size stored = Upright(size, orientation);
    Style style = dice_.AnyStyle(variant.channels);
    style.antialias = trial % 5 == 4;
    Draw draw = WholeDraw(size, resized);
    if (dice_.Between(0, 2) == 0) draw.window = dice_.AnyBox(resized);
    BackwardExecutor executor(1 + trial % 3);
    ASSERT_TRUE(
        IsExact(trial % 2 == 0 ? sources.Frame(stored) : sources.Any(stored, variant.format),
                orientation, variant, style, draw, &executor));
  }
}

TEST_P(Orientations, APartOfTheStoredImageSuffices) {
  for (int trial = 0; trial < (ShortRun() ? 16 : 400); ++trial) {
    const Picture stored = dice_.AnyPicture(dice_.AnySize({80, 80}), dice_.OneOf(kFormats));
    const Size whole = {stored.height, stored.width};
    const Pipeline pipeline = PipelineFor(dice_.AnyStyle(3), {});
    Draw draw = dice_.AnyDraw(Upright(whole, kOrientations[trial % 8]), {40, 40}, dice_.Coin());
    draw.orientation = kOrientations[trial % 8];
    const Rect read = Must(pipeline.SourceRect(draw));
    if (read.height == 0) continue;
    const Picture part(ImageView{stored.At(read.top, read.left), read.height, read.width,
                                 stored.format, stored.width * stored.channels});
    const PartView view = {guarded_.Place(part, dice_.OneOf(kEdges)), read.top, read.left, whole};
    ASSERT_TRUE(guarded_.Gives(Apply(pipeline, stored, draw), Edge::kLastByte, 0, [&](Buffer to) {
      return pipeline.Run(view, draw, to);
    })) << Text(draw);
  }
}

TEST_P(Orientations, AreThoseOfExif) {
  const Picture stored({2, 3}, PixelFormat::kGray, {1, 2, 3, 4, 5, 6});
  const Bytes expected[] = {{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                            {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                            {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  for (int value = 1; value <= 8; ++value) {
    const Source source(static_cast<ImageView>(stored), static_cast<Orientation>(value));
    EXPECT_EQ(Written(6, [&](Buffer to) { return pipeline.Run(source, to); }), expected[value - 1]);
  }
}

TEST_P(Orientations, EveryLevelAndAlphaMixesExactly) {
  Picture picture({256, 256}, PixelFormat::kRGBA);
  for (size_t i = 0; i < picture.bytes.size(); ++i)
    picture.bytes[i] = static_cast<uint8_t>(i % 4 == 3 ? i / 1024 : i / 4);
  NormalizeOptions options = PixelOptions();
  options.background = {0, 77, 255};
  EXPECT_TRUE(SameBytes(Apply(PipelineOf({}, options), picture),
                        LaidOver(picture, options.background).bytes));
}

TEST(TurnedDraw, MapsPointsToWhereTheirPixelsGo) {
  const Pipeline pipeline = PipelineOf({RandomCrop{4, 5}, RandomHorizontalFlip{}}, PixelOptions());
  Picture stored({7, 9}, PixelFormat::kGray);
  for (size_t i = 0; i < stored.bytes.size(); ++i) stored.bytes[i] = static_cast<uint8_t>(i);
  for (const Orientation orientation : kOrientations) {
    const Draw draw =
        Must(pipeline.Sample(7, 9, {1, 2, static_cast<uint64_t>(orientation)}, orientation));
    const Picture output({4, 5}, PixelFormat::kGray, Apply(pipeline, stored, draw));
    for (int i = 0; i < 20; ++i) {
      const int row = i / 5, column = i % 5;
      const Point centre = {column + 0.5, row + 0.5}, source = draw.ToSource(centre);
      EXPECT_EQ(*output.At(row, column),
                *stored.At(static_cast<int64_t>(source.y), static_cast<int64_t>(source.x)));
      EXPECT_EQ(draw.ToOutput(source).x, centre.x);
      EXPECT_EQ(draw.ToOutput(source).y, centre.y);
    }
  }
}

std::vector<double> EdgesOf(const Box& box) { return {box.left, box.top, box.right, box.bottom}; }

TEST(TurnedDraw, MapsADetectorsBoxesBackAndCutsThePaddingOff) {
  // Upright, the frame is 200 high and 100 wide. It fills columns 25 to 75 of the output.
  const Draw draw =
      Must(PipelineOf({Letterbox{100}}).Sample(100, 200, {}, Orientation::kRotateClockwise));
  EXPECT_EQ(EdgesOf(draw.BoxToSource({30, 10, 40, 50})), (std::vector<double>{20, 70, 100, 90}));
  EXPECT_EQ(EdgesOf(draw.BoxToOutput({20, 70, 100, 90})), (std::vector<double>{30, 10, 40, 50}));
  EXPECT_EQ(EdgesOf(draw.BoxToSource({-5, -5, 105, 105})), (std::vector<double>{0, 0, 200, 100}));
  EXPECT_TRUE(draw.BoxToSource({0, 0, 20, 100}).empty());
}

TEST(TurnedDraw, BadOrientationsAreRefusedWithNothingWritten) {
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  const Picture stored({2, 3}, PixelFormat::kGray);
  const ImageView view = stored;
  Bytes memory(6, kUnwritten);
  const Buffer output = {memory.data(), memory.size()};
  Draw draw = WholeDraw({2, 3}, {2, 3});
  for (const int value : {0, 9, -1}) {
    draw.orientation = static_cast<Orientation>(value);
    const std::string text = "orientation is " + std::to_string(value);
    EXPECT_TRUE(IsInvalid(pipeline.Run(Source(view, draw.orientation), output), {text, "1 to 8"}));
    EXPECT_TRUE(IsInvalid(pipeline.Run(view, draw, output), {text}));
    EXPECT_TRUE(IsInvalid(pipeline.Sample(2, 3, {}, draw.orientation).status(), {text}));
    EXPECT_TRUE(IsInvalid(pipeline.SourceRect(draw).status(), {text}));
  }
  draw.orientation = Orientation::kFlip;
  EXPECT_TRUE(IsInvalid(pipeline.Run(Source(view, Orientation::kRotate180), draw, output),
                        {"orientation 2", "orientation 3"}));
  draw.orientation = Orientation::kTranspose;
  EXPECT_TRUE(IsInvalid(pipeline.Run(view, draw, output), {"height 3", "turned"}));
  EXPECT_EQ(memory, Bytes(6, kUnwritten));

  NormalizeOptions options;
  options.background = {1, 2};
  EXPECT_TRUE(IsInvalid(Pipeline::Create({}, options).status(), {"background", "2 values"}));
}

}  // namespace
}  // namespace fusenorm::test
