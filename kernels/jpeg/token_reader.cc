#include "kernels/jpeg/token_reader.h"

#include <algorithm>

namespace fusenorm::internal::jpeg {
namespace {

// From one cursor's start to the next one's. A shorter stretch would not repay a guess, and at the
// longest a round's tokens fit the second-level cache.
constexpr uint64_t kLeastStretchBits = 2048, kMostStretchBits = 65536;
// How far a cursor runs into the next one's stretch. Most have fallen into step by then.
constexpr uint64_t kOverlapBits = 2048;

}  // namespace

void TokenReader::Start(const EntropyKernels& kernels, const Codebook& codebook, const Bits& bits) {
  kernels_ = &kernels;
  codebook_ = &codebook;
  bits_ = bits;
  proven_ = {0, 0};
  next_cursor_ = kCursors;
}

void TokenReader::RunRound(double share) {
  const auto wanted =
      static_cast<uint64_t>(share * static_cast<double>(bits_.end - proven_.position));
  const uint64_t stretch = std::min(wanted / kCursors, kMostStretchBits);
  Cursors cursors;
  cursors.fill(proven_);
  for (int i = 1; i < kCursors && stretch >= kLeastStretchBits; ++i)
    cursors[i] = {proven_.position + i * stretch, 0};
  trail_[0] = cursors;
  const auto is_done = [&] {
    bool have_overlapped = true;
    for (int i = 0; i + 1 < kCursors; ++i)
      have_overlapped &= cursors[i].position >= trail_[0][i + 1].position + kOverlapBits;
    return have_overlapped || cursors.back().position >= bits_.end;
  };
  bursts_ = 0;
  do {
    kernels_->read_burst(*codebook_, bits_, cursors, TokensFrom(bursts_ * kBurst));
    trail_[++bursts_] = cursors;
  } while (bursts_ < kMostBursts && !is_done());
  // Where the bits repeat, as in a flat image, a guess may never fall into step. Past this point a
  // new round gets on more quickly than a cursor alone does.
  patience_ = kMostBridgeTokens + bursts_ * kBurst / 4;
  next_cursor_ = 0;
  next_burst_ = 0;
}

// Gives the next cursor's tokens from this burst on.
TokenReader::Piece TokenReader::TakeOver(int64_t burst) {
  const Tokens tokens = TokensFrom(next_cursor_ * kCursorTokens + burst * kBurst);
  proven_ = trail_[bursts_][next_cursor_++];
  next_burst_ = 0;
  return {tokens, (bursts_ - burst) * kBurst};
}

TokenReader::Piece TokenReader::Next(double share) {
  if (next_cursor_ == kCursors) RunRound(share);
  const Tokens bridge = TokensFrom(kBridge);
  int64_t count = 0;
  while (count < kMostBridgeTokens && next_cursor_ < kCursors) {
    const Cursor& place = trail_[next_burst_][next_cursor_];
    if (place == proven_) {
      if (count > 0) break;
      return TakeOver(next_burst_);
    }
    if (place.position >= proven_.position) {
      bridge.Set(count++, codebook_->Step(bits_, proven_));
      if (--patience_ == 0) next_cursor_ = kCursors;
    } else if (++next_burst_ > bursts_) {
      ++next_cursor_;
      next_burst_ = 0;
    }
  }
  return {bridge, count};
}

}  // namespace fusenorm::internal::jpeg
