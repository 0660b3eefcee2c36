#include <fusenorm/executor.h>
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <thread>
#include <vector>

#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

// The counts are plain ints, so the thread sanitizer also checks that ParallelFor orders them.
bool RunsEachOnce(Executor& executor, int64_t count) {
  std::vector<int> runs(count);
  executor.ParallelFor(count, [&](int64_t index) { ++runs.at(index); });
  return runs == std::vector<int>(count, 1);
}

// Calls `body` on all of the pool's threads at once. It would hang if one of them stayed away.
template <typename Body>
void OnEveryThread(ThreadPool& pool, const Body& body) {
  std::atomic<int> arrived{0};
  pool.ParallelFor(pool.Concurrency(), [&](int64_t) {
    ++arrived;
    while (arrived < pool.Concurrency()) std::this_thread::yield();
    body();
  });
}

TEST(ThreadPool, CountsTheCallerAmongItsThreads) {
  for (const int threads : {1, 2, 5}) EXPECT_EQ(ThreadPool(threads).Concurrency(), threads);
  for (const int threads : {0, -1, INT_MIN}) EXPECT_EQ(ThreadPool(threads).Concurrency(), 1);

  ThreadPool pool(4);
  std::atomic<int> on_caller{0};
  const std::thread::id caller = std::this_thread::get_id();
  OnEveryThread(pool, [&] { on_caller += std::this_thread::get_id() == caller ? 1 : 0; });
  EXPECT_EQ(on_caller, 1);
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 4, 9}) {
    ThreadPool pool(threads);
    for (const int64_t count : {0, 1, 2, 3, 4, 5, 64, 1001}) {
      EXPECT_TRUE(RunsEachOnce(pool, count)) << count << " tasks on " << threads << " threads";
    }
    pool.ParallelFor(-1, [](int64_t) { ADD_FAILURE() << "ran a task of a negative count"; });
  }
}

TEST(ThreadPool, RunsManyShortJobsInARow) {
  ThreadPool pool(3);
  for (int job = 0; job < (ShortRun() ? 500 : 20000); ++job) {
    ASSERT_TRUE(RunsEachOnce(pool, 2 + job % 5)) << "job " << job;
  }
}

TEST(ThreadPool, WakesWorkersThatFellAsleep) {
  ThreadPool pool(3);
  for (int round = 0; round < 5; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    std::atomic<int> finished{0};
    const std::thread::id caller = std::this_thread::get_id();
    OnEveryThread(pool, [&] {
      // The caller falls asleep too, waiting for these.
      if (std::this_thread::get_id() != caller) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
      }
      ++finished;
    });
    EXPECT_EQ(finished, 3);
  }
}

TEST(ThreadPool, ANestedCallRunsInline) {
  ThreadPool pool(4);
  std::atomic<int> inline_runs{0};
  OnEveryThread(pool, [&] {
    const std::thread::id outer = std::this_thread::get_id();
    pool.ParallelFor(5, [&](int64_t) {
      pool.ParallelFor(3, [&](int64_t) { inline_runs += std::this_thread::get_id() == outer; });
    });
  });
  EXPECT_EQ(inline_runs, 4 * 5 * 3);
}

TEST(ThreadPool, NestsInsideAnotherPool) {
  ThreadPool outer(3), inner(3);
  OnEveryThread(outer, [&] { EXPECT_TRUE(RunsEachOnce(inner, 100)); });
}

TEST(ThreadPool, ServesManyCallersAtOnce) {
  ThreadPool pool(4), callers(8);
  OnEveryThread(callers, [&] {
    for (int job = 0; job < (ShortRun() ? 50 : 1000); ++job) {
      ASSERT_TRUE(RunsEachOnce(pool, 1 + job % 17));
    }
  });
}

TEST(ThreadPool, CanBeDestroyedAtAnyMoment) {
  for (int round = 0; round < (ShortRun() ? 10 : 200); ++round) {
    ThreadPool pool(4);
    if (round % 2 == 0) continue;
    ASSERT_TRUE(RunsEachOnce(pool, 4));
  }
}

}  // namespace
}  // namespace fusenorm::test
