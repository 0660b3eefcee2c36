// The Huffman tables of the standard's Annex K, for luma and for chroma. Most encoders write these,
// and a webcam's frames use them without saying so.

#ifndef FUSENORM_KERNELS_JPEG_USUAL_TABLES_H_
#define FUSENORM_KERNELS_JPEG_USUAL_TABLES_H_

#include "kernels/jpeg/frame.h"

namespace fusenorm::internal::jpeg {

inline constexpr HuffmanSpec kUsualDc[] = {
    {{0, 1, 5, 1, 1, 1, 1, 1, 1}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
    {{0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}}};

// Adds the symbols of the 16-bit codes, which are all the others in rising order.
constexpr HuffmanSpec Completed(HuffmanSpec spec) {
  size_t count = 0;
  bool is_listed[256] = {};
  for (int length = 1; length < kMostCodeBits; ++length) {
    for (int i = 0; i < spec.counts[length - 1]; ++i) is_listed[spec.symbols[count++]] = true;
  }
  for (int symbol = 0; symbol < 256; ++symbol) {
    if (symbol % 16 >= 1 && symbol % 16 <= 10 && !is_listed[symbol])
      spec.symbols[count++] = static_cast<uint8_t>(symbol);
  }
  return spec;
}

inline constexpr HuffmanSpec kUsualAc[] = {
    Completed({{0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125},
               {0x01, 0x02, 0x03, 0x00, 0x04, 0x11, 0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13,
                0x51, 0x61, 0x07, 0x22, 0x71, 0x14, 0x32, 0x81, 0x91, 0xA1, 0x08, 0x23, 0x42,
                0xB1, 0xC1, 0x15, 0x52, 0xD1, 0xF0, 0x24, 0x33, 0x62, 0x72, 0x82}}),
    Completed(
        {{0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119},
         {0x00, 0x01, 0x02, 0x03, 0x11, 0x04, 0x05, 0x21, 0x31, 0x06, 0x12, 0x41, 0x51, 0x07, 0x61,
          0x71, 0x13, 0x22, 0x32, 0x81, 0x08, 0x14, 0x42, 0x91, 0xA1, 0xB1, 0xC1, 0x09, 0x23, 0x33,
          0x52, 0xF0, 0x15, 0x62, 0x72, 0xD1, 0x0A, 0x16, 0x24, 0x34, 0xE1, 0x25, 0xF1}})};

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_KERNELS_JPEG_USUAL_TABLES_H_
