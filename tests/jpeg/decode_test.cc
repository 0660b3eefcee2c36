// A file gives the result of its whole decoded image, although only a part is decoded.

#include <fusenorm/jpeg.h>

#include <cmath>

#include "jpeg/draft.h"
#include "tests/image/harness.h"
#include "tests/jpeg/files.h"

namespace fusenorm::test {
namespace {

Bytes FromFile(const Pipeline& pipeline, const Bytes& file, const Draw& draw,
               const JpegOptions& options = {}) {
  return Written(pipeline.OutputBytes(draw), [&](Buffer output) {
    return JpegPipeline(pipeline, options).Run(BufferOf(file), draw, output);
  });
}

Picture Whole(const Bytes& file, int shrink = 1) {
  return DecodeWhole(BufferOf(file), shrink).value();
}

Draw CropDraw(Size source, const Rect& box, Size resized) {
  Draw draw = WholeDraw(source, resized);
  draw.crop = box;
  return draw;
}

std::vector<Encoding> Encodings() {
  std::vector<Encoding> all;
  for (const Colours colours : kColours) {
    for (const Size subsampling : kSubsamplings) {
      for (const Scans scans : kScans) all.push_back({colours, subsampling, scans});
    }
  }
  return all;
}

std::string Text(const Encoding& encoding) {
  return testing::PrintToString(std::vector<int64_t>{
      static_cast<int>(encoding.colours), encoding.subsampling.height, encoding.subsampling.width,
      static_cast<int>(encoding.scans), encoding.restart_interval, encoding.is_arithmetic});
}

TEST(JpegFile, GivesEveryRectangleOfEveryEncoding) {
  Dice dice(1);
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  for (Encoding encoding : Encodings()) {
    encoding.restart_interval = dice.Coin() ? 0 : static_cast<int>(dice.Between(1, 5));
    encoding.is_arithmetic = dice.Between(0, 7) == 0;
    const Size size = {dice.Between(1, 70), dice.Between(1, 100)};
    const Bytes file = Encode(size, encoding);
    const Picture whole = Whole(file);
    for (int i = 0; i < (ShortRun() ? 2 : 40); ++i) {
      const Rect box = dice.AnyBox(size);
      const Draw draw = CropDraw(size, box, {box.height, box.width});
      ASSERT_TRUE(SameBytes(FromFile(pipeline, file, draw), Apply(pipeline, whole, draw)))
          << Text(encoding) << test::Text(draw);
    }
  }
}

TEST(JpegFile, GivesEachSingleColumnAndRowOfSubsampledChroma) {
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  for (const int64_t side : {1, 2, 3, 4, 5, 17, 33, 34, 35, 36}) {
    const Size size = {side, side};
    const Bytes file = Encode(size);
    const Picture whole = Whole(file);
    for (int64_t at = 0; at < side; ++at) {
      for (const Rect& box : {Rect{0, at, side, 1}, Rect{at, 0, 1, side}}) {
        const Draw draw = CropDraw(size, box, {box.height, box.width});
        ASSERT_TRUE(SameBytes(FromFile(pipeline, file, draw), Apply(pipeline, whole, draw)))
            << test::Text(draw);
      }
    }
  }
}

TEST(JpegFile, GivesAnyDraw) {
  Dice dice(2);
  const Size size = {61, 83};
  const Bytes file = Encode(size);
  const Picture whole = Whole(file);
  for (int i = 0; i < (ShortRun() ? 20 : 500); ++i) {
    const Pipeline pipeline = PipelineFor(dice.AnyStyle(3), {});
    const Draw draw = dice.AnyDraw(size, {30, 30}, dice.Coin());
    ASSERT_TRUE(SameBytes(FromFile(pipeline, file, draw), Apply(pipeline, whole, draw)))
        << test::Text(draw);
  }
}

TEST(JpegFile, TakesAKeyOrNone) {
  const Bytes file = Encode({40, 50});
  const Pipeline train = PipelineOf({RandomResizedCrop{9}, ColorJitter{0.4, 0.4, 0.4, 0.1}});
  const Pipeline val = PipelineOf({CenterCrop{9}});
  const size_t bytes = val.OutputBytes(40, 50);
  const SampleKey key = {1, 2, 3};
  EXPECT_EQ(
      Written(bytes, [&](Buffer to) { return JpegPipeline(train).Run(BufferOf(file), key, to); }),
      Apply(train, Whole(file), key));
  EXPECT_EQ(Written(bytes, [&](Buffer to) { return JpegPipeline(val).Run(BufferOf(file), to); }),
            Apply(val, Whole(file)));
  EXPECT_EQ(test::Text(Must(JpegPipeline(val).ImageSize(BufferOf(file)))),
            test::Text(Size{40, 50}));
}

TEST(JpegFile, OfGreyServesAGreyPipeline) {
  const Bytes file = Encode({9, 9}, {Colours::kGrey});
  const Picture whole = Whole(file);
  Picture grey({9, 9}, PixelFormat::kGray);
  for (size_t i = 0; i < grey.bytes.size(); ++i) grey.bytes[i] = whole.bytes[3 * i];
  const Pipeline pipeline = PipelineOf({}, OptionsOf(Normalization::Mnist()));
  EXPECT_EQ(FromFile(pipeline, file, WholeDraw({9, 9}, {9, 9})), Apply(pipeline, grey));
}

TEST(JpegDraft, ShrinksAsFarAsTheResizeAllows) {
  const Pipeline pipeline = PipelineOf({Resize{1}}, PixelOptions());
  const Size size = {163, 201};
  const std::pair<Size, int> shrinks[] = {{{82, 20}, 1}, {{81, 20}, 2}, {{20, 51}, 2},
                                          {{30, 30}, 4}, {{15, 13}, 8}, {{2, 2}, 8}};
  for (const Size subsampling : kSubsamplings) {
    const Bytes file = Encode(size, {Colours::kYCbCr, subsampling});
    for (const auto& [resized, shrink] : shrinks) {
      const Picture small = Whole(file, shrink);
      EXPECT_TRUE(
          SameBytes(FromFile(pipeline, file, WholeDraw(size, resized), {true}),
                    Apply(pipeline, small, WholeDraw({small.height, small.width}, resized))))
          << test::Text(resized);
    }
  }
}

TEST(JpegDraft, MovesACropToTheNearestShrunkPixels) {
  const Pipeline pipeline = PipelineOf({Resize{1}}, PixelOptions());
  const Bytes file = Encode({163, 201});
  // Rows 41 to 123 and columns 70 to 151 are, in quarters, 10.25 to 30.75 and 17.5 to 37.75.
  EXPECT_TRUE(
      SameBytes(FromFile(pipeline, file, CropDraw({163, 201}, {41, 70, 82, 81}, {15, 15}), {true}),
                Apply(pipeline, Whole(file, 4), CropDraw({41, 51}, {10, 18, 21, 20}, {15, 15}))));
}

// libjpeg enlarges some of these channels in two steps, and gets a cropped strip of them wrong.
TEST(JpegDraft, GivesEveryRectangleOfEverySampling) {
  Dice dice(3);
  const Pipeline pipeline = PipelineOf({Resize{1}}, PixelOptions());
  const Size size = {96, 320};
  for (int i = 0; i < 16 * 4; ++i) {
    Encoding encoding = {Colours::kYCbCr, {1 + i % 4, 1 + i / 4 % 4}};
    const Size luma = encoding.subsampling, chroma = {1 + i / 16 % 2, 1 + i / 32};
    encoding.chroma_factors = chroma;
    if (std::max(luma.height, chroma.height) % std::min(luma.height, chroma.height) != 0 ||
        std::max(luma.width, chroma.width) % std::min(luma.width, chroma.width) != 0)
      continue;
    // An MCU has at most ten blocks.
    if (luma.height * luma.width + 2 * chroma.height * chroma.width > 10)
      encoding.scans = Scans::kOneForEachChannel;
    const Bytes file = Encode(size, encoding);
    for (const int shrink : {2, 4, 8}) {
      const Picture small = Whole(file, shrink);
      const Size shrunk = {small.height, small.width};
      for (int crop = 0; crop < (ShortRun() ? 1 : 6); ++crop) {
        Draw draw = WholeDraw(size, shrunk), expected = WholeDraw(shrunk, shrunk);
        draw.window = expected.window = dice.AnyBox(shrunk);
        ASSERT_TRUE(
            SameBytes(FromFile(pipeline, file, draw, {true}), Apply(pipeline, small, expected)))
            << Text(encoding) << test::Text(chroma) << test::Text(draw);
      }
    }
  }
}

TEST(JpegDraft, MovesNothingByOverHalfAnOutputPixel) {
  Dice dice(4);
  for (int i = 0; i < (ShortRun() ? 500 : 50000); ++i) {
    const Size size = dice.AnySize({900, 900});
    const Rect box = dice.AnyBox(size);
    const int64_t scale = dice.Between(2, 9);
    Draw draw = CropDraw(
        size, box,
        {std::max<int64_t>(box.height / scale, 1), std::max<int64_t>(box.width / scale, 1)});
    draw.orientation = dice.OneOf(kOrientations);
    const int shrink = internal::jpeg::DraftShrink(draw);
    const Draw shrunk = internal::jpeg::Shrunk(draw, shrink);
    const auto [height, width] = draw.resized;
    for (const Point corner :
         {Point{0, 0}, Point{static_cast<double>(width), static_cast<double>(height)}}) {
      const Point stored = draw.ToSource(corner);
      const Point moved = shrunk.ToOutput({stored.x / shrink, stored.y / shrink});
      ASSERT_LE(std::max(std::abs(moved.x - corner.x), std::abs(moved.y - corner.y)), 0.5 + 1e-9)
          << test::Text(draw);
    }
  }
}

}  // namespace
}  // namespace fusenorm::test
