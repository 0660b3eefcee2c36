#include <fusenorm/fusenorm.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "tests/consumers/known_values.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

const char* BestSupported() {
  for (const TargetInfo& target : Targets()) {
    if (target.supported) return target.name;
  }
  return "";
}

TEST(Targets, ListsThisArchitecturesBestFirst) {
#if defined(__x86_64__)
  const std::vector<std::string> expected = {"avx512_icl", "avx512", "avx2", "sse4", "scalar"};
#elif defined(__aarch64__)
  const std::vector<std::string> expected = {"neon", "scalar"};
#else
  const std::vector<std::string> expected = {"scalar"};
#endif
  EXPECT_EQ(TargetNames(), expected);
}

TEST(Targets, AllBelowASupportedOneAreSupported) {
  const Span<const TargetInfo> targets = Targets();
  EXPECT_TRUE(std::is_partitioned(targets.begin(), targets.end(),
                                  [](const TargetInfo& target) { return !target.supported; }));
  EXPECT_TRUE(targets[targets.size() - 1].supported);
}

// test-all knows each CPU's best target without asking the library.
TEST(Targets, TheBestIsTheOneThisCpuIsKnownToHave) {
  const char* known = std::getenv("FUSENORM_TEST_BEST_TARGET");
  if (known == nullptr) GTEST_SKIP() << "FUSENORM_TEST_BEST_TARGET is not set";
  EXPECT_STREQ(BestSupported(), known);
  EXPECT_STREQ(ActiveTarget(), known);
}

TEST(Targets, SettingSucceedsExactlyWhereSupported) {
  const ScopedTarget restore("scalar");
  for (const std::string name : {"avx512_icl", "avx512", "avx2", "sse4", "neon", "scalar"}) {
    const Span<const TargetInfo> targets = Targets();
    const bool supported = std::any_of(targets.begin(), targets.end(), [&](const TargetInfo& t) {
      return t.name == name && t.supported;
    });
    const std::string before = ActiveTarget();
    const Status status = SetTarget(name.c_str());
    EXPECT_EQ(status.code(), supported ? StatusCode::kOk : StatusCode::kUnsupported) << name;
    EXPECT_EQ(ActiveTarget(), supported ? name : before);
    if (!supported) {
      EXPECT_NE(std::string(status.message()).find(name), std::string::npos) << status.message();
    }
  }
}

TEST(Targets, AnUnknownNameIsRefusedWithTheChoices) {
  const std::string before = ActiveTarget();
  for (const std::string name : {"", "avx", "AVX2", "avx2 ", "sse4.2", "%s%n"}) {
    EXPECT_TRUE(IsInvalid(SetTarget(name.c_str()), {'"' + name + '"', BestSupported(), "scalar"}));
  }
  EXPECT_TRUE(IsInvalid(SetTarget(std::string(4000, 'x').c_str()), {"xxx", "scalar"}));
  EXPECT_TRUE(IsInvalid(SetTarget(nullptr), {"null", "scalar"}));
  EXPECT_EQ(ActiveTarget(), before);
}

FUSENORM_TARGET_SUITE(KnownValues);

TEST_P(KnownValues, ComeFromEveryKernel) { EXPECT_EQ(CheckKernels(), ""); }

}  // namespace
}  // namespace fusenorm::test
