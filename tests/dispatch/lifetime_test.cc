// Kernel calls at awkward moments: before and after main, and while the target
// changes.

#include <fusenorm/fusenorm.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "tests/consumers/known_values.h"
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
    std::_Exit(1);
  }
};
[[gnu::init_priority(101)]] const OutsideMain kOutsideMain;

TEST(FirstCall, FromAGlobalConstructor) { EXPECT_EQ(kOutsideMain.fault_before, ""); }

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
