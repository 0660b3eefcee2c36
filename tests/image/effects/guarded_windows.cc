#include "tests/image/effects/guarded_windows.h"

#include <algorithm>

#include "dispatch/runtime/targets.h"

namespace fusenorm::test {
namespace {

using internal::image::kWindowMargin;

// Noise alone seldom gives the extreme sums, or the equal neighbours whose results are whole
// levels.
Picture AnyPixels(Size size, Dice& dice) {
  Picture picture = dice.AnyPicture(size, PixelFormat::kRGBA);
  const int64_t kind = dice.Between(0, 3), base = dice.Between(0, 254);
  for (uint8_t& value : picture.bytes) {
    if (kind == 0) value = value < 128 ? 0 : 255;
    if (kind == 1) value = static_cast<uint8_t>(base + (value < 16 ? 1 : 0));
  }
  return picture;
}

uint8_t* Place(const GuardedBuffer& buffer, int64_t bytes, bool at_end, uint8_t junk) {
  uint8_t* begin = at_end ? buffer.end() - bytes : buffer.begin();
  std::fill_n(begin, bytes, junk);
  return begin;
}

}  // namespace

// At a buffer's end a window is not aligned. None of these kernels needs that.
Bytes GuardedWindows::Run(const Kernel& kernel, internal::Target target, const Picture& source,
                          bool has_alpha, int64_t work_bytes, bool at_end, uint8_t junk) {
  const auto bytes = static_cast<int64_t>(source.bytes.size());
  const auto window_in = [&](const GuardedBuffer& buffer) {
    uint8_t* pixels = Place(buffer, bytes + 2 * kWindowMargin, at_end, junk) + kWindowMargin;
    return Window{pixels, {source.height, source.width}, has_alpha};
  };
  const Window from = window_in(from_), to = window_in(to_);
  std::copy(source.bytes.begin(), source.bytes.end(), from.pixels);
  kernel(target, from, to, Place(work_, work_bytes, at_end, junk));
  Bytes result(to.pixels, to.pixels + bytes);
  for (size_t i = 3; !has_alpha && i < result.size(); i += 4) result[i] = 0;
  return result;
}

testing::AssertionResult GuardedWindows::MatchesReference(const Kernel& kernel, Size size,
                                                          int64_t work_bytes, Dice& dice) {
  const Picture source = AnyPixels(size, dice);
  const bool has_alpha = dice.Coin(), at_end = dice.Coin();
  const Bytes expected =
      Run(kernel, internal::Target::kScalar, source, has_alpha, work_bytes, !at_end, 0);
  const internal::Target target = Must(internal::TargetForCall());
  return SameBytes(Run(kernel, target, source, has_alpha, work_bytes, at_end, 0xFF), expected)
         << ", in a window of " << Text(size) << (has_alpha ? " with alpha" : "");
}

std::string ValuesText(const Effect& effect) {
  testing::Message text;
  text << "filter " << static_cast<int>(effect.filter) << ", values";
  for (const double value : effect.values) text << " " << value;
  return text.GetString();
}

}  // namespace fusenorm::test
