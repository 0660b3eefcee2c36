// Even shares of a range of work, for parts and for threads.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_SHARES_H_
#define FUSENORM_DISPATCH_GROUP_NORM_SHARES_H_

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "dispatch/runtime/float_mode.h"
#include "fusenorm/executor.h"
#include "fusenorm/group_norm.h"
#include "kernels/interval.h"

namespace fusenorm::internal::group_norm {

using Part = GroupNormSpec::Part;

// With fewer elements than this, another thread costs more than it saves.
inline constexpr int64_t kElementsPerWorker = 16384;
// Each has a cache line on the caller's stack. Far fewer already use up the memory's bandwidth.
inline constexpr int64_t kMostWorkers = 128;

// A part's even share of 0 to `total`.
inline Interval ShareOf(int64_t total, Part part) {
  if (part.count == 1) return {0, total};
  const int64_t least = total / part.count;
  const int64_t longer = total % part.count;
  const int64_t begin = part.index * least + std::min(part.index, longer);
  return {begin, begin + least + (part.index < longer ? 1 : 0)};
}

// The same, of any interval.
inline Interval ShareOf(Interval range, Part part) {
  const Interval share = ShareOf(range.size(), part);
  return {range.begin + share.begin, range.begin + share.end};
}

// Deals out one worker's shares: to that worker from the first on, and to helpers from the last
// back. Each deck has a cache line to itself, so its owner is not slowed by the others'.
class alignas(64) Deck {
 public:
  static constexpr int64_t kNone = -1;

  // The owner has taken share 0 already, so that every worker runs at least one.
  void Reset() { taken_.store(1, std::memory_order_relaxed); }

  // Which of the `count` shares to run next, or kNone.
  int64_t Take(int64_t count, bool as_owner) {
    uint32_t taken = taken_.load(std::memory_order_relaxed);
    for (;;) {
      const int64_t from_front = taken % kOneFromBack, from_back = taken / kOneFromBack;
      if (from_front + from_back == count) return kNone;
      if (taken_.compare_exchange_weak(taken, taken + (as_owner ? 1 : kOneFromBack),
                                       std::memory_order_relaxed)) {
        return as_owner ? from_front : count - 1 - from_back;
      }
    }
  }

 private:
  static constexpr uint32_t kOneFromBack = 1 << 16;

  std::atomic<uint32_t> taken_;  // both counts
};

// Calls body(worker, share) on shares that cover `range`, in the default floating-point mode.
//
// Each worker owns an even part of the range, and helps the others only when that is done. So it
// goes through memory in order, and in a second pass finds the same data in its own cache. Two
// threads take 5 to 15% less time for it than if any took the next share (Zen 3 and 5).
template <typename Body>
void ForEachShare(Executor* executor, int64_t workers, Interval range, const Body& body) {
  constexpr int64_t kSharesPerWorker = 16;
  workers = std::min(workers, range.size());
  if (workers == 0) return;
  if (workers == 1) {
    const DefaultFloatMode mode;
    return body(0, range);
  }
  Deck decks[kMostWorkers];
  for (int64_t owner = 0; owner < workers; ++owner) decks[owner].Reset();
  executor->ParallelFor(workers, [&](int64_t worker) {
    const DefaultFloatMode mode;
    for (int64_t turn = 0; turn < workers; ++turn) {
      const int64_t owner = worker - turn + (turn > worker ? workers : 0);
      const Interval owned = ShareOf(range, {owner, workers});
      const int64_t count = std::min(kSharesPerWorker, owned.size());
      const auto take = [&] {
        return count == 1 ? Deck::kNone : decks[owner].Take(count, turn == 0);
      };
      for (int64_t index = turn == 0 ? 0 : take(); index != Deck::kNone; index = take()) {
        body(worker, ShareOf(owned, {index, count}));
      }
    }
  });
}

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_SHARES_H_
