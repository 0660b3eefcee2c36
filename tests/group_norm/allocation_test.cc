// When the GroupNorm calls allocate, how much, and what they do if they cannot.

#include "tests/group_norm/example.h"
#include "tests/support/allocations.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(GroupNormAllocation);

constexpr uint16_t kUnwritten = 0x4242;

// The arguments of both directions, in bfloat16.
struct Arguments {
  Arguments(const Shape& shape, Layout layout)
      : spec(SpecOf(shape, DType::kBF16, layout)),
        x(shape.batch * shape.channels * shape.spatial),
        out(x.size(), kUnwritten),
        dgamma(shape.channels, kUnwritten),
        moments(shape.batch * shape.groups,
                {static_cast<double>(x.size()) / (shape.batch * shape.groups), 0, 1}) {
    for (size_t i = 0; i < x.size(); ++i) x[i] = 0x3F00 + i % 251;
  }

  Status Forward() {
    return GroupNorm(spec,
                     {{x.data(), x.size() * 2}, {out.data(), out.size() * 2}, {}, {}, moments});
  }

  Status Backward() {
    GroupNormGradients g;
    g.x = g.dy = {x.data(), x.size() * 2};
    g.moments = moments;
    g.dx = {out.data(), out.size() * 2};
    g.dgamma = {dgamma.data(), dgamma.size() * 2};
    return GroupNormBackward(spec, g);
  }

  GroupNormSpec spec;
  std::vector<uint16_t> x;
  std::vector<uint16_t> out;
  std::vector<uint16_t> dgamma;
  std::vector<Moments> moments;
};

TEST_P(GroupNormAllocation, AWarmThreadAllocatesNothing) {
  Arguments arguments({2, 8, 50, 2}, Layout::kNHWC);
  bool ok = false;
  const auto run = [&] { ok = arguments.Forward().ok() && arguments.Backward().ok(); };
  run();
  EXPECT_EQ(AllocationsOf(run).count, 0);
  EXPECT_TRUE(ok);
}

TEST_P(GroupNormAllocation, AFailureIsReportedWithNothingWritten) {
  Arguments arguments({2, 8, 50, 2}, Layout::kNCHW);
  Status status;
  ColdAllocationsOf([&] { status = arguments.Backward(); }, /*allowed=*/0);
  EXPECT_EQ(status.code(), StatusCode::kOutOfMemory);
  if (GetParam() != "scalar") {  // whose forward call needs no scratch
    ColdAllocationsOf([&] { status = arguments.Forward(); }, /*allowed=*/0);
    EXPECT_EQ(status.code(), StatusCode::kOutOfMemory);
  }
  EXPECT_EQ(arguments.out, std::vector<uint16_t>(800, kUnwritten));
  EXPECT_EQ(arguments.dgamma, std::vector<uint16_t>(8, kUnwritten));
  EXPECT_EQ(arguments.moments[0].variance, 1);
}

TEST_P(GroupNormAllocation, ScratchIsASmallFractionOfTheTensor) {
  if (ShortRun() || GetParam() == "scalar") GTEST_SKIP() << "too slow";
  for (const Shape& shape :
       {Shape{1, 64, 65536, 1}, Shape{8192, 512, 1, 32}, Shape{64, 1024, 64, 1024}}) {
    for (const Layout layout : kLayouts) {
      Arguments arguments(shape, layout);
      bool ok = false;
      const size_t forward = ColdAllocationsOf([&] { ok = arguments.Forward().ok(); }).bytes;
      const size_t backward =
          ColdAllocationsOf([&] { ok = ok && arguments.Backward().ok(); }).bytes;
      EXPECT_TRUE(ok);
      // Up to half of what is allocated is a margin, which is never touched.
      const size_t tensor_bytes = arguments.x.size() * 2;
      EXPECT_LT(forward / 2, tensor_bytes / 25) << Example{arguments.spec};
      EXPECT_LT(backward / 2, tensor_bytes / 10) << Example{arguments.spec};
    }
  }
}

}  // namespace
}  // namespace fusenorm::test
