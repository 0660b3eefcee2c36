#include "kernels/jpeg/codebook.h"

#include <algorithm>
#include <numeric>

#include "kernels/jpeg/usual_tables.h"

namespace fusenorm::internal::jpeg {
namespace {

using Entry = LookupTable::Entry;

// The most that 8-bit samples need.
constexpr int kMostValueBits = 11;
constexpr int kEndOfBlockAdvance = kBlockValues - 1, kMostOtherAdvance = 16;
constexpr Entry kNoSymbol = {0, 0, 63, kIdle};

// What a byte in a table says of its symbol.
struct Meaning {
  Meaning(uint8_t byte, bool is_dc)
      : value_bits(is_dc ? byte : byte & 15), advance(is_dc ? 1 : byte / 16 + 1) {
    if (!is_dc && byte == 0) advance = kEndOfBlockAdvance;
    is_valid = value_bits <= kMostValueBits &&
               (value_bits > 0 || byte == 0 || advance == kMostOtherAdvance);
  }

  // A value whose first bit is 0 is negative, and this much less than its bits.
  int NegativeOffset() const { return (1 << value_bits) - 1; }

  int value_bits;
  int advance;
  bool is_valid;
};

// Compilers turn this into vector stores, which they do not for std::fill_n of a struct.
Entry* Fill(Entry* to, ptrdiff_t count, Entry entry) {
  const auto word = BitsAs<uint64_t>(entry);
  for (ptrdiff_t i = 0; i < count; ++i) std::memcpy(to + i, &word, sizeof word);
  return to + count;
}

Entry EntryOf(uint32_t offset, int bits, int advance) {
  return {offset, static_cast<uint8_t>(bits), static_cast<uint8_t>(64 - bits),
          static_cast<uint16_t>(advance)};
}

// Joins each AC symbol that fits an index whole with the one that the index's other bits give.
void MakePairs(const LookupTable& singles, LookupTable& pairs) {
  constexpr int kBits = LookupTable::kBits;
  constexpr int kMostFirstBits = 8;  // so that its value fits a signed byte
  pairs = singles;
  for (uint32_t index = 0, next; index < 1 << kBits; index = next) {
    const Entry first = singles.entries[index];
    const int rest = kBits - first.bits;
    next = index + 1;
    if (first.bits == 0 || first.bits > kMostFirstBits || first.advance == kEndOfBlockAdvance)
      continue;
    next = index + (1 << rest);
    const uint32_t first_bits = index >> rest;
    const uint32_t first_value = (first_bits + first.offset) & 0xFF;
    for (uint32_t i = 0; i < 1U << rest; ++i) {
      // Only if the bits that are not known make no difference.
      const Entry second = singles.entries[i << first.bits];
      const Entry at_most = singles.entries[((i + 1) << first.bits) - 1];
      const int bits = first.bits + second.bits;
      if (second.bits == 0 || BitsAs<uint64_t>(second) != BitsAs<uint64_t>(at_most) ||
          bits > LookupTable::kMostStepBits)
        continue;
      const uint32_t offset = second.offset - (first_bits << second.bits) + (first_value << 16) +
                              (uint32_t{second.advance} << 24);
      pairs.entries[index + i] = EntryOf(offset, bits, first.advance + second.advance);
    }
  }
}

}  // namespace

// The codes count up from 0, and gain a zero at their end with each further bit of length.
bool HuffmanCode::Build(const HuffmanSpec& spec, bool is_dc) {
  symbols_ = spec.symbols.data();
  is_dc_ = is_dc;
  Entry* entry = singles.entries;
  int32_t code = 0, index = 0;
  for (int length = 1; length <= kMostCodeBits; ++length, code *= 2) {
    const int count = spec.counts[length - 1], end = code + count;
    if (end >= 1 << length || index + count > 256) return false;
    code_ends_[length - 1] = static_cast<uint16_t>(end << (kMostCodeBits - length));
    to_symbol_[length - 1] = index - code;
    for (; code < end; ++code, ++index) {
      if (is_dc && symbols_[index] > 15) return false;
      if (length >= LookupTable::kBits) continue;
      const Meaning meaning(symbols_[index], is_dc);
      const int bits = length + meaning.value_bits;
      const bool is_quick = meaning.is_valid && bits <= LookupTable::kMostStepBits;
      // Half of the code's entries are for each sign. A negative value must not borrow from the
      // token's upper half.
      const int negative = meaning.value_bits == 0 ? 0 : 0x10000 - meaning.NegativeOffset();
      for (const int sign : {negative, 0}) {
        const Entry quick = EntryOf(static_cast<uint32_t>(sign - (code << meaning.value_bits)),
                                    bits, meaning.advance);
        entry = Fill(entry, 1 << (LookupTable::kBits - length - 1), is_quick ? quick : kNoSymbol);
      }
    }
  }
  Fill(entry, std::end(singles.entries) - entry, kNoSymbol);
  return true;
}

inline HuffmanCode::Symbol HuffmanCode::Decode(uint64_t window) const {
  const auto top = static_cast<uint16_t>(window >> (64 - kMostCodeBits));
  uint16_t length = 1;
  for (const uint16_t end : code_ends_) length += top >= end;
  if (length > kMostCodeBits) return {};
  const Meaning meaning(symbols_[(top >> (kMostCodeBits - length)) + to_symbol_[length - 1]],
                        is_dc_);
  if (!meaning.is_valid) return {};
  const uint64_t rest = window << length;
  const auto bits = static_cast<int>(rest >> 1 >> (63 - meaning.value_bits));
  const int is_negative = static_cast<int>(~rest >> 63);
  return {length + meaning.value_bits, meaning.advance,
          bits - is_negative * meaning.NegativeOffset()};
}

bool Codebook::Tables::Build(const HuffmanSpec& dc_spec, const HuffmanSpec& ac_spec,
                             bool with_pairs) {
  if (!dc.Build(dc_spec, true) || !ac.Build(ac_spec, false)) return false;
  has_pairs = with_pairs;
  if (has_pairs) MakePairs(ac.singles, ac_pairs);
  return true;
}

// Null if a table breaks the rules. Building takes about as long as decoding a thumbnail, so the
// usual tables are built only once. Equal ones are shared, which also saves room in the first-level
// cache.
const Codebook::Tables* Codebook::TablesFor(const Frame& frame, int component, bool with_pairs) {
  const Component& own = frame.components[component];
  for (int i = 0; i < 2; ++i) {
    if (!(own.dc == kUsualDc[i] && own.ac == kUsualAc[i])) continue;
    static Tables usual[2];
    static const bool is_built = usual[0].Build(kUsualDc[0], kUsualAc[0], true) &&
                                 usual[1].Build(kUsualDc[1], kUsualAc[1], true);
    return is_built ? &usual[i] : nullptr;
  }
  for (int c = 0; c < component; ++c) {
    if (own.dc == frame.components[c].dc && own.ac == frame.components[c].ac) return &tables_[c];
  }
  return tables_[component].Build(own.dc, own.ac, with_pairs) ? &tables_[component] : nullptr;
}

bool Codebook::Build(const Frame& frame, size_t data_bytes) {
  // A smaller file would not repay the time that its pairs take to make.
  const bool with_pairs = data_bytes >= 4096;
  const Tables* shared[3];
  for (int c = 0; c < 3; ++c) {
    shared[c] = c < frame.component_count() ? TablesFor(frame, c, with_pairs) : shared[0];
    if (shared[c] == nullptr) return false;
  }
  // If all share, nothing in the bits tells an MCU's blocks apart, and so neither may the states:
  // cursors that differed only in that would never be found equal.
  const int blocks = shared[1] == shared[0] && shared[2] == shared[0] ? 1 : frame.mcu_blocks();
  for (int block = 0; block < blocks; ++block) {
    const int next_block = (block + 1) % blocks;
    const Tables& own = *(tables_of_blocks_[block] = shared[frame.ComponentOf(block)]);
    State* const plain = plain_ + block * kBlockStates;
    std::iota(plain, plain + kBlockValues, block * kBlockStates);
    std::fill(plain + kBlockValues, plain + kIdle, next_block * kBlockStates);
    std::copy_n(plain, kBlockValues, plain + kIdle);

    // Near a block's end, the first symbol of a pair might be its last.
    constexpr int kNearEnd = kBlockValues - kMostOtherAdvance;
    const LookupTable** const tables = tables_of_ + block * kBlockStates;
    tables[0] = &own.dc.singles;
    std::fill(tables + 1, tables + kNearEnd, own.has_pairs ? &own.ac_pairs : &own.ac.singles);
    std::fill(tables + kNearEnd, tables + kBlockValues, &own.ac.singles);
    std::fill(tables + kBlockValues, tables + kIdle,
              &shared[frame.ComponentOf(next_block)]->dc.singles);
    std::copy_n(tables, kBlockValues, tables + kIdle);
  }
  return true;
}

inline const HuffmanCode& Codebook::CodeOf(State state) const {
  const Tables& tables = *tables_of_blocks_[state / kBlockStates];
  return state % kBlockStates == 0 ? tables.dc : tables.ac;
}

Token Codebook::Step(const Bits& bits, Cursor& cursor) const {
  const uint64_t window = bits.Peek(cursor.position);
  const Entry& entry = CodeOf(cursor.state).singles(window);
  if (entry.bits == 0) return StepSlowly(bits, cursor);
  const State reach = cursor.state + entry.advance;
  cursor = {cursor.position + entry.bits, Plain(reach)};
  return {static_cast<uint32_t>(window >> entry.other_bits) + entry.offset,
          static_cast<uint8_t>(reach)};
}

Token Codebook::StepSlowly(const Bits& bits, Cursor& cursor) const {
  const HuffmanCode::Symbol symbol = CodeOf(cursor.state).Decode(bits.Peek(cursor.position));
  if (symbol.bits > 0) {
    const State reach = cursor.state + symbol.advance;
    cursor = {cursor.position + symbol.bits, Plain(reach)};
    return {static_cast<uint16_t>(symbol.value), static_cast<uint8_t>(reach)};
  }
  // Go on after the ones that begin at the next byte. That is right for a marker. After damage it
  // serves a cursor that has only guessed where symbols begin, as well as any other place would.
  const uint64_t first = (cursor.position + 7) / 8, end = bits.end / 8;
  uint64_t byte = first;
  while (byte < end && bits.bytes[byte] == 0xFF) ++byte;
  const bool is_marker = cursor.state % kBlockStates == 0 && byte - first == Bits::kMarkerOnes;
  cursor = {8 * std::min(byte + 1, end), 0};
  return {is_marker ? kMarkerValue : kDamageValue, 1};
}

}  // namespace fusenorm::internal::jpeg
