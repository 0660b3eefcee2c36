// A fixture whose tests run once on each target that is compiled in.

#ifndef FUSENORM_TESTS_SUPPORT_TARGET_TEST_H_
#define FUSENORM_TESTS_SUPPORT_TARGET_TEST_H_

#include <fusenorm/fusenorm.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "tests/support/scoped_cpu_family.h"

namespace fusenorm::test {

// Makes the parameter the active target, or skips if the CPU lacks it.
class TargetTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

 private:
  std::string before_;
  // So that every CPU runs the loops that stream, and those that go downwards through memory.
  const ScopedCpuFamily family_{CpuFamily::kAmd};
};

std::vector<std::string> TargetNames();

// For a fixture derived from TargetTest. Its tests are named Targets/Suite.Test/avx2, and so on.
#define FUSENORM_INSTANTIATE_ON_TARGETS(Suite)                                                 \
  INSTANTIATE_TEST_SUITE_P(Targets, Suite, testing::ValuesIn(::fusenorm::test::TargetNames()), \
                           [](const auto& target) { return target.param; })

// Declares such a suite for TEST_P, with no fixture of its own.
#define FUSENORM_TARGET_SUITE(Suite)                    \
  class Suite : public ::fusenorm::test::TargetTest {}; \
  FUSENORM_INSTANTIATE_ON_TARGETS(Suite)

// Switches target for a scope, to ask the scalar reference for instance.
class ScopedTarget {
 public:
  explicit ScopedTarget(const char* name);
  ScopedTarget(const ScopedTarget&) = delete;
  ScopedTarget& operator=(const ScopedTarget&) = delete;
  ~ScopedTarget();

 private:
  std::string before_;
};

// Whether FUSENORM_TEST_SHORT asks for the short form of the sweeps, for emulators.
bool ShortRun();

// Whether FUSENORM_TEST_HUGE asks for the tests past 2^31 elements, which take gigabytes.
bool HugeRun();

testing::AssertionResult IsOk(const Status& status);

// A kInvalidArgument error whose message holds all the words.
testing::AssertionResult IsInvalid(const Status& status, std::initializer_list<std::string> words);

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_SUPPORT_TARGET_TEST_H_
