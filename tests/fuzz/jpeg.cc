// Encodes a file, damages it, and holds a part of it to libjpeg's decoding of the whole. On each
// target, the two must refuse the same files, and agree on the pixels of the others.

#include <fusenorm/jpeg.h>

#include <algorithm>
#include <cstring>

#include "jpeg/draft.h"
#include "jpeg/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/jpeg/files.h"
#include "tests/jpeg/writer.h"

namespace fusenorm::fuzz {
namespace {

using test::Bytes;

constexpr int64_t kMaxPixels = 1 << 16;

// Most are of the kinds that our own decoder takes.
Bytes AnyFile(Input& input) {
  const int64_t kind = input.Between(0, 7), most_side = input.Between(0, 7) == 7 ? 250 : 70;
  const Size size = {input.Between(1, most_side), input.Between(1, most_side)};
  const auto restarts = static_cast<int>(input.ConsumeBool() ? 0 : input.Between(1, 9));
  const auto seed = static_cast<uint32_t>(input.Between(1, 1 << 20));
  if (kind < 3) {
    const test::Sampling sampling = input.PickValueInArray(test::kSamplings);
    return test::RandomJpeg(seed, size, sampling, restarts, input.ConsumeBool()).File();
  }
  test::Encoding encoding = {test::Colours::kYCbCr,
                             input.PickValueInArray<Size>({{1, 1}, {1, 2}, {2, 2}}),
                             test::Scans::kOne, restarts, static_cast<int>(input.Between(1, 100))};
  encoding.contrast = 1 << input.Between(0, 8);
  encoding.has_own_tables = input.ConsumeBool();
  encoding.allows_16_bit_steps = input.ConsumeBool();
  if (kind >= 6) {
    encoding.colours = input.PickValueInArray(test::kColours);
    encoding.subsampling = input.PickValueInArray(test::kSubsamplings);
    encoding.scans = input.PickValueInArray(test::kScans);
    encoding.is_arithmetic = input.Rarely();
  }
  return test::Encode(size, encoding, seed);
}

void Damage(Input& input, Bytes& file) {
  if (file.empty()) return;
  const auto last = static_cast<int64_t>(file.size()) - 1;
  // Much of the damage is where each byte means most: in the frame's header, the Huffman tables and
  // the scan's header, and before a restart marker or the end.
  int64_t place = input.Between(0, last);
  if (input.ConsumeBool()) {
    const auto code = input.PickValueInArray<uint8_t>({0xC0, 0xC2, 0xC4, 0xDA, 0xD0, 0xD1, 0xD9});
    const auto marker = static_cast<int64_t>(test::FindMarker(file, code));
    const int64_t offset =
        code >= 0xD0 && code <= 0xD9 ? input.Between(-4, 1) : input.Between(0, 30);
    if (marker < last) place = std::clamp<int64_t>(marker + offset, 0, last);
  }
  const auto at = file.begin() + place;
  const auto byte = input.ConsumeIntegral<uint8_t>();
  switch (input.Between(0, 7)) {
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
    case 5:
      file.erase(at);
      break;
    case 6:
      for (int i = 0; i <= byte % 8; ++i) file.insert(file.begin() + place, {0xFF, 0});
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
  if (input.Between(0, 3) == 3) {
    bytes = test::WithExif(bytes, static_cast<int>(input.Between(0, 9)), input.ConsumeBool());
    if (input.ConsumeBool()) bytes[input.Between(4, 49)] = input.ConsumeIntegral<uint8_t>();
  }
  for (int64_t count = input.Between(0, 3); count > 0; --count) Damage(input, bytes);
  // The decoder reads pairs of symbols only in files that are not small.
  if (input.ConsumeBool()) bytes.resize(bytes.size() + 4096);
  const Block file(bytes.size());
  std::copy(bytes.begin(), bytes.end(), file.data());

  NormalizeOptions options;
  options.dtype = DType::kU8;
  const Result<Pipeline> pipeline = Pipeline::Create({Resize{1}}, options);
  FUZZ_CHECK(pipeline.ok());
  const JpegPipeline jpeg(*pipeline, {true, kMaxPixels});
  const Result<Size> size = jpeg.ImageSize(file.buffer());
  if (!size.ok()) return FUZZ_CHECK(size.status().message()[0] != '\0');

  const Result<Size> upright =
      JpegPipeline(*pipeline, {true, kMaxPixels, true}).ImageSize(file.buffer());
  FUZZ_CHECK(upright.ok() && std::minmax(upright->height, upright->width) ==
                                 std::minmax(size->height, size->width));

  int shrink = 1 << input.Between(0, 3);
  if (input.Between(0, 3) < 3 || std::min(size->height, size->width) < 2 * shrink) shrink = 1;
  const Draw draw = AnyDraw(input, *size, shrink);
  const std::optional<test::Picture> whole = test::DecodeWhole(file.buffer(), shrink);
  internal::jpeg::File opened;
  FUZZ_CHECK(opened.Open(file.buffer(), kMaxPixels).ok() && (whole || !opened.IsIntact()));
  const Block expected(pipeline->OutputBytes(draw));
  if (whole)
    FUZZ_CHECK(pipeline->Run(*whole, internal::jpeg::Shrunk(draw, shrink), expected.buffer()).ok());
  for (const char* target : SupportedTargets()) {
    Use(target);
    const Block output(expected.size());
    FUZZ_CHECK(Accepted(jpeg.Run(file.buffer(), draw, output.buffer())) == whole.has_value());
    FUZZ_CHECK(output == expected);
  }
}

}  // namespace
}  // namespace fusenorm::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fusenorm::fuzz::Input input(data, size);
  fusenorm::fuzz::Fuzz(input);
  return 0;
}
