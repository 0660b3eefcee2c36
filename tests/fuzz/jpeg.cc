// Encodes a file, damages it, and holds a part of it to a decoding of the whole: the two must
// refuse the same files, and agree on the pixels of the others.

#include <fusenorm/jpeg.h>

#include <algorithm>
#include <cstring>

#include "jpeg/draft.h"
#include "tests/fuzz/fuzz.h"
#include "tests/jpeg/files.h"

namespace fusenorm::fuzz {
namespace {

using test::Bytes;

constexpr int64_t kMaxPixels = 1 << 16;

Bytes AnyFile(Input& input) {
  const test::Encoding encoding = {
      input.PickValueInArray(test::kColours),
      input.PickValueInArray(test::kSubsamplings),
      input.ConsumeBool() ? test::Scans::kOne : input.PickValueInArray(test::kScans),
      static_cast<int>(input.ConsumeBool() ? 0 : input.Between(1, 4)),
      static_cast<int>(input.Between(1, 100)),
      input.Rarely()};
  return test::Encode({input.Between(1, 70), input.Between(1, 70)}, encoding);
}

void Damage(Input& input, Bytes& file) {
  if (file.empty()) return;
  const auto last = static_cast<int64_t>(file.size()) - 1;
  // Half of the damage is to the frame's header, where each byte means most.
  const auto frame =
      static_cast<int64_t>(std::min(test::FindMarker(file, 0xC0), test::FindMarker(file, 0xC2)));
  const int64_t place =
      input.ConsumeBool() ? input.Between(0, last) : std::min(frame + input.Between(0, 20), last);
  const auto at = file.begin() + place;
  const auto byte = input.ConsumeIntegral<uint8_t>();
  switch (input.Between(0, 5)) {
    case 0:
      *at = byte;
      break;
    case 1:
      *at ^= static_cast<uint8_t>(1 << byte % 8);
      break;
    case 2:
      file.insert(at, {0xFF, byte});
      break;
    case 3:
      file.insert(at, byte);
      break;
    case 4:
      file.erase(at, at + std::min<int64_t>(byte, last - place));
      break;
    default:
      file.erase(at, file.end());
  }
}

// Shows a rectangle of the image, as it is once shrunk, without resizing it further.
Draw AnyDraw(Input& input, Size size, int shrink) {
  Draw draw;
  draw.source = size;
  draw.crop = {0, 0, size.height, size.width};
  draw.resized = {size.height / shrink, size.width / shrink};
  draw.window.top = input.Between(0, draw.resized.height - 1);
  draw.window.left = input.Between(0, draw.resized.width - 1);
  draw.window.height = input.Between(1, draw.resized.height - draw.window.top);
  draw.window.width = input.Between(1, draw.resized.width - draw.window.left);
  return draw;
}

void Fuzz(Input& input) {
  Bytes bytes = AnyFile(input);
  if (input.ConsumeBool() && bytes.size() >= 2) {
    bytes = test::WithExif(bytes, static_cast<int>(input.Between(0, 9)), input.ConsumeBool());
    if (input.ConsumeBool()) bytes[input.Between(4, 49)] = input.ConsumeIntegral<uint8_t>();
  }
  for (int64_t count = input.Between(0, 3); count > 0; --count) Damage(input, bytes);
  const Block file(bytes.size());
  std::copy(bytes.begin(), bytes.end(), file.data());

  NormalizeOptions options;
  options.dtype = DType::kU8;
  const Result<Pipeline> pipeline = Pipeline::Create({}, options);
  FUZZ_CHECK(pipeline.ok());
  const JpegPipeline jpeg(*pipeline, {true, kMaxPixels});
  const Result<Size> size = jpeg.ImageSize(file.buffer());
  if (!size.ok()) return FUZZ_CHECK(size.status().message()[0] != '\0');

  const Result<Size> upright =
      JpegPipeline(*pipeline, {true, kMaxPixels, true}).ImageSize(file.buffer());
  FUZZ_CHECK(upright.ok() && std::minmax(upright->height, upright->width) ==
                                 std::minmax(size->height, size->width));

  int shrink = 1 << input.Between(0, 3);
  if (input.ConsumeBool() || std::min(size->height, size->width) < 2 * shrink) shrink = 1;
  Draw draw = AnyDraw(input, *size, shrink);
  const Block output(pipeline->OutputBytes(draw));
  const Status status = jpeg.Run(file.buffer(), draw, output.buffer());
  const std::optional<test::Picture> whole = test::DecodeWhole(file.buffer(), shrink);
  FUZZ_CHECK(status.ok() == whole.has_value());
  if (!whole) return FUZZ_CHECK(status.message()[0] != '\0' && output.Untouched());

  draw = internal::jpeg::Shrunk(draw, shrink);
  const Block expected(output.size());
  FUZZ_CHECK(pipeline->Run(*whole, draw, expected.buffer()).ok());
  FUZZ_CHECK(output == expected);
}

}  // namespace
}  // namespace fusenorm::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fusenorm::fuzz::Input input(data, size);
  fusenorm::fuzz::Fuzz(input);
  return 0;
}
