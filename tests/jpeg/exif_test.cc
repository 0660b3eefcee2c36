// A file's own orientation, and outputs with strides.

#include <fusenorm/jpeg.h>

#include "jpeg/file.h"
#include "tests/image/harness.h"
#include "tests/jpeg/files.h"

namespace fusenorm::test {
namespace {

constexpr JpegOptions kReadsExif = {false, 1 << 20, true};

Bytes RunOn(const Bytes& file, const Pipeline& pipeline, const JpegOptions& options) {
  const JpegPipeline jpeg(pipeline, options);
  const Size size = Must(jpeg.ImageSize(BufferOf(file)));
  const Draw draw = Must(pipeline.Sample(size.height, size.width, {1, 2, 3}));
  Bytes by_key = Written(pipeline.OutputBytes(draw), [&](Buffer to) {
    return jpeg.Run(BufferOf(file), {1, 2, 3}, to);
  });
  EXPECT_EQ(by_key,
            Written(by_key.size(), [&](Buffer to) { return jpeg.Run(BufferOf(file), draw, to); }));
  return by_key;
}

TEST(JpegExif, TurnsTheImageOnlyWhenAskedTo) {
  const Bytes plain = Encode({45, 70});
  const Picture stored = DecodeWhole(BufferOf(plain)).value();
  for (const Pipeline& pipeline : {PipelineOf({}), PipelineOf({RandomResizedCrop{20}})}) {
    for (const Orientation orientation : kOrientations) {
      for (const bool is_little_endian : {false, true}) {
        const Bytes file = WithExif(plain, static_cast<int>(orientation), is_little_endian);
        EXPECT_EQ(RunOn(file, pipeline, kReadsExif),
                  Apply(pipeline, Turned(stored, orientation), {1, 2, 3}));
        EXPECT_EQ(RunOn(file, pipeline, {}), Apply(pipeline, stored, {1, 2, 3}));
      }
    }
  }
}

TEST(JpegExif, WithDraftTheShrunkImageIsTurned) {
  const Bytes plain = Encode({48, 80});
  const Pipeline pipeline = PipelineOf({Resize{11}});
  EXPECT_EQ(RunOn(WithExif(plain, 6, true), pipeline, {true, 1 << 20, true}),
            Apply(PipelineOf({Resize{18, 11}}),
                  Turned(DecodeWhole(BufferOf(plain), 4).value(), Orientation::kRotateClockwise)));
}

TEST(JpegExif, SampleMapsBoxesToTheImageAsItIsStored) {
  const Bytes file = WithExif(Encode({48, 80}), 6, true);
  const Pipeline pipeline = PipelineOf({Letterbox{20, 20}});
  const auto edges = [](const Box& box) {
    return std::vector{box.left, box.top, box.right, box.bottom};
  };
  const Box top_left = {0, 0, 10, 10};
  for (const bool draft : {false, true}) {
    const JpegPipeline as_stored(pipeline, {draft}), upright(pipeline, {draft, 1 << 20, true});
    EXPECT_EQ(edges(Must(as_stored.Sample(BufferOf(file), {})).BoxToSource(top_left)),
              edges({0, 0, 40, 24}));
    EXPECT_EQ(edges(Must(upright.Sample(BufferOf(file), {})).BoxToSource(top_left)),
              edges({0, 24, 40, 48}));
  }
  EXPECT_EQ(JpegPipeline(pipeline).Sample({file.data(), 30}, {}).status().code(),
            StatusCode::kInvalidArgument);
}

TEST(JpegExif, DamagedDataLeavesTheImageAsItIs) {
  const Bytes plain = Encode({8, 16}), sound = WithExif(plain, 6, false);
  const auto height = [](const Bytes& file) {
    return Must(JpegPipeline(PipelineOf({}), kReadsExif).ImageSize(BufferOf(file))).height;
  };
  EXPECT_EQ(height(sound), 16);
  EXPECT_EQ(height(WithExif(plain, 0, false)), 8);
  EXPECT_EQ(height(WithExif(plain, 9, true)), 8);
  // The signature, the byte order, where the list is, its length, and the tag.
  for (const size_t at : {6, 12, 16, 21, 35}) {
    Bytes file = sound;
    file[at] ^= at == 21 ? 3 : 0xF0;
    EXPECT_EQ(height(file), 8) << at;
  }
}

using namespace std::string_literals;

std::string App1(const std::string& contents) {
  const size_t length = contents.size() + 2;
  return "\xFF\xE1"s + static_cast<char>(length >> 8) + static_cast<char>(length) + contents;
}

// A big-endian entry of the list, with the orientation's tag unless another is given.
std::string Entry(char type, const std::string& value, char count = 1, char tag = 0x12) {
  return "\1"s + tag + '\0' + type + "\0\0\0"s + count + value;
}

// The values that do not fit their entries are at 8.
std::string Tiff(const std::vector<std::string>& entries,
                 const std::string& values = std::string(8, 0)) {
  std::string tiff = "MM\0*\0\0\0\x10"s + values + '\0' + static_cast<char>(entries.size());
  for (const std::string& entry : entries) tiff += entry;
  return tiff;
}

// Each result is Pillow's.
TEST(JpegExif, IsFoundHoweverItIsStored) {
  const std::string name = "Exif\0\0"s, six = Entry(3, "\0\6\0\0"s), tiff = Tiff({six}),
                    at_8 = "\0\0\0\x08"s;
  const auto exif = [&](const std::string& contents) { return App1(name + contents); };
  const auto xmp = [](const std::string& text) {
    return App1("http://ns.adobe.com/xap/1.0/\0"s + text);
  };
  const std::string xmp_8 = xmp("<a tiff:Orientation=\"8\"/>");
  const std::pair<std::string, int> cases[] = {
      {exif(tiff), 6},
      {exif(name + tiff), 6},
      {exif(tiff.substr(0, 5)) + App1("other") + exif(tiff.substr(5, 15)) + exif(tiff.substr(20)),
       6},
      {"\0\0\0"s + "\xFF\xFF" + exif(tiff), 6},
      {"\xFF\xE1\0\0"s + exif(tiff), 6},
      {exif(Tiff({Entry(4, "\0\0\0\5"s)})), 5},
      {exif(Tiff({Entry(6, "\7\0\0\0"s)})), 7},
      {exif(Tiff({Entry(8, "\0\3\0\5"s, 2)})), 3},
      {exif(Tiff({Entry(3, at_8, 3)}, "\0\4\0\5\0\6\0\0"s)), 4},
      {exif(Tiff({Entry(5, at_8)}, "\0\0\0\x0C\0\0\0\2"s)), 6},
      {exif(Tiff({Entry(10, at_8)}, "\xFF\xFF\xFF\xFA\xFF\xFF\xFF\xFD"s)), 2},
      {exif(Tiff({Entry(11, "\x40\xC0\0\0"s)})), 6},
      {exif(Tiff({Entry(12, at_8)}, "\x40\x20\0\0\0\0\0\0"s)), 8},
      {exif(Tiff({Entry(99, at_8), six})), 6},
      {exif(Tiff({Entry(3, "\0\0\0\x20"s, 9, 0), six})), 1},
      {xmp_8, 8},
      {xmp("tiff:Orientation=\"x\" <tiff:Orientation>3</tiff:Orientation>"), 3},
      {xmp_8 + xmp("<a/>"), 1},
      {xmp_8 + exif(tiff), 6},
      {xmp_8 + exif(Tiff({})), 8},
      {xmp_8 + exif(""), 8},
      {xmp_8 + exif(Tiff({Entry(3, "\0\6\0\0"s, 0)})), 8},
      {xmp_8 + exif(Tiff({Entry(1, "\6\0\0\0"s)})), 1},
      {xmp_8 + exif("no TIFF header"), 1},
  };
  const Bytes plain = Encode({8, 16});
  for (const auto& [segments, expected] : cases) {
    const Bytes bytes =
        Inserted(plain, FindMarker(plain, 0xDB), Bytes(segments.begin(), segments.end()));
    internal::jpeg::File file;
    Must(file.Open(BufferOf(bytes), 1000));
    EXPECT_EQ(static_cast<int>(file.orientation()), expected) << testing::PrintToString(segments);
  }
}

TEST(JpegFile, FillsASliceOfACanvas) {
  const Bytes file = Encode({2, 3});
  const Picture stored = DecodeWhole(BufferOf(file)).value();
  Bytes canvas(21, kUnwritten), expected = canvas;
  std::copy_n(stored.At(0, 0), 9, expected.begin());
  std::copy_n(stored.At(1, 0), 9, expected.begin() + 12);
  OutputView view = {canvas.data(), canvas.size()};
  view.row_stride = 12;
  Must(JpegPipeline(PipelineOf({}, PixelOptions())).Run(BufferOf(file), view));
  EXPECT_EQ(canvas, expected);
}

}  // namespace
}  // namespace fusenorm::test
