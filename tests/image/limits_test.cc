// The largest sizes that are accepted, and the smallest that are not.

#include <cstring>

#include "tests/image/harness.h"
#include "tests/support/guarded_buffer.h"

namespace fusenorm::test {
namespace {

constexpr int64_t kMostSide = 1 << 20;

TEST(ImageLimits, OutputBytesCoversTheLargestImageAndIsZeroBeyond) {
  const Normalizer normalizer = Must(Normalizer::Create());
  const Pipeline pipeline = PipelineOf({});
  for (const int64_t side : {int64_t{1}, int64_t{30000}, kMostSide}) {
    EXPECT_EQ(normalizer.OutputBytes(side, side), static_cast<size_t>(side * side * 12));
    EXPECT_EQ(pipeline.OutputBytes(side, side), static_cast<size_t>(side * side * 12));
  }
  for (const int64_t side :
       {int64_t{0}, int64_t{-1}, kMostSide + 1, int64_t{1} << 32, INT64_MAX, INT64_MIN}) {
    for (const Size size : {Size{side, 1}, Size{1, side}, Size{side, side}}) {
      EXPECT_EQ(normalizer.OutputBytes(size.height, size.width), 0u) << Text(size);
      EXPECT_EQ(pipeline.OutputBytes(size.height, size.width), 0u) << Text(size);
      EXPECT_TRUE(IsInvalid(pipeline.Sample(size.height, size.width, {}).status(),
                            {std::to_string(side), "1048576"}));
      EXPECT_FALSE(pipeline.OutputSize(size.height, size.width).ok());
    }
  }
}

FUSENORM_TARGET_SUITE(LargeImage);

TEST_P(LargeImage, TheLongestRowAndColumnAreExact) {
  if (ShortRun()) GTEST_SKIP() << "too long for the short form";
  Dice dice(1);
  const NormalizeOptions options = OptionsOf(Normalization::Mnist(), DType::kF16);
  for (const Size size : {Size{1, kMostSide}, Size{kMostSide, 1}}) {
    const Picture picture = dice.AnyPicture(size, PixelFormat::kGray);
    const Augment augment{true, dice.AnyBox(size), true};
    EXPECT_TRUE(
        SameBytes(Apply(options, picture, augment), Definition(options).Tensor(picture, augment)));
    const Picture flat(size, PixelFormat::kGray, Bytes(kMostSide, 201));
    EXPECT_EQ(Apply(PipelineOf({Resize{1, 1}}, PixelOptions()), flat), Bytes{201});
  }
}

// The resized image would hold 2^40 pixels, of which the window needs a few.
TEST_P(LargeImage, ASmallWindowOnTheLargestEnlargementIsCheap) {
  const Picture picture({2, 2}, PixelFormat::kGray, {0, 100, 100, 200});
  const Pipeline pipeline = PipelineOf({Resize{kMostSide}, CenterCrop{4}}, PixelOptions());
  EXPECT_EQ(Apply(pipeline, picture), Bytes(16, 100));
}

TEST_P(LargeImage, ADrawMayEnlargeTo2To40AndNoFurther) {
  constexpr int64_t kSide = int64_t{1} << 40;
  const Picture picture({2, 2}, PixelFormat::kGray, {10, 20, 30, 40});
  for (const Filter filter : {Filter::kBilinear, Filter::kNearest}) {
    Resize resize{1};
    resize.filter = filter;
    const Pipeline pipeline = PipelineOf({resize}, PixelOptions());
    Draw draw = Must(pipeline.Sample(2, 2, {}));
    draw.resized = {kSide, kSide};
    draw.window = {kSide - 1, kSide - 2, 2, 3};
    EXPECT_EQ(Apply(pipeline, picture, draw), (Bytes{40, 40, 0, 0, 0, 0}));
    ++draw.resized.width;
    uint8_t output[6];
    EXPECT_TRUE(IsInvalid(pipeline.Run(picture, draw, {output, sizeof(output)}),
                          {"resized", std::to_string(kSide)}));
  }
}

// Only the pages of the three rows are ever touched.
TEST_P(LargeImage, HugeStridesPass32Bits) {
  if (!HugeRun()) GTEST_SKIP() << "set FUSENORM_TEST_HUGE=1";
  constexpr int64_t kStride = (int64_t{1} << 31) + 5;
  const Picture picture = Dice(2).AnyPicture({3, 100}, PixelFormat::kRGB);
  const GuardedBuffer memory(2 * kStride + 300);
  const Pipeline pipeline = PipelineOf({Resize{2, 70}});
  for (const int64_t stride : {kStride, -kStride}) {
    uint8_t* top = memory.begin() + (stride < 0 ? 2 * kStride : 0);
    for (int64_t y = 0; y < 3; ++y) std::memcpy(top + y * stride, picture.At(y, 0), 300);
    const ImageView image{top, 3, 100, PixelFormat::kRGB, stride};
    EXPECT_TRUE(SameBytes(Apply(NormalizeOptions(), image), Definition({}).Tensor(picture)));
    EXPECT_TRUE(SameBytes(Apply(pipeline, image), Apply(pipeline, picture)));
  }
}

// 2.7 billion elements, from 2.7 GB of pixels to 5.4 GB of float16. The rows repeat, so a strip's
// tensor says what each row must hold.
TEST_P(LargeImage, HugeTensorIsRightToItsLastElement) {
  if (!HugeRun()) GTEST_SKIP() << "set FUSENORM_TEST_HUGE=1";
  constexpr int64_t kSide = 30000;
  constexpr int64_t kStripRows = 7;
  const Picture strip = Dice(3).AnyPicture({kStripRows, kSide}, PixelFormat::kRGB);
  const GuardedBuffer pixels(3 * kSide * kSide);
  for (int64_t y = 0; y < kSide; ++y) {
    std::memcpy(pixels.begin() + 3 * kSide * y, strip.At(y % kStripRows, 0), 3 * kSide);
  }
  const ImageView image{pixels.begin(), kSide, kSide};
  const size_t bytes = 6 * kSide * kSide;
  const GuardedBuffer memory(bytes);
  const Buffer output{memory.end() - bytes, bytes};
  const Augment augment{true, {kSide - 100, 5, 98, 1000}};
  ThreadPool pool(2);

  for (const Layout layout : {Layout::kNCHW, Layout::kNHWC}) {
    const NormalizeOptions options = OptionsOf(Normalization::ImageNet(), DType::kF16, layout);
    if (layout == Layout::kNCHW) {
      Must(Must(Normalizer::Create(options)).Run(image, augment, output));
    } else {
      const Pipeline pipeline = PipelineOf({RandomErasing{}}, options);
      Draw draw = Must(pipeline.Sample(kSide, kSide, {}));
      draw.augment = augment;
      Must(pipeline.Run(image, draw, output, &pool));
    }
    const Bytes plain = Definition(options).Tensor(strip, {true, {}});
    const Bytes erased = Definition(options).Tensor(strip, {true, {0, 5, kStripRows, 1000}});
    const int64_t planes = layout == Layout::kNCHW ? 3 : 1;
    const int64_t row_bytes = 6 * kSide / planes;
    for (int64_t row = 0; row < planes * kSide; ++row) {
      const int64_t y = row % kSide;
      const Bytes& expected = y >= kSide - 100 && y < kSide - 2 ? erased : plain;
      ASSERT_EQ(std::memcmp(memory.end() - bytes + row * row_bytes,
                            &expected[(row / kSide * kStripRows + y % kStripRows) * row_bytes],
                            row_bytes),
                0)
          << Text(options) << "row " << row;
    }
  }

  // A resize whose rows lie past 2^31 bytes, against the same pixels on their own.
  const Pipeline pipeline = PipelineOf({Resize{50, 60}});
  Draw draw = Must(pipeline.Sample(kSide, kSide, {}));
  draw.crop = {kSide - 300, kSide - 400, 300, 400};
  const ImageView corner{pixels.begin() + 3 * (draw.crop.top * kSide + draw.crop.left), 300, 400,
                         PixelFormat::kRGB, 3 * kSide};
  EXPECT_TRUE(SameBytes(Apply(pipeline, image, draw), Apply(pipeline, Picture(corner))));
}

}  // namespace
}  // namespace fusenorm::test
