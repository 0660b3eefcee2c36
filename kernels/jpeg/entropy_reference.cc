#include <algorithm>

#include "kernels/jpeg/entropy.h"

namespace fusenorm::internal::jpeg {
namespace {

// The zigzag runs along each diagonal in turn, up the even ones and down the odd ones.
constexpr ZigzagTable MakeZigzag() {
  ZigzagTable table = {};
  // An end-of-block symbol has the value 0, and the last coefficient is still 0 when it comes.
  // An idle step's value means nothing, but a block's last token always replaces it. A run of zeros
  // that leads past the block's end puts its value there too, as in libjpeg.
  for (int reach = 0; reach < 256; ++reach) {
    table.places[reach] = PlaceOf(kBlockSide - 1, kBlockSide - 1);
    table.steps[reach] = reach >= kBlockValues && reach < kIdle ? kBlockValues : 0;
  }
  int reach = 0;
  for (int diagonal = 0; diagonal < 2 * kBlockSide - 1; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int row = diagonal % 2 == 0 ? diagonal - i : i, column = diagonal - row;
      if (row >= kBlockSide || column >= kBlockSide) continue;
      table.places[++reach] = static_cast<uint8_t>(PlaceOf(row, column));
    }
  }
  return table;
}

void Unstuff(const uint8_t*& from, const uint8_t* end, uint8_t*& to) {
  constexpr uint8_t kStuffed[] = {0xFF, 0, 0xFF, 0, 0xFF, 0, 0xFF, 0};
  while (from < end) {
    const uint8_t byte = *from;
    if (byte == 0xFF) {
      const auto matching = std::mismatch(from, end, kStuffed, std::end(kStuffed)).first - from;
      if (matching < 2 || matching == sizeof kStuffed) return;
      ++from;
    }
    ++from;
    *to++ = byte;
  }
}

void ReadBurst(const Codebook& codebook, const Bits& bits, Cursors& cursors, Tokens tokens) {
  for (int i = 0; i < kCursors; ++i) {
    for (int step = 0; step < kBurst; ++step)
      tokens.Set(i * kCursorTokens + step, codebook.StepSlowly(bits, cursors[i]));
  }
}

int64_t FindHeads(Tokens tokens, int64_t count, Head* heads) {
  int64_t found = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (tokens.reaches[i] == 1) heads[found++] = static_cast<Head>(i);
  }
  return found;
}

int16_t* Scatter(Tokens tokens, int64_t count, int16_t* block) {
  for (int64_t i = 0; i < count; ++i) {
    const uint32_t values = tokens.values[i], reach = tokens.reaches[i];
    block[kZigzag.places[reach - (values >> 24)]] = FirstValueOf(values);
    block[kZigzag.places[reach]] = static_cast<int16_t>(values);
    block += kZigzag.steps[reach];
  }
  return block;
}

}  // namespace

constexpr ZigzagTable kZigzag = MakeZigzag();
const EntropyKernels kEntropyReference = {&Unstuff, &ReadBurst, &FindHeads, &Scatter};

}  // namespace fusenorm::internal::jpeg
