#include "jpeg/exif.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace fusenorm::internal::jpeg {
namespace {

// Reads integers, and gives 0 for those that lie past the end.
struct Bytes {
  uint64_t At(uint64_t offset, uint64_t length) const {
    uint64_t value = 0;
    for (uint64_t i = 0; i < length && offset + length <= size; ++i)
      value = value << 8 | data[offset + (is_little_endian ? length - 1 - i : i)];
    return value;
  }

  const uint8_t* data;
  uint64_t size;
  bool is_little_endian = false;
};

// EXIF data is a TIFF file. Its header leads to a list of 12-byte entries: a tag, a type, a count
// and a value.
Orientation OrientationInTiff(Bytes tiff) {
  constexpr uint64_t kIntel = 0x4949, kMotorola = 0x4D4D, kTag = 0x0112, kShort = 3, kLong = 4;
  const uint64_t order = tiff.At(0, 2);
  if (order != kIntel && order != kMotorola) return Orientation::kNone;
  tiff.is_little_endian = order == kIntel;
  const uint64_t list = tiff.At(4, 4), end = list + 2 + 12 * tiff.At(list, 2);
  for (uint64_t entry = list + 2; entry < std::min(end, tiff.size); entry += 12) {
    const uint64_t type = tiff.At(entry + 2, 2);
    if (tiff.At(entry, 2) != kTag || (type != kShort && type != kLong)) continue;
    const uint64_t value = tiff.At(entry + 8, type == kShort ? 2 : 4);
    if (value >= 1 && value <= 8) return static_cast<Orientation>(value);
  }
  return Orientation::kNone;
}

}  // namespace

// A file begins with segments: 0xFF, a code, and a length that counts its own two bytes.
Orientation ExifOrientation(ConstBuffer file) {
  constexpr uint64_t kPadding = 0xFF, kApplication1 = 0xE1, kStartOfScan = 0xDA;
  constexpr char kSignature[] = {'E', 'x', 'i', 'f', 0, 0};
  const Bytes bytes = {static_cast<const uint8_t*>(file.data), file.bytes};
  for (uint64_t at = 2; bytes.At(at, 1) == 0xFF;) {
    const uint64_t code = bytes.At(at + 1, 1), end = at + 2 + bytes.At(at + 2, 2);
    if (code == kPadding) {
      ++at;
      continue;
    }
    if (code == kStartOfScan || end > bytes.size) break;
    const uint64_t tiff = at + 4 + sizeof kSignature;
    if (code == kApplication1 && tiff <= end &&
        std::memcmp(bytes.data + at + 4, kSignature, sizeof kSignature) == 0) {
      return OrientationInTiff({bytes.data + tiff, end - tiff});
    }
    at = end;
  }
  return Orientation::kNone;
}

}  // namespace fusenorm::internal::jpeg
