// A file's own orientation, and outputs with strides.

#include <fusenorm/jpeg.h>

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
