#include "jpeg/orientation.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <new>
#include <optional>

#include "dispatch/runtime/errors.h"
#include "kernels/numbers.h"

namespace fusenorm::internal::jpeg {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExifSignature = "Exif\0\0"sv;
constexpr std::string_view kXmpSignature = "http://ns.adobe.com/xap/1.0/\0"sv;

// Removes the prefix, if the text has it.
bool Consume(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Orientation OrientationOf(double value) {
  for (int i = 1; i <= 8; ++i) {
    if (value == i) return static_cast<Orientation>(i);
  }
  return Orientation::kNone;
}

// EXIF data is a TIFF file. Its header leads to a list of 12-byte entries: a tag, a type, a count,
// and the values, or where they are if they need over four bytes.
class Tiff {
 public:
  explicit Tiff(std::string_view bytes) : bytes_(bytes) {}

  bool HasHeader() const {
    // Pillow takes the mark 42 in either byte order, and 43 in one.
    constexpr std::string_view kStarts[] = {"II*\0"sv, "II\0*"sv, "MM\0*"sv, "MM*\0"sv, "MM\0+"sv};
    return Has(0, 8) && std::count(std::begin(kStarts), std::end(kStarts), bytes_.substr(0, 4)) > 0;
  }

  // The first value of the last entry with this tag. Like Pillow, it passes over empty entries and
  // unknown types, and stops at the first entry that reaches past the end.
  std::optional<double> Find(uint64_t tag) const {
    constexpr uint64_t kTypeBytes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8};
    std::optional<double> value;
    const uint64_t list = At(4, 4), end = Has(list, 2) ? list + 2 + 12 * At(list, 2) : 0;
    for (uint64_t entry = list + 2; entry < end && Has(entry, 12); entry += 12) {
      const uint64_t type = At(entry + 2, 2);
      const uint64_t bytes = type < std::size(kTypeBytes) ? kTypeBytes[type] * At(entry + 4, 4) : 0;
      const uint64_t place = bytes > 4 ? At(entry + 8, 4) : entry + 8;
      if (!Has(place, bytes)) break;
      if (bytes > 0 && At(entry, 2) == tag) value = Number(type, place, kTypeBytes[type]);
    }
    return value;
  }

 private:
  enum Type { kByte = 1, kText, kRatio = 5, kRaw = 7, kSignedRatio = 10, kFloat, kDouble };

  bool Has(uint64_t place, uint64_t bytes) const { return place + bytes <= bytes_.size(); }

  uint64_t At(uint64_t place, uint64_t bytes) const {
    const bool is_little_endian = bytes_[0] == 'I';
    uint64_t value = 0;
    for (uint64_t i = 0; i < bytes; ++i)
      value =
          value << 8 | static_cast<uint8_t>(bytes_[place + (is_little_endian ? bytes - 1 - i : i)]);
    return value;
  }

  // 0 for what Pillow takes as a string. A negative integer comes out large, and so is no
  // orientation either.
  double Number(uint64_t type, uint64_t place, uint64_t bytes) const {
    if (type == kByte || type == kText || type == kRaw) return 0;
    if (type == kFloat) return BitsAs<float>(static_cast<uint32_t>(At(place, 4)));
    if (type == kDouble) return BitsAs<double>(At(place, 8));
    if (type != kRatio && type != kSignedRatio) return static_cast<double>(At(place, bytes));
    const auto part = [&](uint64_t at) -> double {
      const auto bits = static_cast<uint32_t>(At(at, 4));
      if (type == kSignedRatio) return BitsAs<int32_t>(bits);
      return bits;
    };
    return part(place + 4) == 0 ? 0 : part(place) / part(place + 4);
  }

  std::string_view bytes_;
};

// The first digit that follows the name, as an attribute's value or as an element's.
Orientation OrientationInXmp(std::string_view text) {
  constexpr std::string_view kName = "tiff:Orientation";
  for (size_t at; (at = text.find(kName)) != std::string_view::npos;) {
    text.remove_prefix(at + kName.size());
    const bool has_value = (Consume(text, "=\"") || Consume(text, ">")) && !text.empty();
    if (has_value && text[0] >= '0' && text[0] <= '9') return OrientationOf(text[0] - '0');
  }
  return Orientation::kNone;
}

}  // namespace

void OrientationFinder::Add(std::string_view segment) {
  if (Consume(segment, kXmpSignature)) {
    xmp_ = segment;
    return;
  }
  if (!Consume(segment, kExifSignature) || lacks_memory_) return;
  if (exif_.empty()) {
    exif_ = segment;
    return;
  }
  if (!joined_) {
    joined_.reset(new (std::nothrow) char[file_bytes_]);
    lacks_memory_ = !joined_;
    if (lacks_memory_) return;
    exif_.copy(joined_.get(), exif_.size());
  }
  exif_ = {joined_.get(), exif_.size() + segment.copy(&joined_[exif_.size()], segment.size())};
}

Result<Orientation> OrientationFinder::Find() const {
  if (lacks_memory_) return OutOfMemory("cannot allocate %zu bytes for EXIF data", file_bytes_);
  std::string_view exif = exif_;
  while (Consume(exif, kExifSignature)) {  // some programs write it twice
  }
  if (!exif.empty()) {
    constexpr uint64_t kOrientationTag = 0x0112;
    const Tiff tiff(exif);
    if (!tiff.HasHeader()) return Orientation::kNone;
    if (const std::optional<double> value = tiff.Find(kOrientationTag))
      return OrientationOf(*value);
  }
  return OrientationInXmp(xmp_);
}

}  // namespace fusenorm::internal::jpeg
