// What happens once in a process, or to it: the first call, FUSENORM_TARGET, a failure to start
// threads, and changes of affinity.
// Each test runs in a forked child, and this program's own process never calls the library.

#include <fusenorm/fusenorm.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/consumers/known_values.h"
#include "tests/dispatch/in_child.h"

namespace {

std::atomic<int> threads_allowed{INT_MAX};

std::mutex affinities_mutex;
std::vector<cpu_set_t> affinities_set;

}  // namespace

// The program is linked with --wrap for each of these. It is as if every thread ran on CPU 1, and
// were allowed on CPUs 0 to 2.
extern "C" int __wrap_sched_getcpu() { return 1; }

extern "C" int __wrap_sched_getaffinity(pid_t /*thread*/, size_t /*bytes*/, cpu_set_t* set) {
  CPU_ZERO(set);
  for (const int cpu : {0, 1, 2}) CPU_SET(cpu, set);
  return 0;
}

extern "C" int __wrap_sched_setaffinity(pid_t /*thread*/, size_t /*bytes*/, const cpu_set_t* set) {
  const std::lock_guard<std::mutex> lock(affinities_mutex);
  affinities_set.push_back(*set);
  return 0;
}

extern "C" decltype(pthread_create) __real_pthread_create;
extern "C" int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                     void* (*function)(void*), void* argument) {
  if (threads_allowed-- <= 0) return EAGAIN;
  return __real_pthread_create(thread, attributes, function, argument);
}

namespace fusenorm::test {
namespace {

void SetVariable(const char* value) { setenv("FUSENORM_TARGET", value, 1); }

TEST(FirstCall, FromSixteenThreadsAtOnce) {
  EXPECT_TRUE(PassesInChild([] {
    std::atomic<int> waiting{16};
    std::vector<std::thread> threads(16);
    for (size_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::thread([&waiting, i] {
        --waiting;
        while (waiting > 0) std::this_thread::yield();
        const auto check = i % 3 == 0   ? CheckNormalizer
                           : i % 3 == 1 ? CheckPipeline
                                        : CheckGroupNorm;
        EXPECT_EQ(check(nullptr), "");
      });
    }
    for (std::thread& thread : threads) thread.join();
  }));
}

TEST(FirstCall, StartsNoThread) {
  EXPECT_TRUE(PassesInChild([] {
    EXPECT_EQ(CheckKernels(), "");
    EXPECT_EQ(threads_allowed, INT_MAX);
  }));
}

TEST(FirstCall, PrintsNothing) {
  EXPECT_TRUE(PassesInChild([] {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const std::string fault = CheckKernels() + SetTarget("unheard-of").message();
    const std::string errors = testing::internal::GetCapturedStderr();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
    EXPECT_EQ(errors, "");
    EXPECT_EQ(fault.rfind("target is", 0), 0U) << fault;
  }));
}

TEST(TargetVariable, ChoosesTheTargetAtFirstUseOnly) {
  EXPECT_TRUE(PassesInChild([] {
    SetVariable("scalar");
    EXPECT_STREQ(ActiveTarget(), "scalar");
    SetVariable("unheard-of");
    EXPECT_STREQ(ActiveTarget(), "scalar");
    EXPECT_EQ(CheckKernels(), "");
  }));
}

TEST(TargetVariable, EmptyMeansTheBest) {
  EXPECT_TRUE(PassesInChild([] {
    SetVariable("");
    const TargetInfo* best = Targets().begin();
    while (!best->supported) ++best;
    EXPECT_STREQ(ActiveTarget(), best->name);
  }));
}

void ExpectEveryKernelToRefuse(const std::string& name) {
  EXPECT_STREQ(ActiveTarget(), "");
  for (const auto check : {CheckNormalizer, CheckPipeline, CheckGroupNorm}) {
    EXPECT_NE(check(nullptr).find("FUSENORM_TARGET is \"" + name), std::string::npos);
  }
}

TEST(TargetVariable, ANameIsEitherUsedOrRefused) {
  for (const char* name : {"avx512_icl", "avx512", "avx2", "sse4", "neon", "AVX2", " "}) {
    EXPECT_TRUE(PassesInChild([name] {
      SetVariable(name);
      for (const TargetInfo& target : Targets()) {
        if (!target.supported || target.name != std::string(name)) continue;
        EXPECT_STREQ(ActiveTarget(), name);
        return;
      }
      ExpectEveryKernelToRefuse(name);
    })) << name;
  }
}

TEST(TargetVariable, SetTargetOverridesABadName) {
  EXPECT_TRUE(PassesInChild([] {
    SetVariable("fastest");
    EXPECT_FALSE(SetTarget("slowest").ok());
    ExpectEveryKernelToRefuse("fastest");
    EXPECT_TRUE(SetTarget("scalar").ok());
    EXPECT_EQ(CheckKernels(), "");
  }));
}

TEST(ThreadStart, APoolMakesDoWithTheThreadsThatItGets) {
  for (const int allowed : {0, 1, 2}) {
    EXPECT_TRUE(PassesInChild([allowed] {
      threads_allowed = allowed;
      ThreadPool pool(INT_MAX);
      EXPECT_EQ(pool.Concurrency(), 1 + allowed);
      EXPECT_EQ(CheckKernels(&pool), "");
    })) << allowed;
  }
}

void RunOneJobOnBothThreads(ThreadPool& pool) {
  std::atomic<int> arrived{0};
  pool.ParallelFor(2, [&](int64_t) {
    for (++arrived; arrived < 2;) std::this_thread::yield();
  });
}

TEST(PoolPlacement, IsLeftToTheSystemByDefault) {
  EXPECT_TRUE(PassesInChild([] {
    ThreadPool pool(2);
    RunOneJobOnBothThreads(pool);
    EXPECT_EQ(affinities_set.size(), 0U);
  }));
}

TEST(PoolPlacement, OnRequestAWorkerLeavesTheCallersCpuAndKeepsItsAffinity) {
  EXPECT_TRUE(PassesInChild([] {
    ThreadPool pool(2, ThreadPool::Placement::kAwayFromCaller);
    RunOneJobOnBothThreads(pool);
    ASSERT_EQ(affinities_set.size(), 2U);
    EXPECT_EQ(CPU_COUNT(&affinities_set.front()), 2);
    EXPECT_FALSE(CPU_ISSET(1, &affinities_set.front()));
    EXPECT_EQ(CPU_COUNT(&affinities_set.back()), 3);
  }));
}

}  // namespace
}  // namespace fusenorm::test
