// Our own decoder without libjpeg, so that these run on every target and in every emulator. They
// hold it to the coefficients that were written, and to the scalar reference's pixels.

#include <algorithm>
#include <memory>

#include "dispatch/jpeg/decoder.h"
#include "dispatch/runtime/targets.h"
#include "kernels/jpeg/block_reader.h"
#include "tests/image/harness.h"
#include "tests/jpeg/writer.h"
#include "tests/support/guarded_buffer.h"

namespace fusenorm::test {
namespace {

namespace jpeg = internal::jpeg;

FUSENORM_TARGET_SUITE(JpegKernels);

RandomJpeg AnyJpeg(Dice& dice, Size most) {
  const auto seed = static_cast<uint32_t>(dice.Next());
  const Size size = dice.AnySize(most);
  const Sampling sampling = dice.OneOf(kSamplings);
  return {seed, size, sampling, dice.Coin() ? 0 : dice.Between(1, 40)};
}

// The data ends at a guard page. Unset if the decoder gives up.
std::optional<Bytes> Decoded(const Frame& frame, const Bytes& data, const Rect& box,
                             int shrink = 1) {
  static const GuardedBuffer memory(1 << 20);
  uint8_t* const start = std::copy_backward(data.begin(), data.end(), memory.end());
  internal::Scratch scratch;
  const std::optional<PartView> view =
      jpeg::DecodeBaseline(frame, {start, data.size()}, box, shrink, PixelFormat::kRGB, scratch);
  if (!view) return std::nullopt;
  Bytes pixels;
  for (int64_t y = box.top; y < box.top + box.height; ++y) {
    const uint8_t* row =
        view->part.pixels + 3 * ((y - view->top) * view->part.width + box.left - view->left);
    pixels.insert(pixels.end(), row, row + 3 * box.width);
  }
  return pixels;
}

std::optional<Bytes> DecodedByReference(const Frame& frame, const Bytes& data, const Rect& box,
                                        int shrink = 1) {
  const ScopedTarget reference("scalar");
  return Decoded(frame, data, box, shrink);
}

TEST_P(JpegKernels, ReadTheCoefficientsThatWereWritten) {
  Dice dice(1);
  const auto reader = std::make_unique<jpeg::BlockReader>();
  const jpeg::EntropyKernels& kernels = *jpeg::kEntropyKernels[Must(internal::TargetForCall())];
  for (int i = 0; i < (ShortRun() ? 12 : 150); ++i) {
    // The large ones take several rounds.
    const RandomJpeg file = AnyJpeg(dice, i % 6 == 0 ? Size{300, 600} : Size{100, 100});
    const Frame& frame = file.frame;
    const ConstBuffer data = {file.data.data(), file.data.size()};
    Bytes work(static_cast<size_t>(jpeg::BlockReader::WorkBytes(frame, data)));
    int64_t mcu = dice.Coin() ? 0 : dice.Between(0, frame.mcu_count() - 1);
    ASSERT_TRUE(reader->Start(kernels, frame, data, {mcu, frame.mcu_count()}, work.data())) << i;
    for (int64_t count; mcu < frame.mcu_count(); mcu += count + dice.Between(0, 3)) {
      count = std::min(dice.Between(1, 9), frame.mcu_count() - mcu);
      std::vector<int16_t> read(static_cast<size_t>(count * frame.mcu_blocks() + 1) * 64),
          written = read;
      ASSERT_TRUE(reader->Read({mcu, mcu + count}, read.data())) << i << ' ' << mcu;
      for (int64_t b = 0; b < count * frame.mcu_blocks(); ++b) {
        for (int at = 0; at < 64; ++at)
          written[64 * b + jpeg::PlaceOf(at / 8, at % 8)] =
              file.blocks[mcu * frame.mcu_blocks() + b][at];
      }
      ASSERT_EQ(read, written) << i << ' ' << mcu;
    }
  }
}

TEST_P(JpegKernels, GiveTheReferencesPixels) {
  Dice dice(2);
  for (int i = 0; i < (ShortRun() ? 24 : 400); ++i) {
    const RandomJpeg file = AnyJpeg(dice, {40, 200});
    const int shrink = i % 2 == 0 ? 1 : 2 << i % 3;
    const Size size = {internal::DivideUp(file.frame.size.height, shrink),
                       internal::DivideUp(file.frame.size.width, shrink)};
    const Rect box = dice.AnyBox(size);
    const std::optional<Bytes> expected = DecodedByReference(file.frame, file.data, box, shrink);
    ASSERT_TRUE(expected || size.width <= 4) << i;
    ASSERT_EQ(Decoded(file.frame, file.data, box, shrink), expected) << i;
  }
}

TEST_P(JpegKernels, GiveUpWhereTheReferenceDoes) {
  Dice dice(3);
  int given_up = 0;
  const int count = ShortRun() ? 30 : 1000;
  for (int i = 0; i < count; ++i) {
    RandomJpeg file(i + 1, {24, 40}, dice.OneOf(kSamplings), dice.Between(0, 2), i % 3 == 0);
    const int64_t place = dice.Between(0, static_cast<int64_t>(file.data.size()) - 1);
    if (i % 3 == 1) file.data[place] = static_cast<uint8_t>(dice.Next());
    if (i % 6 == 2) file.data.resize(static_cast<size_t>(place));
    const Rect box = dice.AnyBox(file.frame.size);
    const std::optional<Bytes> expected = DecodedByReference(file.frame, file.data, box);
    ASSERT_EQ(Decoded(file.frame, file.data, box), expected) << i;
    given_up += !expected;
  }
  EXPECT_GT(given_up, count / 6);
  EXPECT_LT(given_up, count * 5 / 6);
}

}  // namespace
}  // namespace fusenorm::test
