// Bad input gets an error that names the cause, and nothing is written.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tests/group_norm/example.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

// Good arguments for (2, 6, 5) in 3 groups, for a test to spoil.
class GroupNormErrors : public testing::Test {
 protected:
  using Words = std::initializer_list<std::string>;

  struct Memory {
    float x[64];
    float y[64];
    float dy[64];
    float gamma[8];
    float beta[8];
    float dgamma[8];
    float dbeta[8];
    Moments moments[8];
  };

  GroupNormErrors() {
    std::memset(static_cast<void*>(&m_), 0x3E, sizeof(m_));
    std::fill_n(m_.moments, 8, Moments{10, 0, 1});
    Reset();
  }

  void Reset() {
    spec_ = SpecOf({2, 6, 5, 3});
    t_ = {{m_.x, 240}, {m_.y, 240}, {m_.gamma, 24}, {m_.beta, 24}, {m_.moments, 6}};
    g_ = {t_.x, t_.gamma, t_.beta, t_.moments, {m_.dy, 240}, t_.y, {m_.dgamma, 24}, {m_.dbeta, 24}};
  }

  template <typename Call>
  testing::AssertionResult Refuses(const Call& call, Words words) {
    const auto bytes = [&] { return std::string(reinterpret_cast<const char*>(&m_), sizeof(m_)); };
    const std::string before = bytes();
    const Status status = call();
    if (bytes() != before) return testing::AssertionFailure() << "memory was written";
    return IsInvalid(status, words);
  }

  testing::AssertionResult ForwardRefuses(Words words) {
    return Refuses([&] { return GroupNorm(spec_, t_); }, words);
  }
  testing::AssertionResult MomentsRefuses(Words words) {
    return Refuses([&] { return GroupMoments(spec_, t_.x, t_.moments); }, words);
  }
  testing::AssertionResult ApplyRefuses(Words words) {
    return Refuses([&] { return GroupNormApply(spec_, t_, g_.moments); }, words);
  }
  testing::AssertionResult BackwardRefuses(Words words) {
    return Refuses([&] { return GroupNormBackward(spec_, g_); }, words);
  }

  // Checks every call, and makes the arguments good again.
  void ExpectAllRefuse(Words words) {
    EXPECT_TRUE(ForwardRefuses(words));
    EXPECT_TRUE(MomentsRefuses(words));
    EXPECT_TRUE(ApplyRefuses(words));
    EXPECT_TRUE(BackwardRefuses(words));
    Reset();
  }

  Memory m_;
  GroupNormSpec spec_;
  GroupNormTensors t_;
  GroupNormGradients g_;
};

TEST_F(GroupNormErrors, NoneForTheGoodArguments) {
  EXPECT_TRUE(IsOk(GroupNormApply(spec_, t_, g_.moments)));
  EXPECT_TRUE(IsOk(GroupNormBackward(spec_, g_)));
  EXPECT_TRUE(IsOk(GroupMoments(spec_, t_.x, t_.moments)));
  const float past_the_end = m_.y[60];
  t_.y.bytes = sizeof(m_.y);
  EXPECT_TRUE(IsOk(GroupNorm(spec_, t_)));
  EXPECT_EQ(m_.y[60], past_the_end);
}

TEST_F(GroupNormErrors, GroupsThatDoNotDivideTheChannels) {
  for (const int64_t groups : {0, 4, 7, -3}) {
    spec_.groups = groups;
    ExpectAllRefuse({"groups is " + std::to_string(groups), "6 channels"});
  }
}

TEST_F(GroupNormErrors, SizesThatAreNegativeOrOverflow) {
  spec_.spatial = -5;
  ExpectAllRefuse({"spatial is -5"});
  spec_ = SpecOf({1 << 22, 1 << 22, 1 << 22});
  ExpectAllRefuse({"batch 4194304", "channels 4194304", "spatial 4194304", "overflow"});
  spec_ = SpecOf({INT64_MAX, 6, 0, 3});
  ExpectAllRefuse({"overflow"});
  spec_ = SpecOf({2, 0, 5, INT64_MAX});
  ExpectAllRefuse({"overflow"});
}

TEST_F(GroupNormErrors, AnUnusableEpsilon) {
  spec_.epsilon = -1;
  ExpectAllRefuse({"epsilon is -1"});
  spec_.epsilon = NAN;
  ExpectAllRefuse({"epsilon is nan"});
  spec_.epsilon = INFINITY;
  ExpectAllRefuse({"epsilon is inf"});
}

TEST_F(GroupNormErrors, EnumsAndPartsOutOfRange) {
  spec_.dtype = DType::kU8;
  ExpectAllRefuse({"dtype is kU8"});
  spec_.weight_dtype = static_cast<DType>(9);
  ExpectAllRefuse({"weight_dtype is 9"});
  spec_.weight_dtype = DType::kF16;
  ExpectAllRefuse({"weight_dtype is kF16"});
  spec_.layout = static_cast<Layout>(-1);
  ExpectAllRefuse({"layout is -1"});
  spec_.activation = static_cast<Activation>(3);
  ExpectAllRefuse({"activation is 3"});
  spec_.part = {2, 2};
  ExpectAllRefuse({"part is {2, 2}"});
  spec_.part = {-1, 2};
  ExpectAllRefuse({"part is {-1, 2}"});
}

TEST_F(GroupNormErrors, TensorsThatAreShortNullOrMisaligned) {
  g_.x = t_.x = {m_.x, 239};
  ExpectAllRefuse({"x has 239 bytes", "240"});
  g_.x = t_.x = {nullptr, 240};
  ExpectAllRefuse({"x is null"});
  g_.x = t_.x = {reinterpret_cast<const char*>(m_.x) + 2, 240};
  ExpectAllRefuse({"x is at", "aligned"});
  spec_.layout = Layout::kNC4HW4;
  ExpectAllRefuse({"x has 240 bytes", "320"});
  t_.y = {};
  g_.dx.bytes = 236;
  EXPECT_TRUE(ForwardRefuses({"y is null"}));
  EXPECT_TRUE(ApplyRefuses({"y is null"}));
  EXPECT_TRUE(BackwardRefuses({"dx has 236 bytes"}));
  g_.dy = {};
  EXPECT_TRUE(BackwardRefuses({"dy is null"}));
}

TEST_F(GroupNormErrors, WeightsOfAnotherSizeOrType) {
  g_.gamma = t_.gamma = {m_.gamma, 12};
  EXPECT_TRUE(ForwardRefuses({"gamma has 12 bytes", "24", "6 channels"}));
  EXPECT_TRUE(BackwardRefuses({"gamma has 12 bytes", "24", "6 channels"}));
  spec_.dtype = DType::kF16;
  EXPECT_TRUE(ApplyRefuses({"beta has 24 bytes", "12", "weight_dtype"}));
  Reset();
  g_.dbeta.bytes = 20;
  EXPECT_TRUE(BackwardRefuses({"dbeta has 20 bytes"}));
  g_.dgamma.data = nullptr;
  EXPECT_TRUE(BackwardRefuses({"dgamma is null"}));
}

TEST_F(GroupNormErrors, MomentsThatAreMissingOrOfAnotherShape) {
  g_.moments = t_.moments = {m_.moments, 7};
  ExpectAllRefuse({"moments has 7 entries", "expected 6"});
  g_.moments = t_.moments = {};
  EXPECT_TRUE(MomentsRefuses({"moments has 0 entries"}));
  EXPECT_TRUE(ApplyRefuses({"moments has 0 entries"}));
  EXPECT_TRUE(BackwardRefuses({"moments has 0 entries"}));
  Reset();
  m_.moments[5].count = 20;
  EXPECT_TRUE(BackwardRefuses({"moments[5].count is 20", "expected 10"}));
  m_.moments[5].count = 0;
  EXPECT_TRUE(ApplyRefuses({"moments[5].count is 0"}));
  m_.moments[4].variance = -2;
  EXPECT_TRUE(ApplyRefuses({"moments[4].variance is -2"}));
  EXPECT_TRUE(BackwardRefuses({"moments[4].variance is -2"}));
}

TEST_F(GroupNormErrors, ForwardBuffersThatOverlap) {
  t_.y.data = m_.x + 1;
  EXPECT_TRUE(ForwardRefuses({"y (", "partly overlaps", "of x"}));
  Reset();
  t_.beta.data = m_.y + 59;
  EXPECT_TRUE(ForwardRefuses({"y (", "overlaps beta"}));
  Reset();
  t_.x.data = m_.gamma;
  EXPECT_TRUE(ForwardRefuses({"moments (", "overlaps x"}));
  EXPECT_TRUE(MomentsRefuses({"moments (", "overlaps x"}));
  Reset();
  t_.gamma = t_.beta = {};
  t_.y.data = m_.gamma;
  EXPECT_TRUE(ApplyRefuses({"y (", "overlaps moments"}));
}

TEST_F(GroupNormErrors, BackwardBuffersThatOverlap) {
  g_.dx.data = m_.dy + 1;
  EXPECT_TRUE(BackwardRefuses({"dx (", "partly overlaps", "of dy"}));
  g_.dx.data = m_.x;
  EXPECT_TRUE(BackwardRefuses({"dx (", "overlaps x"}));
  Reset();
  g_.dgamma.data = m_.gamma;
  EXPECT_TRUE(BackwardRefuses({"dgamma (", "overlaps gamma"}));
  Reset();
  g_.dbeta = g_.dgamma;
  EXPECT_TRUE(BackwardRefuses({"dbeta (", "overlaps dgamma"}));
}

}  // namespace
}  // namespace fusenorm::test
