// From coefficients to pixels, with the bits of libjpeg-turbo's defaults: its accurate integer
// inverse DCT, its "fancy" upsampling and its conversion to RGB.

#ifndef FUSENORM_KERNELS_JPEG_PIXELS_H_
#define FUSENORM_KERNELS_JPEG_PIXELS_H_

#include <cstdint>

#include "kernels/jpeg/frame.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::jpeg {

// The inverse DCT along one line. It gives 8 samples, or to shrink the image 4, 2 or 1.
struct Cosines {
  // What each frequency adds to each of the first half of the samples. The second half mirrors
  // that, with the odd frequencies negated. Like factors may differ in their last digit, as
  // libjpeg's do: it builds each from several rounded constants.
  int32_t factors[kBlockSide / 2][kBlockSide];
  // The bits that are rounded off after the pass down the columns, and after that along the rows.
  int column_shift, row_shift;
};

inline constexpr Cosines kCosinesFor8 = {{{8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
                                          {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
                                          {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
                                          {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363}},
                                         11,
                                         18};
inline constexpr Cosines kCosinesFor4 = {{{16384, 20995, 15137, 7373, 0, -4926, -6270, -4176},
                                          {16384, 8697, -15137, -17799, 0, 11893, 6270, -1730}},
                                         12,
                                         19};
inline constexpr Cosines kCosinesFor2 = {{{32768, 29692, 0, -10426, 0, 6967, 0, -5906}}, 13, 20};
inline constexpr Cosines kCosinesFor1 = {{{8192}}, 11, 18};

constexpr const Cosines& CosinesFor(int side) {
  return side == 8   ? kCosinesFor8
         : side == 4 ? kCosinesFor4
         : side == 2 ? kCosinesFor2
                     : kCosinesFor1;
}

// If the magnitudes in each column of a block add up to no more than this, the first pass gives
// values below 2^14. Nothing can then overflow, here or in libjpeg-turbo's vector code, whose forms
// differ in what they make of that. The exact coefficients of any 8-bit samples stay below 2900.
inline constexpr int kMostColumnSum = 2950;

// The kernels take whole vectors. A count of blocks is rounded up to kBlocksAtOnce, and a row may
// be read and written for kRowMargin pixels past its end.
inline constexpr int kBlocksAtOnce = 4;
inline constexpr int kRowMargin = 64;

// Blocks that are evenly spaced, and where their samples go.
struct BlockRun {
  const int16_t* coefficients;  // in the order of PlaceOf
  int64_t coefficient_step;
  const int16_t* quantization;  // in that order too
  int64_t count;
  int side;  // of the square of samples that a block becomes
  uint8_t* samples;
  int64_t sample_step;
  int64_t row_stride;
};

// The samples of one row of pixels. Subsampled chroma begins at an even pixel, and has a neighbour
// before its first sample and after its last.
struct SampleRows {
  const uint8_t* luma;
  const uint8_t* near[2];  // Cb and Cr
  const uint8_t* far[2];   // for 4:2:0, the row on this row's other side
};

struct PixelKernels {
  // False if a block is past kMostColumnSum. A coefficient times its quantization is taken in 16
  // bits, as in libjpeg-turbo's vector code.
  bool (*inverse_dct)(const BlockRun& run);
  void (*to_rgb)(Sampling sampling, const SampleRows& rows, int64_t width, uint8_t* rgb);
};

extern const PixelKernels kPixelReference;
extern const PerTarget<const PixelKernels*> kPixelKernels;

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_KERNELS_JPEG_PIXELS_H_
