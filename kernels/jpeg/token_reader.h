// Reads a file's symbols in their order, but at several places at once.
//
// Where a symbol begins is known only from the one before, so one cursor leaves most of a core
// idle. But Huffman codes synchronize themselves: a cursor that starts at a guess reads nonsense
// for a while, and then by chance lands on a true symbol in the true state, after which it stays
// right.
//
// So each *round* starts one cursor where the last round ended, and the others at guesses further
// on. They run until each is well into the next one's stretch. Then the first cursor goes on alone
// until it stands exactly where the second once stood, which proves the second's tokens from there
// on; and so on to the last. A cursor that is never met is dropped. Guesses thus decide only the
// speed.

#ifndef FUSENORM_KERNELS_JPEG_TOKEN_READER_H_
#define FUSENORM_KERNELS_JPEG_TOKEN_READER_H_

#include <cstdint>

#include "kernels/jpeg/entropy.h"

namespace fusenorm::internal::jpeg {

class TokenReader {
 public:
  struct Piece {
    Tokens tokens;
    int64_t count;
  };

  // The bits begin with an MCU.
  void Start(const EntropyKernels& kernels, const Codebook& codebook, const Bits& bits);

  // The next tokens, which may be none, and at most kCursorTokens. They last until the next call.
  // `share` is about how much of the remaining data the caller will want, from 0 to 1. After the
  // last marker come damage tokens without end.
  Piece Next(double share);

 private:
  static constexpr int64_t kMostBursts = kCursorTokens / kBurst;
  static constexpr int64_t kMostBridgeTokens = 256;

  void RunRound(double share);
  Piece TakeOver(int64_t burst);
  Tokens TokensFrom(int64_t first) { return Tokens{values_, reaches_}.From(first); }

  const EntropyKernels* kernels_;
  const Codebook* codebook_;
  Bits bits_;
  Cursor proven_;  // where the tokens that have been given end

  int64_t bursts_;                  // of this round
  Cursors trail_[kMostBursts + 1];  // where the cursors stood before each burst, and after the last
  int next_cursor_;                 // the one to be met
  int64_t next_burst_;              // the first place on its trail that may still be met
  int64_t patience_;                // the steps that may still be taken alone

  // Each cursor's tokens, and then those that are read on the way to a meeting.
  static constexpr int64_t kBridge = kCursors * kCursorTokens;
  uint32_t values_[kBridge + kMostBridgeTokens];
  uint8_t reaches_[kBridge + kMostBridgeTokens];
};

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_KERNELS_JPEG_TOKEN_READER_H_
