// An opened file: several slots from one decoding, and what can be told before any.

#include "jpeg/file.h"

#include <fusenorm/jpeg.h>

#include "tests/image/harness.h"
#include "tests/jpeg/files.h"

namespace fusenorm::test {
namespace {

using internal::jpeg::File;
using internal::jpeg::Slot;

constexpr Size kSize = {90, 120};

File Opened(const Bytes& bytes) {
  File file;
  Must(file.Open(BufferOf(bytes), INT64_MAX));
  return file;
}

TEST(OpenedJpeg, GivesEachSlotWhatItWouldGetAlone) {
  Dice dice(1);
  const Pipeline pipelines[] = {PipelineOf({Resize{1}}, PixelOptions()),
                                PipelineOf({}, OptionsOf(Normalization::Mnist()))};
  for (const Colours colours : kColours) {
    const Bytes bytes = Encode(kSize, {colours});
    const File file = Opened(bytes);
    for (int round = 0; round < (ShortRun() ? 2 : 20); ++round) {
      std::vector<Draw> draws(6);
      std::vector<Bytes> outputs(draws.size(), Bytes(3 * 30 * 30 * 4, kUnwritten));
      std::vector<Slot> slots;
      for (size_t i = 0; i < draws.size(); ++i) {
        draws[i] = dice.AnyDraw(kSize, {30, 30}, dice.Coin());
        const size_t bytes_given = i == 2 ? 0 : outputs[i].size();
        slots.push_back(
            {&pipelines[i / 5], &draws[i], {outputs[i].data(), bytes_given}, dice.Coin(), {}});
      }
      file.Fill(slots, nullptr);
      for (size_t i = 0; i < slots.size(); ++i) {
        Bytes alone(outputs[i].size(), kUnwritten);
        const Status status =
            JpegPipeline(*slots[i].pipeline, {slots[i].draft})
                .Run(BufferOf(bytes), draws[i], {alone.data(), slots[i].output.memory.bytes});
        ASSERT_EQ(status.ok(), i != 2 && (i < 5 || colours == Colours::kGrey)) << status.message();
        ASSERT_STREQ(slots[i].status.message(), status.message());
        ASSERT_EQ(outputs[i], alone) << i << Text(draws[i]);
      }
    }
  }
}

TEST(OpenedJpeg, IsIntactOnlyIfItCannotBeRefused) {
  Bytes file = Encode(kSize);
  EXPECT_TRUE(Opened(file).IsIntact());
  EXPECT_TRUE(Opened(Encode(kSize, {Colours::kCMYK})).IsIntact());
  EXPECT_FALSE(Opened(Bytes(file.begin(), file.end() - 100)).IsIntact());
  EXPECT_FALSE(Opened(Inserted(file, file.size() - 100, {0xFF, 0x42})).IsIntact());
  file[FindMarker(file, 0xC0) + 12] = 3;  // a quantization table that the file lacks
  EXPECT_FALSE(Opened(file).IsIntact());
}

TEST(OpenedJpeg, DoesNotUseTheTablesOfTheFileBefore) {
  const Bytes sound = Encode(kSize);
  Bytes lacking = sound;
  lacking[FindMarker(sound, 0xDB) + 1] = 0xFE;  // now a comment
  const JpegPipeline pipeline(PipelineOf({CenterCrop{1}}, PixelOptions()));
  uint8_t pixel[3];
  EXPECT_TRUE(IsOk(pipeline.Run(BufferOf(sound), {pixel, 3})));
  EXPECT_TRUE(IsInvalid(pipeline.Run(BufferOf(lacking), {pixel, 3}), {"damaged", "Quantization"}));
}

TEST(OpenedJpeg, IsUnsupportedFromTheStartOrNever) {
  const Bytes sound = Encode(kSize);
  const size_t frame = FindMarker(sound, 0xC0);
  const auto open = [&](size_t place, uint8_t byte) {
    Bytes file = sound;
    file[place] = byte;
    return File().Open(BufferOf(file), INT64_MAX);
  };
  EXPECT_EQ(open(frame + 1, 0xC3).code(), StatusCode::kUnsupported);   // lossless
  EXPECT_EQ(open(frame + 14, 0x31).code(), StatusCode::kUnsupported);  // subsampled by 3/2
  EXPECT_TRUE(IsInvalid(open(frame + 4, 12), {"12 bits"}));

  const Bytes late = Inserted(sound, sound.size() - 2, {0xFF, 0xC5, 0, 2});
  uint8_t pixel[3];
  EXPECT_TRUE(IsInvalid(
      JpegPipeline(PipelineOf({CenterCrop{1}}, PixelOptions())).Run(BufferOf(late), {pixel, 3}),
      {"damaged"}));
}

}  // namespace
}  // namespace fusenorm::test
