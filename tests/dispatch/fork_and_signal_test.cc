// A thread pool across fork, and beside the program's signals.

#include <fusenorm/fusenorm.h>
#include <gtest/gtest.h>
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <memory>
#include <thread>

#include "tests/consumers/known_values.h"
#include "tests/dispatch/in_child.h"

namespace fusenorm::test {
namespace {

TEST(Fork, APoolIsUsedAndDestroyedInTheChild) {
  auto pool = std::make_unique<ThreadPool>(4);
  EXPECT_EQ(CheckKernels(pool.get()), "");
  EXPECT_TRUE(PassesInChild([&] {
    EXPECT_EQ(pool->Concurrency(), 1);
    EXPECT_EQ(CheckKernels(pool.get()), "");
    pool.reset();
  }));
  EXPECT_EQ(pool->Concurrency(), 4);
  EXPECT_EQ(CheckKernels(pool.get()), "");
}

TEST(Fork, WhileAnotherThreadIsInThePool) {
  auto pool = std::make_unique<ThreadPool>(3);
  std::atomic<bool> started{false}, stop{false};
  std::thread other([&] {
    while (!stop) pool->ParallelFor(3, [&](int64_t) { started = true; });
  });
  while (!started) std::this_thread::yield();
  for (int round = 0; round < 10; ++round) {
    EXPECT_TRUE(PassesInChild([&] {
      int64_t sum = 0;
      pool->ParallelFor(5, [&](int64_t index) { sum += index; });
      EXPECT_EQ(sum, 10);
      pool.reset();
    }));
  }
  stop = true;
  other.join();
}

TEST(ThreadPool, LeavesSignalsToTheProgramsOwnThreads) {
  const auto blocks = [](int signal) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    return sigismember(&mask, signal) == 1;
  };
  const bool callers_setting = blocks(SIGTERM);
  const std::thread::id caller = std::this_thread::get_id();
  ThreadPool pool(3);
  std::atomic<int> arrived{0};
  pool.ParallelFor(3, [&](int64_t) {
    for (++arrived; arrived < 3;) std::this_thread::yield();
    EXPECT_EQ(blocks(SIGTERM), std::this_thread::get_id() == caller ? callers_setting : true);
    EXPECT_FALSE(blocks(SIGSEGV));
  });
}

}  // namespace
}  // namespace fusenorm::test
