// Makes JPEG files, and decodes them whole with libjpeg's plainest calls.

#ifndef FUSENORM_TESTS_JPEG_FILES_H_
#define FUSENORM_TESTS_JPEG_FILES_H_

#include <optional>
#include <vector>

#include "tests/image/definition.h"

namespace fusenorm::test {

enum class Colours { kYCbCr, kGrey, kRGB, kCMYK, kYCCK };
enum class Scans {
  kOne,
  kOneForEachChannel,
  kChannelsBackwards,  // the same from the last channel to the first, with new tables between
  kProgressive,
  kUnfinished,  // progressive, without the last bits of the coefficients
};

struct Encoding {
  Colours colours = Colours::kYCbCr;
  Size subsampling = {2, 2};  // pixels to a chroma sample
  Scans scans = Scans::kOne;
  int restart_interval = 0;  // in groups of blocks
  int quality = 90;
  bool is_arithmetic = false;
  int contrast = 256;           // the number of levels that the noise spans
  bool has_own_tables = false;  // Huffman tables that are made for this image
  bool allows_16_bit_steps = false;
  Size chroma_factors = {1, 1};  // as the header gives them; `subsampling` is the first channel's
};

inline constexpr Colours kColours[] = {Colours::kYCbCr, Colours::kGrey, Colours::kRGB,
                                       Colours::kCMYK, Colours::kYCCK};
inline constexpr Size kSubsamplings[] = {{1, 1}, {1, 2}, {2, 1}, {2, 2}, {1, 4}, {4, 1}, {1, 3}};
inline constexpr Scans kScans[] = {Scans::kOne, Scans::kOneForEachChannel,
                                   Scans::kChannelsBackwards, Scans::kProgressive,
                                   Scans::kUnfinished};

// Of noise, in which a wrong neighbour shows.
Bytes Encode(Size size, const Encoding& encoding = {}, uint32_t seed = 1);

// The file with EXIF data at its start, which has another entry and then this orientation.
Bytes WithExif(Bytes file, int orientation, bool is_little_endian);

// In RGB. Unset where Pillow refuses the file: on an error, or if it ends before the last row.
std::optional<Picture> DecodeWhole(ConstBuffer file, int shrink = 1);

inline ConstBuffer BufferOf(const Bytes& file) { return {file.data(), file.size()}; }

Bytes Inserted(Bytes file, size_t place, const Bytes& more);

// The place of the first marker with this code.
size_t FindMarker(const Bytes& file, uint8_t code, size_t from = 0);

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_JPEG_FILES_H_
