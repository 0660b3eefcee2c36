// The loops that lead from a file's compressed data to coefficients.

#ifndef FUSENORM_KERNELS_JPEG_ENTROPY_H_
#define FUSENORM_KERNELS_JPEG_ENTROPY_H_

#include <array>
#include <cstdint>

#include "kernels/jpeg/codebook.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::jpeg {

// A step must wait for the one before it, so this many cursors take their steps in turn.
inline constexpr int kCursors = 4;
using Cursors = std::array<Cursor, kCursors>;

// The steps that each cursor takes in one call.
inline constexpr int kBurst = 48;
// From one cursor's tokens to the next one's. It is no power of 2, at which they would compete for
// the same few places in the cache.
inline constexpr int64_t kCursorTokens = 501 * kBurst;

// Tokens, with an array for each field.
struct Tokens {
  Tokens From(int64_t first) const { return {values + first, reaches + first}; }
  void Set(int64_t i, Token token) const {
    values[i] = token.values;
    reaches[i] = token.reach;
  }

  uint32_t* values;
  uint8_t* reaches;
};

// The place of a token that begins a block, or that stands for a marker or for damage.
using Head = uint16_t;
// An array of heads has room for this many more than there are tokens.
inline constexpr int kHeadMargin = 8;

struct EntropyKernels {
  // Copies up to the first 0xFF that is no byte of data, or to the end, and moves both pointers on.
  // In the file, a data byte 0xFF has a zero stuffed after it, which is dropped. It also stops
  // before four such bytes in a row, which no sound data has, so that none can pass for a marker in
  // Bits. It may write as many bytes as there are to read.
  void (*unstuff)(const uint8_t*& from, const uint8_t* end, uint8_t*& to);

  // Takes kBurst steps with each cursor. Targets differ in how many symbols those read. Cursor i
  // writes its tokens from i * kCursorTokens on.
  void (*read_burst)(const Codebook& codebook, const Bits& bits, Cursors& cursors, Tokens tokens);

  // Gives their number. There are fewer than 65536 tokens.
  int64_t (*find_heads)(Tokens tokens, int64_t count, Head* heads);

  // Writes each value to its place in a block of zeros, and goes on to the next block after a
  // block's last token. Gives the block that it has reached.
  int16_t* (*scatter)(Tokens tokens, int64_t count, int16_t* block);
};

// For each reach that a token can have: its place in a block, and the step to the next token's
// block.
struct ZigzagTable {
  uint8_t places[256];
  int64_t steps[256];
};

extern const ZigzagTable kZigzag;
extern const EntropyKernels kEntropyReference;
extern const PerTarget<const EntropyKernels*> kEntropyKernels;

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_KERNELS_JPEG_ENTROPY_H_
