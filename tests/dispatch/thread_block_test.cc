// The block of scratch memory that each thread keeps, which every system's file must support.

#include "dispatch/runtime/thread_block.h"

#include <gtest/gtest.h>

#include <thread>

#include "dispatch/runtime/platform.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

// There are 4096 slots, so with more threads than that, each must give its own back when it ends.
TEST(ThreadBlock, IsKeptForItsOwnThreadAndNoLonger) {
  for (int i = 0; i < (ShortRun() ? 3 : 4200) && !HasFailure(); ++i) {
    std::thread([] {
      EXPECT_EQ(internal::TakeThreadBlock(), nullptr);
      void* block = internal::AllocateBlock(64, 128);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(block) % 64, 0U);
      internal::KeepThreadBlock(block);
      EXPECT_EQ(internal::TakeThreadBlock(), block);
      internal::KeepThreadBlock(block);
    }).join();
  }
}

}  // namespace
}  // namespace fusenorm::test
