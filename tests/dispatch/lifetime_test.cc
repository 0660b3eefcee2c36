// Kernel calls at awkward moments: before and after main, across fork, and while the target
// changes.

#include <fusenorm/fusenorm.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <memory>
#include <string>
#include <thread>

#include "tests/consumers/known_values.h"
#include "tests/dispatch/in_child.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

// The priority puts the constructor before every other in the program, the library's included, and
// the destructor after every other.
struct OutsideMain {
  const std::string fault_before = CheckKernels();

  ~OutsideMain() {
    const std::string fault_after = CheckKernels();
    if (fault_after.empty()) return;
    std::printf("in a global destructor: %s\n", fault_after.c_str());
    std::fflush(stdout);
    _exit(1);
  }
};
[[gnu::init_priority(101)]] const OutsideMain kOutsideMain;

TEST(FirstCall, FromAGlobalConstructor) { EXPECT_EQ(kOutsideMain.fault_before, ""); }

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

TEST(SharedPool, ServesKernelsFromManyCallersAndFromItsOwnTasks) {
  ThreadPool pool(3), callers(4);
  callers.ParallelFor(4, [&](int64_t) { EXPECT_EQ(CheckKernels(&pool), ""); });
  pool.ParallelFor(3, [&](int64_t) { EXPECT_EQ(CheckKernels(&pool), ""); });
}

TEST(SetTarget, MayBeCalledWhileKernelsRun) {
  const ScopedTarget restore("scalar");
  std::atomic<bool> stop{false};
  std::thread switcher([&] {
    while (!stop) {
      for (const TargetInfo& target : Targets()) {
        EXPECT_EQ(SetTarget(target.name).ok(), target.supported);
        std::this_thread::yield();
      }
    }
  });
  ThreadPool pool(2);
  for (int round = 0; round < (ShortRun() ? 2 : 20); ++round) EXPECT_EQ(CheckKernels(&pool), "");
  stop = true;
  switcher.join();
}

}  // namespace
}  // namespace fusenorm::test
