// What the decoder needs from the header of a file that it takes: baseline, 8 bits, Huffman codes,
// one scan, and grey or YCbCr. The terms are those of the standard, ITU-T T.81.
//
// A *component* is a channel, and a *block* is 8 by 8 of its samples. An *MCU* is the blocks that
// cover one patch of the image: one, two or four of luma, and then one each of Cb and Cr. The
// compressed data holds the MCUs row by row. Restart markers may cut it into *intervals*.

#ifndef FUSENORM_KERNELS_JPEG_FRAME_H_
#define FUSENORM_KERNELS_JPEG_FRAME_H_

#include <array>
#include <cstdint>

#include "fusenorm/image.h"
#include "kernels/numbers.h"

namespace fusenorm::internal::jpeg {

inline constexpr int kBlockSide = 8;
inline constexpr int kBlockValues = 64;
inline constexpr int kMostMcuBlocks = 6;
inline constexpr int kMostCodeBits = 16;

// As the file gives it.
struct HuffmanSpec {
  bool operator==(const HuffmanSpec& other) const {
    return counts == other.counts && symbols == other.symbols;
  }

  std::array<uint8_t, kMostCodeBits> counts;  // of the codes of 1 bit, 2 bits and so on
  std::array<uint8_t, 256> symbols;           // in the order of their codes, and then zeros
};

struct Component {
  HuffmanSpec dc;
  HuffmanSpec ac;
  std::array<uint16_t, kBlockValues> quantization;  // row by row
};

enum class Sampling { kGrey, k444, k422, k420 };

struct Frame {
  int component_count() const { return sampling == Sampling::kGrey ? 1 : 3; }
  // An MCU's blocks of luma, which are also the pixels to a sample of chroma.
  int luma_across() const {
    return sampling == Sampling::k422 || sampling == Sampling::k420 ? 2 : 1;
  }
  int luma_down() const { return sampling == Sampling::k420 ? 2 : 1; }
  int mcu_blocks() const { return luma_across() * luma_down() + component_count() - 1; }
  Size mcu_size() const {
    return {int64_t{kBlockSide} * luma_down(), int64_t{kBlockSide} * luma_across()};
  }
  int64_t mcus_across() const { return DivideUp(size.width, mcu_size().width); }
  int64_t mcu_count() const { return mcus_across() * DivideUp(size.height, mcu_size().height); }
  int ComponentOf(int mcu_block) const {
    const int past_luma = mcu_block + 1 - luma_across() * luma_down();
    return past_luma > 0 ? past_luma : 0;
  }

  Size size;
  Sampling sampling;
  int64_t restart_interval;  // in MCUs; 0 if the data is all one interval
  Component components[3];
};

// The kernels keep a block's coefficients in the order in which the inverse DCT multiplies them:
// four columns side by side, with two rows interleaved.
inline constexpr int kFrequencyOrder[kBlockSide] = {0, 4, 2, 6, 1, 3, 5, 7};

constexpr int PlaceOf(int row, int column) {
  constexpr int kRank[kBlockSide] = {0, 4, 2, 5, 1, 6, 3, 7};  // within kFrequencyOrder
  return kRank[column] / 4 * 32 + kRank[row] / 2 * 8 + kRank[column] % 4 * 2 + kRank[row] % 2;
}

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_KERNELS_JPEG_FRAME_H_
