// Turns a file's Huffman tables into a state machine whose steps need no branch.
//
// A block is a DC symbol and then AC symbols, up to an end-of-block symbol or the last coefficient.
// Each symbol is a code and then some bits of a value. Which table holds the next code depends on
// the *state*: the block within the MCU, and how many of its coefficients have been passed.

#ifndef FUSENORM_KERNELS_JPEG_CODEBOOK_H_
#define FUSENORM_KERNELS_JPEG_CODEBOOK_H_

#include <cstdint>
#include <cstring>

#include "kernels/jpeg/frame.h"

namespace fusenorm::internal::jpeg {

// A state is kBlockStates times the block, plus the coefficients. A symbol adds its *advance* to
// it. That may lead past the block's end, and such a state stands for the start of the next block.
using State = uint64_t;
inline constexpr State kBlockStates = 256;
// The advance of a lookup that gives no symbol. It leads to a state that stands for the same one.
inline constexpr int kIdle = 2 * kBlockValues;

// What a step has read: one symbol, or two short AC symbols.
//
// `reach` is the low byte of the state that the step has led to. It is 1 after a DC symbol, from 64
// on after a block's last symbol, and from kIdle on after no symbol at all.
//
// The low 16 bits of `values` are the last symbol's value. With two symbols, the next byte is the
// first one's value, and the top byte is the second one's advance. Otherwise those are 0.
struct Token {
  uint32_t values;
  uint8_t reach;
};

constexpr int16_t FirstValueOf(uint32_t values) {
  return static_cast<int16_t>(static_cast<int32_t>(values << 8) >> 24);
}

// Where no code fits, a step gives what looks like a DC symbol, with a value that none has.
inline constexpr uint32_t kMarkerValue = 0x4000;  // an interval has ended after a whole block
inline constexpr uint32_t kDamageValue = 0x4001;

// The compressed data without its stuffed zeros. Each marker has become kMarkerOnes bytes of ones
// and a zero byte. No code is all ones, so markers need no test of their own in the quick loop. And
// no symbol is long enough to run into a marker and come out at its other side.
struct Bits {
  static constexpr int kMarkerOnes = 6;
  // After the last marker lie this many more bytes of ones, in which no step gets further.
  static constexpr int kPadding = 16;

  // Eight bytes, the first one at the top.
  static uint64_t Load(const uint8_t* from) {
    uint64_t word;
    std::memcpy(&word, from, sizeof word);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(word) : word;
  }
  // At least 57 bits from `position` on.
  uint64_t Peek(uint64_t position) const { return Load(bytes + position / 8) << position % 8; }

  const uint8_t* bytes;
  uint64_t end;  // the position after the last marker
};

// All that decides the symbols from here on. The state stands for no other.
struct Cursor {
  bool operator==(const Cursor& other) const {
    return position == other.position && state == other.state;
  }

  uint64_t position;  // in bits
  State state;
};

// Gives a step from the top bits of `window`, if they hold each code and each value's sign.
struct LookupTable {
  static constexpr int kBits = 11;
  // The most that such a step takes.
  static constexpr int kMostStepBits = 18;

  // The token's values are `(window >> other_bits) + offset`.
  struct Entry {
    uint32_t offset;
    uint8_t bits;  // 0 if the lookup gives no symbol
    uint8_t other_bits;
    uint16_t advance;
  };

  const Entry& operator()(uint64_t window) const { return entries[window >> (64 - kBits)]; }

  Entry entries[1 << kBits];
};

// One of the file's tables.
class HuffmanCode {
 public:
  struct Symbol {
    int bits;  // 0 if no code fits
    int advance;
    int value;
  };

  // False if the table breaks the standard's rules.
  bool Build(const HuffmanSpec& spec, bool is_dc);

  // The slow way, for any symbol at the top of `window`.
  Symbol Decode(uint64_t window) const;

  LookupTable singles;

 private:
  // For each length from 1 on: the first 16 bits that begin with no code of that length or less,
  // and what leads from a code to its place among the symbols.
  uint16_t code_ends_[kMostCodeBits];
  int32_t to_symbol_[kMostCodeBits];
  const uint8_t* symbols_;
  bool is_dc_;
};

class Codebook {
 public:
  // False if a table breaks the standard's rules. The frame must outlive this.
  bool Build(const Frame& frame, size_t data_bytes);

  // For any state that an advance leads to: its table, and the state that it stands for.
  const LookupTable& TableOf(State state) const { return *tables_of_[state]; }
  State Plain(State state) const { return plain_[state]; }

  // Both read one symbol, whatever the bits are. The first tries a lookup.
  Token Step(const Bits& bits, Cursor& cursor) const;
  Token StepSlowly(const Bits& bits, Cursor& cursor) const;

 private:
  struct Tables {
    bool Build(const HuffmanSpec& dc_spec, const HuffmanSpec& ac_spec, bool with_pairs);

    HuffmanCode dc;
    HuffmanCode ac;
    LookupTable ac_pairs;
    bool has_pairs;
  };

  const Tables* TablesFor(const Frame& frame, int component, bool with_pairs);
  const HuffmanCode& CodeOf(State state) const;

  const LookupTable* tables_of_[kMostMcuBlocks * kBlockStates];
  State plain_[kMostMcuBlocks * kBlockStates];
  const Tables* tables_of_blocks_[kMostMcuBlocks];
  Tables tables_[3];
};

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_KERNELS_JPEG_CODEBOOK_H_
