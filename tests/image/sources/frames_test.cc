// A YUV frame gives the bits of its RGB image.

#include "tests/image/sources/guarded_sources.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(Frames);

Bytes RgbOf(const Source& frame, Size size) {
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  return Written(3 * size.height * size.width,
                 [&](Buffer output) { return pipeline.Run(frame, output); });
}

TEST_P(Frames, OfEveryWidthAndPhase) {
  Dice dice(1);
  GuardedSources sources(dice, 5 * 140);
  GuardedCall guarded(1 << 16);
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  for (int64_t width = 1; width <= 140; ++width) {
    for (int trial = 0; trial < (ShortRun() ? 1 : 12); ++trial) {
      const Size size = {dice.Between(1, 5), width};
      const SourceExample example = sources.Frame(size);
      const Draw draw = dice.Coin() ? WholeDraw(size, size) : dice.AnyDraw(size, size, false);
      ASSERT_TRUE(
          guarded.Gives(Apply(pipeline, example.picture, draw), dice.OneOf(kEdges), 0,
                        [&](Buffer output) { return pipeline.Run(example.source, draw, output); }))
          << example.text << Text(draw);
    }
  }
}

// Without antialiasing, only the columns under the filter are converted. The scale decides how many
// of them one load reaches.
TEST_P(Frames, WithMostColumnsSkipped) {
  constexpr int64_t kMostScale = 40;
  constexpr Size kMostResized = {3, 150};
  Dice dice(2);
  GuardedSources sources(dice, 7 * (kMostScale + 1) * kMostResized.width);
  GuardedCall guarded(1 << 16);
  for (int trial = 0; trial < (ShortRun() ? 20 : 600); ++trial) {
    const Size resized = dice.AnySize(kMostResized);
    const int64_t scale = dice.Between(2, trial % 2 == 0 ? 9 : kMostScale);
    const Size size = {dice.Between(1, 7), scale * resized.width + dice.Between(0, resized.width)};
    const SourceExample example = sources.Frame(size);
    const Style style = {dice.OneOf(kFilters), false, dice.OneOf(kPillows)};
    const Pipeline pipeline = PipelineFor(style, PixelOptions());
    Draw draw = WholeDraw(size, resized);
    if (dice.Between(0, 2) == 0) draw.crop = dice.AnyBox(size);
    if (dice.Between(0, 2) == 0) draw.window = dice.AnyBox(resized);
    draw.orientation = kOrientations[dice.Between(0, 3)];  // those that keep rows as rows
    Draw upright = draw;
    upright.orientation = Orientation::kNone;
    ASSERT_TRUE(guarded.Gives(
        Apply(pipeline, Turned(example.picture, draw.orientation), upright), dice.OneOf(kEdges), 0,
        [&](Buffer output) { return pipeline.Run(example.source, draw, output); }))
        << example.text << Text(draw) << Text(style);
  }
}

// Every U with every V, each under a share of the lumas that moves on with `first`.
Bytes AllChroma(int first) {
  constexpr size_t kSide = 512;
  Bytes frame(kSide * kSide * 3 / 2);
  for (size_t i = 0; i < kSide * kSide; ++i)
    frame[i] = static_cast<uint8_t>(first + i % 2 + i / kSide % 2 * 2 + i / 2 % 64 * 4);
  for (size_t i = 0; i < 65536; ++i) {
    frame[kSide * kSide + 2 * i] = static_cast<uint8_t>(i);
    frame[kSide * kSide + 2 * i + 1] = static_cast<uint8_t>(i >> 8);
  }
  return frame;
}

TEST_P(Frames, AllColoursFollowTheirFormula) {
  const int step = ShortRun() ? 256 : GetParam() == "scalar" ? 64 : 32;
  for (int first = 0; first < 256; first += step) {
    const Bytes memory = AllChroma(first);
    YuvView view =
        YuvView::Nv12({memory.data(), memory.size()}, ShortRun() ? 16 : 512, 512, 512, 512);
    for (const YuvMatrix matrix : {YuvMatrix::kBt601, YuvMatrix::kBt709}) {
      for (const bool full_range : {false, true}) {
        view.matrix = matrix;
        view.full_range = full_range;
        ASSERT_TRUE(SameBytes(RgbOf(view, {view.height, 512}), Picture(view).bytes)) << first;
      }
    }
  }
}

TEST_P(Frames, HaveTheKnownColours) {
  const auto pixel = [](Bytes yuv, YuvMatrix matrix, bool full_range) {
    YuvView view = YuvView::I420({yuv.data(), 3}, 1, 1);
    view.matrix = matrix;
    view.full_range = full_range;
    return RgbOf(view, {1, 1});
  };
  EXPECT_EQ(pixel({16, 128, 128}, YuvMatrix::kBt601, false), (Bytes{0, 0, 0}));
  EXPECT_EQ(pixel({235, 128, 128}, YuvMatrix::kBt709, false), (Bytes{255, 255, 255}));
  EXPECT_EQ(pixel({81, 90, 240}, YuvMatrix::kBt601, false), (Bytes{254, 0, 0}));
  EXPECT_EQ(pixel({173, 42, 26}, YuvMatrix::kBt709, false), (Bytes{0, 255, 1}));
  EXPECT_EQ(pixel({29, 255, 107}, YuvMatrix::kBt601, true), (Bytes{0, 0, 254}));
  EXPECT_EQ(pixel({100, 128, 128}, YuvMatrix::kBt709, true), (Bytes{100, 100, 100}));
}

TEST(FrameViews, FindThePlanesOfOneBuffer) {
  // 3 by 3 pixels, with rows of 4 bytes. Each 9 is padding.
  const Bytes y = {50, 60, 70, 9, 80, 90, 100, 9, 110, 120, 130, 9};
  const Bytes u = {10, 70, 130, 190}, v = {240, 180, 120, 60};
  const Bytes expected =
      Picture(YuvView{{{y.data(), 12}, 4}, {{u.data(), 4}}, {{v.data(), 4}}, 3, 3}).bytes;
  Bytes nv12 = y, nv21 = y, i420 = y;
  for (size_t i = 0; i < 4; ++i) {
    Append(nv12, {u[i], v[i]});
    Append(nv21, {v[i], u[i]});
  }
  Append(i420, u);
  Append(i420, v);
  EXPECT_EQ(RgbOf(YuvView::Nv12({nv12.data(), 20}, 3, 3, 4), {3, 3}), expected);
  EXPECT_EQ(RgbOf(YuvView::Nv21({nv21.data(), 20}, 3, 3, 4), {3, 3}), expected);
  EXPECT_EQ(RgbOf(YuvView::I420({i420.data(), 20}, 3, 3, 4), {3, 3}), expected);
}

TEST(FrameViews, ADecodersSurfaceNeedsItsStoredSize) {
  const Bytes surface = Dice(1).AnyPicture({48, 64}, PixelFormat::kGray).bytes;  // 32 rows of Y
  const ConstBuffer all = {surface.data(), surface.size()};
  Bytes output(30 * 64 * 3, kUnwritten);
  const auto run = [&](const YuvView& view) {
    return PipelineOf({}, PixelOptions()).Run(view, {output.data(), output.size()});
  };
  for (const auto make : {YuvView::Nv12, YuvView::Nv21, YuvView::I420}) {
    for (const YuvView& view :
         {make(all, 30, 64, 0, 0), make(all, 30, 64, 64, 0), make(all, 32, 60, 0, 0),
          make(all, 30, 60, 0, 32), make(all, 30, 64, 64, 28), make(all, 30, 64, 64, -32)}) {
      EXPECT_TRUE(IsInvalid(run(view), {"3072 bytes", "row_stride", "stored_height"}));
    }
    EXPECT_TRUE(IsInvalid(run(make(all, 30, 64, 64, INT64_MAX)), {"plane u"}));
    const Draw corner = [] {
      Draw draw = WholeDraw({32, 64}, {30, 60});
      draw.crop = draw.window;
      return draw;
    }();
    EXPECT_EQ(RgbOf(make(all, 30, 60, 64, 32), {30, 60}),
              Drawn(Picture(make(all, 32, 64, 0, 0)), corner, {}).bytes);
    // Too few spare bytes for other rows or another stride, or any number once both are stated.
    const Bytes packed = RgbOf(make({surface.data(), 30 * 96}, 30, 64, 0, 0), {30, 64});
    EXPECT_EQ(RgbOf(make({surface.data(), 30 * 96 + 64}, 30, 64, 0, 0), {30, 64}), packed);
    EXPECT_EQ(RgbOf(make(all, 30, 64, 64, 30), {30, 64}), packed);
  }
  EXPECT_EQ(output, Bytes(output.size(), kUnwritten));
}

TEST(FrameViews, BadOnesAreRefusedWithNothingWritten) {
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  Bytes memory(200, kUnwritten);
  const Buffer output = {memory.data() + 100, 72};
  const auto run = [&](const YuvView& view) { return pipeline.Run(view, output); };
  EXPECT_TRUE(IsInvalid(run(YuvView::Nv12({memory.data(), 23}, 4, 6)), {"plane y", "23", "24"}));
  EXPECT_TRUE(IsInvalid(run(YuvView::Nv12({memory.data(), 35}, 4, 6)), {"plane v", "10", "11"}));
  EXPECT_TRUE(IsInvalid(run(YuvView::Nv21({memory.data(), 35}, 4, 6)), {"plane u"}));
  EXPECT_TRUE(IsInvalid(run(YuvView::I420({memory.data(), 35}, 4, 6)), {"plane v", "5", "6"}));
  EXPECT_TRUE(IsInvalid(run(YuvView::I420({nullptr, 36}, 4, 6)), {"plane y", "null"}));
  EXPECT_TRUE(IsInvalid(run(YuvView::Nv12({memory.data(), 99}, INT64_MAX, INT64_MIN)), {"height"}));
  EXPECT_TRUE(IsInvalid(run(YuvView::Nv12({memory.data(), 99}, 4, 6, INT64_MAX)), {"row_stride"}));
  EXPECT_TRUE(IsInvalid(run(YuvView::I420({memory.data() + 65, 36}, 4, 6)), {"overlaps"}));
  YuvView view = YuvView::I420({memory.data(), 36}, 4, 6);
  EXPECT_TRUE(IsInvalid(PipelineOf({}, OptionsOf(Normalization::Mnist())).Run(view, output),
                        {"kRGB", "kGray"}));
  view.matrix = static_cast<YuvMatrix>(2);
  EXPECT_TRUE(IsInvalid(run(view), {"matrix", "kBt709"}));
  EXPECT_EQ(memory, Bytes(200, kUnwritten));
}

}  // namespace
}  // namespace fusenorm::test
