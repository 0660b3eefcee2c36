// Looks through a file's compressed data without decoding it, which takes a few microseconds.
//
// A scan is one pass over the image. A baseline file usually has one, and a progressive file about
// ten. The data is divided by markers, which are the byte 0xFF and a code.

#ifndef FUSENORM_JPEG_SCANS_H_
#define FUSENORM_JPEG_SCANS_H_

#include <cstdint>

namespace fusenorm::internal::jpeg {

struct Scans {
  int64_t count = 1;
  bool has_end = false;  // whether the marker for the end of the image was found
  // Whether that marker comes right after the first scan. A decoder can then meet no error in the
  // scan: it takes a wrong code for a zero, and fills missing data with grey.
  bool is_plain = false;
};

// `data` is where the first scan's compressed data begins.
Scans FindScans(const uint8_t* data, const uint8_t* end);

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_SCANS_H_
