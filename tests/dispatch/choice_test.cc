// The choice of a target, as a pure function of a CPU's features and of what was compiled.

#include <gtest/gtest.h>

#include <string>

#include "dispatch/runtime/targets.h"

namespace fusenorm::internal {
namespace {

// Spelled out from the processors' manuals, not taken from the table under test.
constexpr CpuFeatures kCore2 = cpu::kSsse3;
constexpr CpuFeatures kPenryn = kCore2 | cpu::kSse41;
constexpr CpuFeatures kNehalem = kPenryn | cpu::kSse42 | cpu::kPopcnt;
constexpr CpuFeatures kSandyBridge = kNehalem | cpu::kAvx;
constexpr CpuFeatures kPiledriver = kSandyBridge | cpu::kF16c | cpu::kFma | cpu::kBmi1;
constexpr CpuFeatures kHaswell = kPiledriver | cpu::kAvx2 | cpu::kBmi2;
constexpr CpuFeatures kHaswellWithoutXsave = kNehalem | cpu::kBmi1 | cpu::kBmi2;
constexpr CpuFeatures kKnightsLanding = kHaswell | cpu::kAvx512F | cpu::kAvx512Cd;
constexpr CpuFeatures kSkylakeX =
    kKnightsLanding | cpu::kAvx512Vl | cpu::kAvx512Dq | cpu::kAvx512Bw;
constexpr CpuFeatures kIceLake = kSkylakeX | cpu::kAvx512Icl;

PerTarget<bool> Compiled(std::initializer_list<Target> targets) {
  PerTarget<bool> compiled{};
  for (const Target target : targets) compiled.entries[static_cast<int>(target)] = true;
  return compiled;
}

std::string OnX86(CpuFeatures features) {
  return BestTarget(features, Compiled({Target::kAvx512Icl, Target::kAvx512, Target::kAvx2,
                                        Target::kSse4, Target::kScalar}))
      .name;
}

TEST(Choice, FollowsTheGenerationsOfX86) {
  EXPECT_EQ(OnX86(0), "scalar");
  EXPECT_EQ(OnX86(kCore2), "scalar");
  EXPECT_EQ(OnX86(kPenryn), "scalar");
  EXPECT_EQ(OnX86(kNehalem), "sse4");
  EXPECT_EQ(OnX86(kSandyBridge), "sse4");
  EXPECT_EQ(OnX86(kPiledriver), "sse4");
  EXPECT_EQ(OnX86(kHaswellWithoutXsave), "sse4");
  EXPECT_EQ(OnX86(kHaswell), "avx2");
  EXPECT_EQ(OnX86(kKnightsLanding), "avx2");
  EXPECT_EQ(OnX86(kSkylakeX), "avx512");
  EXPECT_EQ(OnX86(kIceLake), "avx512_icl");
}

// A hypervisor may mask any feature, so every subset counts.
TEST(Choice, ATargetNeedsAllItsFeaturesAndThoseBelow) {
  for (CpuFeatures features = kIceLake; features != 0; features = (features - 1) & kIceLake) {
    const auto has = [features](CpuFeatures all) { return (features & all) == all; };
    const char* expected = has(kIceLake)    ? "avx512_icl"
                           : has(kSkylakeX) ? "avx512"
                           : has(kHaswell)  ? "avx2"
                           : has(kNehalem)  ? "sse4"
                                            : "scalar";
    ASSERT_EQ(OnX86(features), expected) << "features " << features;
  }
}

TEST(Choice, ArmNeedsNeon) {
  const PerTarget<bool> arm = Compiled({Target::kNeon, Target::kScalar});
  EXPECT_STREQ(BestTarget(cpu::kNeon, arm).name, "neon");
  EXPECT_STREQ(BestTarget(0, arm).name, "scalar");
}

TEST(Choice, PassesOverTargetsThatWereNotCompiled) {
  EXPECT_STREQ(BestTarget(kSkylakeX, Compiled({Target::kSse4, Target::kScalar})).name, "sse4");
  EXPECT_STREQ(BestTarget(kSkylakeX | cpu::kNeon, Compiled({Target::kScalar})).name, "scalar");
}

}  // namespace
}  // namespace fusenorm::internal
