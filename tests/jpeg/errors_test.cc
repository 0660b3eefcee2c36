// Bad files: which are refused, in what words, and that nothing is written or printed.

#include <fusenorm/jpeg.h>

#include "tests/image/harness.h"
#include "tests/jpeg/files.h"

namespace fusenorm::test {
namespace {

constexpr uint8_t kBaselineFrame = 0xC0, kProgressiveFrame = 0xC2, kScan = 0xDA;
constexpr Size kSize = {40, 24};

// Only the top left corner is shown, so a fault further on must be looked for.
Status RunOnCorner(const Bytes& file, const JpegOptions& options = {}) {
  const JpegPipeline pipeline(PipelineOf({}, PixelOptions()), options);
  const Result<Size> size = pipeline.ImageSize(BufferOf(file));
  Draw draw = WholeDraw(size.ok() ? *size : kSize, {1, 1});
  draw.crop = {0, 0, 1, 1};
  Bytes output(3, kUnwritten);
  Status status = pipeline.Run(BufferOf(file), draw, {output.data(), output.size()});
  EXPECT_TRUE(status.ok() || output == Bytes(3, kUnwritten));
  return status;
}

Bytes WithSides(Bytes file, uint8_t frame, uint8_t high_byte) {
  const size_t at = FindMarker(file, frame);
  file[at + 5] = file[at + 7] = high_byte;
  file[at + 6] = file[at + 8] = 0;
  return file;
}

class BadJpeg : public testing::Test {
  void SetUp() override {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
  }
  void TearDown() override {
    const std::string printed = testing::internal::GetCapturedStdout();
    EXPECT_EQ(printed + testing::internal::GetCapturedStderr(), "");
  }
};

TEST_F(BadJpeg, CutOffAnywhereIsRefused) {
  for (const Scans scans : kScans) {
    const Bytes file = Encode(kSize, {Colours::kYCbCr, {2, 2}, scans, 2});
    // Without only its last marker a file may still have all its pixels.
    for (size_t length = 1; length < file.size() - 2; length += ShortRun() ? 37 : 1) {
      const Bytes cut(file.begin(), file.begin() + static_cast<ptrdiff_t>(length));
      ASSERT_TRUE(IsInvalid(RunOnCorner(cut), {"cut off"})) << length << " of " << file.size();
    }
  }
}

TEST_F(BadJpeg, EmptyOrOfAnotherFormatIsRefused) {
  EXPECT_TRUE(IsInvalid(RunOnCorner({}), {"empty"}));
  const Status png = RunOnCorner({0x89, 'P', 'N', 'G'});
  EXPECT_EQ(png.code(), StatusCode::kUnsupported);
  EXPECT_NE(std::string(png.message()).find("not a JPEG"), std::string::npos);
  Bytes hierarchical = Encode(kSize);
  hierarchical[FindMarker(hierarchical, kBaselineFrame) + 1] = 0xC5;
  EXPECT_EQ(RunOnCorner(hierarchical).code(), StatusCode::kUnsupported);
  EXPECT_TRUE(IsInvalid(JpegPipeline(PipelineOf({})).ImageSize({nullptr, 9}).status(), {"null"}));
}

TEST_F(BadJpeg, OfTwelveBitsIsRefusedByItsDepth) {
  Bytes file = Encode(kSize);
  const size_t frame = FindMarker(file, kBaselineFrame);
  file[frame + 1] = 0xC1;
  file[frame + 4] = 12;
  const Status status = RunOnCorner(file);
  EXPECT_EQ(status.code(), StatusCode::kUnsupported);
  EXPECT_STREQ(status.message(), "the JPEG has 12 bits a sample; expected 8");
}

TEST_F(BadJpeg, DamageBelowTheCropIsRefused) {
  const Bytes file = Encode(kSize);
  EXPECT_TRUE(
      IsInvalid(RunOnCorner(Inserted(file, file.size() - 20, {0xFF, 0x42})), {"damaged", "0x42"}));
  EXPECT_TRUE(IsInvalid(RunOnCorner(WithSides(file, kBaselineFrame, 0)), {"damaged"}));
}

TEST_F(BadJpeg, HarmlessFaultsAreReadPast) {
  const Bytes file = Encode(kSize);
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  const Bytes expected = DecodeWhole(BufferOf(file)).value().bytes;
  const Bytes comment = {0xFF, 0xFE, 0, 4, 0xFF, 0xD9};
  Bytes without_end = Inserted(file, file.size() - 2, comment);
  without_end.resize(without_end.size() - 2);
  for (const Bytes& odd :
       {Inserted(file, FindMarker(file, kScan), {1, 2, 3}),
        Inserted(file, file.size() - 2, {1, 2, 0xFF, 0xFF}),
        Inserted(file, file.size(), {0xFF, 0x42, 7}), Inserted(file, 2, comment), without_end}) {
    const auto run = [&](Buffer to) { return JpegPipeline(pipeline).Run(BufferOf(odd), to); };
    EXPECT_EQ(Written(expected.size(), run), expected);
    EXPECT_TRUE(IsOk(RunOnCorner(odd)));
  }
}

TEST_F(BadJpeg, PastThePixelLimitIsRefused) {
  const Bytes file = Encode(kSize);
  EXPECT_TRUE(IsInvalid(RunOnCorner(WithSides(file, kBaselineFrame, 0xFF)),
                        {"65280 by 65280", "max_pixels", "268435456"}));
  EXPECT_TRUE(IsOk(RunOnCorner(file, {false, 960})));
  EXPECT_TRUE(IsInvalid(RunOnCorner(file, {false, 959}), {"24 by 40", "959"}));
  EXPECT_TRUE(IsInvalid(RunOnCorner(file, {false, 0}), {"max_pixels is 0"}));
}

TEST_F(BadJpeg, WithTooManyScansIsRefused) {
  const Bytes file = Encode(kSize, {Colours::kYCbCr, {2, 2}, Scans::kUnfinished});
  const size_t last_scan = FindMarker(file, kScan, FindMarker(file, kScan) + 2);
  const Bytes scan(file.begin() + static_cast<ptrdiff_t>(last_scan), file.end() - 2);
  Bytes many = file;
  for (int count = 2; count < 256; ++count) many = Inserted(many, many.size() - 2, scan);
  EXPECT_TRUE(IsOk(RunOnCorner(many)));
  many = Inserted(many, many.size() - 2, scan);
  EXPECT_TRUE(
      IsInvalid(RunOnCorner(WithSides(many, kProgressiveFrame, 0x40)), {"257 scans", "256"}));
}

TEST_F(BadJpeg, BadArgumentsAreRefusedAsByAPipeline) {
  const Bytes file = Encode(kSize);
  std::vector<float> tensor(3 * 40 * 24);
  const Buffer output = {tensor.data(), tensor.size() * sizeof(float)};
  const JpegPipeline plain(PipelineOf({}));
  EXPECT_TRUE(IsInvalid(plain.Run(BufferOf(file), {output.data, output.bytes - 1}), {"output"}));
  EXPECT_TRUE(
      IsInvalid(JpegPipeline(PipelineOf({RandomHorizontalFlip{}})).Run(BufferOf(file), output),
                {"random", "key"}));
  EXPECT_TRUE(IsInvalid(
      JpegPipeline(PipelineOf({}, OptionsOf(Normalization::Mnist()))).Run(BufferOf(file), output),
      {"kGray"}));
  const Status status = plain.Run(BufferOf(file), WholeDraw({41, 24}, {1, 1}), output);
  EXPECT_EQ(std::string(status.message()).find("draw was made for"), 0u) << status.message();
  EXPECT_EQ(tensor, std::vector<float>(tensor.size()));
}

}  // namespace
}  // namespace fusenorm::test
