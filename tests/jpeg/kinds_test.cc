// Which decoder takes each kind of file. Either way the pixels are libjpeg's, whole and cropped.

#include <fusenorm/jpeg.h>

#include <algorithm>

#include "jpeg/draft.h"
#include "jpeg/file.h"
#include "tests/image/harness.h"
#include "tests/jpeg/files.h"
#include "tests/jpeg/writer.h"
#include "tests/support/guarded_buffer.h"

namespace fusenorm::test {
namespace {

using internal::jpeg::DecodedBy;

constexpr DecodedBy kOwn = DecodedBy::kOwnDecoder, kLibjpeg = DecodedBy::kLibjpeg;
constexpr uint8_t kFrame = 0xC0, kHuffmanTable = 0xC4, kRestart = 0xD0, kScan = 0xDA,
                  kQuantization = 0xDB;
constexpr Size kSize = {45, 70};
constexpr Size kOwnSubsamplings[] = {{1, 1}, {1, 2}, {2, 2}};

FUSENORM_TARGET_SUITE(JpegKinds);

// The whole image is decoded `by` that decoder. A crop may miss damage, and so be ours anyway.
testing::AssertionResult Decodes(DecodedBy by, const Bytes& bytes, int shrink = 1) {
  static const GuardedBuffer memory(1 << 22);
  const ConstBuffer guarded = {std::copy_backward(bytes.begin(), bytes.end(), memory.end()),
                               bytes.size()};
  const Picture whole = DecodeWhole(guarded, shrink).value();
  const Pipeline pipeline = PipelineOf({Resize{1}}, PixelOptions());
  internal::jpeg::File file;
  Must(file.Open(guarded, INT64_MAX));
  const Size size = {file.size().height / shrink, file.size().width / shrink};
  Dice dice(bytes.size());
  for (int i = 0; i < (ShortRun() ? 2 : 8); ++i) {
    Draw draw = WholeDraw(file.size(), size);
    if (i > 0) draw.window = dice.AnyBox(size);
    DecodedBy actual = DecodedBy::kNone;
    const Bytes pixels = Written(pipeline.OutputBytes(draw), [&](Buffer to) {
      internal::jpeg::Slot slot = {&pipeline, &draw, to, true, {}};
      actual = file.Fill({&slot, 1}, nullptr);
      return slot.status;
    });
    if (actual != by && (i == 0 || by == kOwn))
      return testing::AssertionFailure() << "the other decoder took " << Text(draw);
    if (auto same = SameBytes(pixels, Apply(pipeline, whole, internal::jpeg::Shrunk(draw, shrink)));
        !same)
      return same << Text(draw);
  }
  return testing::AssertionSuccess();
}

Encoding WithRestarts(int interval) { return {Colours::kYCbCr, {2, 2}, Scans::kOne, interval}; }

// Takes every segment with this code out of the header, and gives them.
Bytes Extract(Bytes& file, uint8_t code) {
  Bytes segments;
  for (size_t at; (at = FindMarker(file, code)) < FindMarker(file, kScan);) {
    const auto begin = file.begin() + static_cast<ptrdiff_t>(at),
               end = begin + 2 + (begin[2] << 8 | begin[3]);
    segments.insert(segments.end(), begin, end);
    file.erase(begin, end);
  }
  return segments;
}

TEST_P(JpegKinds, TheCommonFileIsOursAtAnyQuality) {
  for (const int quality : {1, 30, 75, 95, 100}) {
    for (const int contrast : {0, 6, 256}) {
      for (const Size subsampling : kOwnSubsamplings) {
        Encoding encoding = {Colours::kYCbCr, subsampling, Scans::kOne, 0, quality};
        encoding.contrast = contrast;
        encoding.has_own_tables = quality % 2 == 1;
        EXPECT_TRUE(Decodes(kOwn, Encode(kSize, encoding))) << quality << ' ' << contrast;
      }
    }
  }
}

// A cursor that starts at a guess may never fall into step with a flat image's repeating bits.
TEST_P(JpegKinds, LargeFilesAreOursWhetherFlatOrNoisy) {
  for (const int contrast : {0, 4, 256}) {
    Encoding encoding;
    encoding.contrast = contrast;
    encoding.has_own_tables = true;
    const int64_t side = ShortRun() ? 200 : contrast == 0 ? 1500 : 600;
    EXPECT_TRUE(Decodes(kOwn, Encode({side, side}, encoding))) << contrast;
  }
}

TEST_P(JpegKinds, AnyHuffmanTablesAreOurs) {
  for (uint32_t seed = 1; seed < (ShortRun() ? 5 : 100); ++seed)
    EXPECT_TRUE(Decodes(kOwn, RandomJpeg(seed, kSize, kSamplings[seed % 4], seed % 3).File()))
        << seed;
}

TEST_P(JpegKinds, DraftsAreOurs) {
  Dice dice(1);
  for (uint32_t seed = 1; seed < (ShortRun() ? 5 : 40); ++seed) {
    const Size size = {dice.Between(16, 100), dice.Between(33, 300)};
    const Bytes file = RandomJpeg(seed, size, kSamplings[seed % 4], seed % 3).File();
    for (const int shrink : {2, 4, 8})
      EXPECT_TRUE(Decodes(kOwn, file, shrink)) << seed << ' ' << shrink;
  }
}

TEST_P(JpegKinds, NarrowFilesAreOursUnlessChromaIsNotInterpolated) {
  for (int64_t width = 1; width <= 17; ++width) {
    for (const Size subsampling : kOwnSubsamplings) {
      const DecodedBy by = subsampling.width == 2 && width <= 4 ? kLibjpeg : kOwn;
      EXPECT_TRUE(Decodes(by, Encode({18 - width, width}, {Colours::kYCbCr, subsampling})))
          << width;
    }
  }
}

TEST_P(JpegKinds, RestartMarkersAreOurs) {
  // There are 3 rows of 5 MCUs.
  for (const int interval : {1, 2, 3, 5, 7, 15, 16})
    EXPECT_TRUE(Decodes(kOwn, Encode(kSize, WithRestarts(interval)))) << interval;
  const Bytes file = Encode(kSize, WithRestarts(5));
  EXPECT_TRUE(Decodes(kOwn, Inserted(file, file.size() - 2, {0xFF, kRestart + 2})));
  EXPECT_TRUE(Decodes(kOwn, Inserted(file, FindMarker(file, kRestart), {0xFF, 0xFF})));
  EXPECT_TRUE(Decodes(kOwn, Inserted(file, file.size() - 2, {0xFF})));
}

TEST_P(JpegKinds, GreyIsOursWhateverSamplingItDeclares) {
  for (const Size subsampling : kSubsamplings)
    EXPECT_TRUE(Decodes(kOwn, Encode(kSize, {Colours::kGrey, subsampling, Scans::kOne, 4})));
}

TEST_P(JpegKinds, UnusualHeadersAreOurs) {
  Bytes file = Encode(kSize, {Colours::kYCbCr, {2, 2}, Scans::kOne, 0, 100});
  EXPECT_TRUE(Decodes(kOwn, Inserted(file, 2, {0xFF, kHuffmanTable, 0, 2})));
  EXPECT_TRUE(Decodes(kOwn, Inserted(file, file.size(), {0xFF, 0xD8, 0xFF, 1, 2})));
  Extract(file, kHuffmanTable);
  EXPECT_TRUE(Decodes(kOwn, file));
  const Bytes steps = Extract(file, kQuantization);
  file = Inserted(file, FindMarker(file, kScan), steps);
  EXPECT_TRUE(Decodes(kOwn, file));
  file[FindMarker(file, kScan) + 12] = 0;  // the last coefficient that the scan claims to hold
  EXPECT_TRUE(Decodes(kOwn, file));

  Encoding coarse = {Colours::kYCbCr, {2, 2}, Scans::kOne, 0, 10};
  coarse.allows_16_bit_steps = true;
  file = Encode(kSize, coarse);
  ASSERT_EQ(file[FindMarker(file, kQuantization) + 4], 0x10);
  EXPECT_TRUE(Decodes(kOwn, file));
}

TEST_P(JpegKinds, OtherEncodingsAreLibjpegs) {
  for (const Colours colours : {Colours::kRGB, Colours::kCMYK, Colours::kYCCK})
    EXPECT_TRUE(Decodes(kLibjpeg, Encode(kSize, {colours, {1, 1}})));
  for (const Size subsampling : {Size{2, 1}, {1, 4}, {4, 1}, {1, 3}})
    EXPECT_TRUE(Decodes(kLibjpeg, Encode(kSize, {Colours::kYCbCr, subsampling})));
  for (const Scans scans :
       {Scans::kOneForEachChannel, Scans::kChannelsBackwards, Scans::kProgressive})
    EXPECT_TRUE(Decodes(kLibjpeg, Encode(kSize, {Colours::kYCbCr, {2, 2}, scans})));
  EXPECT_TRUE(
      Decodes(kLibjpeg, Encode(kSize, {Colours::kYCbCr, {2, 2}, Scans::kOne, 0, 90, true})));

  // 4:2:2 in blocks of twice the height, and luma that is coarser than chroma.
  for (const auto& [luma, chroma] : {std::pair<Size, Size>{{2, 2}, {2, 1}}, {{1, 1}, {2, 2}}}) {
    Encoding encoding = {Colours::kYCbCr, luma};
    encoding.chroma_factors = chroma;
    EXPECT_TRUE(Decodes(kLibjpeg, Encode(kSize, encoding)));
  }
  // Without Adobe's segment, only the components' names say that they are RGB.
  Bytes named = Encode(kSize, {Colours::kRGB, {1, 1}});
  ASSERT_FALSE(Extract(named, 0xEE).empty());
  ASSERT_EQ(named[FindMarker(named, kFrame) + 10], 'R');
  EXPECT_TRUE(Decodes(kLibjpeg, named));
}

TEST_P(JpegKinds, IrregularDataIsLibjpegs) {
  const Bytes file = Encode(kSize, WithRestarts(5));
  const size_t restart = FindMarker(file, kRestart),
               stuffed = FindMarker(file, 0, FindMarker(file, kScan));
  const Bytes ones = {0xFF, 0, 0xFF, 0, 0xFF, 0};
  EXPECT_TRUE(Decodes(kLibjpeg, Inserted(file, restart, {1, 2, 3})));
  EXPECT_TRUE(Decodes(kLibjpeg, Inserted(file, restart - 40, ones)));
  EXPECT_TRUE(Decodes(kLibjpeg, Inserted(file, stuffed, {0xFF})));
  Bytes changed = file;
  changed[restart + 1] = kRestart + 1;
  EXPECT_TRUE(Decodes(kLibjpeg, changed));
  // Data that looks as a marker does once the stuffed zeros are gone.
  changed[restart + 1] = 0;
  EXPECT_TRUE(Decodes(
      kLibjpeg, Inserted(changed, restart + 2, {0xFF, 0, 0xFF, 0, 0xFF, 0, 0xFF, 0, 0xFF, 0, 0})));
  // Each interval, and the scan, ends a byte early.
  for (const size_t end : {restart, file.size() - 2}) {
    changed = file;
    changed.erase(changed.begin() + static_cast<ptrdiff_t>(end) - 1);
    EXPECT_TRUE(Decodes(kLibjpeg, changed)) << end;
  }
  // Coefficients that no samples have.
  changed = file;
  std::fill_n(&changed[FindMarker(file, kQuantization) + 5], 64, 255);
  EXPECT_TRUE(Decodes(kLibjpeg, changed));
}

TEST_P(JpegKinds, JunkAfterTheLastBlockDoesNoHarm) {
  const Bytes file = Encode(kSize);
  const Bytes expected = DecodeWhole(BufferOf(file)).value().bytes;
  const JpegPipeline pipeline(PipelineOf({}, PixelOptions()));
  for (const Bytes& junk : {Bytes{0}, {1, 2, 3}, {0xFF, 0, 0xFF, 0}}) {
    const Bytes odd = Inserted(file, file.size() - 2, junk);
    EXPECT_EQ(Written(expected.size(), [&](Buffer to) { return pipeline.Run(BufferOf(odd), to); }),
              expected);
  }
}

}  // namespace
}  // namespace fusenorm::test
