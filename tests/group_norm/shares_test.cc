// How threads share a range of work.

#include "dispatch/group_norm/shares.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <vector>

#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

using internal::Interval;
using internal::group_norm::ForEachShare;
using internal::group_norm::kMostWorkers;

TEST(Shares, CoverTheRangeOnce) {
  ThreadPool pool(4);
  for (const int64_t workers : {int64_t{1}, int64_t{2}, int64_t{3}, int64_t{7}, kMostWorkers}) {
    for (const int64_t size : {0, 1, 2, 5, 33, 127, 5000}) {
      std::vector<std::atomic<int>> visits(size + 20);
      std::vector<std::atomic<bool>> is_busy(workers);
      ForEachShare(&pool, workers, {10, 10 + size}, [&](int64_t worker, Interval share) {
        EXPECT_FALSE(is_busy.at(worker).exchange(true)) << "its scratch would be used twice";
        EXPECT_GT(share.size(), 0);
        for (int64_t i = share.begin; i < share.end; ++i) ++visits.at(i);
        is_busy.at(worker) = false;
      });
      for (int64_t i = 0; i < size + 20; ++i) {
        ASSERT_EQ(visits[i], i >= 10 && i < 10 + size ? 1 : 0)
            << "item " << i << " of " << size << ", on " << workers << " workers";
      }
    }
  }
}

// The last worker runs alone here, as if the others were slow to wake.
TEST(Shares, AWorkerDoesItsOwnPartFirstAndThenHelpsFromTheBack) {
  BackwardExecutor last_first(3);
  std::vector<std::vector<int64_t>> taken(3);
  ForEachShare(&last_first, 3, {0, 9},
               [&](int64_t worker, Interval share) { taken.at(worker).push_back(share.begin); });
  EXPECT_EQ(taken, (std::vector<std::vector<int64_t>>{{0}, {3}, {6, 7, 8, 5, 4, 2, 1}}));
}

}  // namespace
}  // namespace fusenorm::test
