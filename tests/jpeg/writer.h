// Writes baseline JPEGs of random coefficients with random Huffman tables, straight from the
// standard. It reaches codes and states that an encoder of photos seldom does, and it needs no
// libjpeg, which the builds for emulators lack.

#ifndef FUSENORM_TESTS_JPEG_WRITER_H_
#define FUSENORM_TESTS_JPEG_WRITER_H_

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/jpeg/frame.h"

namespace fusenorm::test {

using internal::jpeg::Frame;
using internal::jpeg::Sampling;

inline constexpr Sampling kSamplings[] = {Sampling::kGrey, Sampling::k444, Sampling::k422,
                                          Sampling::k420};

struct RandomJpeg {
  // The seed decides the rest: how dense and how large the coefficients are, how long the codes,
  // and which components share tables. Unless `may_overflow`, every block is in the decoder's
  // range.
  RandomJpeg(uint32_t seed, Size size, Sampling sampling, int64_t restart_interval,
             bool may_overflow = false);

  std::vector<uint8_t> File() const;

  Frame frame;
  std::vector<std::array<int16_t, 64>> blocks;  // in the file's order, each row by row
  std::vector<uint8_t> data;                    // with the end marker
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_JPEG_WRITER_H_
