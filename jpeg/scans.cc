#include "jpeg/scans.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace fusenorm::internal::jpeg {
namespace {

constexpr uint8_t kFirstWithLength = 0xC0;
constexpr uint8_t kFirstRestart = 0xD0, kLastRestart = 0xD7;
constexpr uint8_t kEndOfImage = 0xD9;
constexpr uint8_t kStartOfScan = 0xDA;

// The code of the next marker that ends a scan, or `end`. After 0xFF, a 0 stands for the data byte
// 0xFF, another 0xFF is padding, and restart markers belong to the scan.
const uint8_t* NextMarker(const uint8_t* at, const uint8_t* end) {
  while (end - at >= 2) {
    at = static_cast<const uint8_t*>(std::memchr(at, 0xFF, static_cast<size_t>(end - at - 1)));
    if (at == nullptr) break;
    const uint8_t code = *++at;
    if (code != 0 && code != 0xFF && (code < kFirstRestart || code > kLastRestart)) return at;
  }
  return end;
}

}  // namespace

Scans FindScans(const uint8_t* data, const uint8_t* end) {
  Scans scans;
  const uint8_t* at = NextMarker(data, end);
  scans.is_plain = at != end && *at == kEndOfImage;
  for (; at != end && *at != kEndOfImage; at = NextMarker(at, end)) {
    const uint8_t code = *at++;
    if (code == kStartOfScan) ++scans.count;
    // Tables and comments may hold any bytes. Their length counts its own two.
    if (code >= kFirstWithLength && end - at >= 2)
      at += std::min<ptrdiff_t>(at[0] << 8 | at[1], end - at);
  }
  scans.has_end = at != end;
  return scans;
}

}  // namespace fusenorm::internal::jpeg
