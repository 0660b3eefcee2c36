// The accuracy standard would let a 16-bit result be truncated, so rounding has tests of its own.

#include "tests/group_norm/calls.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(GroupNormRounding);

// A gamma of 0 makes y equal to beta before it is rounded. So does a flat x, and with it a huge
// gamma calls for float64. Beta lies `ulps` of the output type beyond 1 or -1.
void ExpectRounded(DType dtype, bool in_doubles, double ulps, double rounded_ulps) {
  const double ulp = dtype == DType::kF16 ? 0x1p-10 : 0x1p-7;
  for (const Layout layout : kLayouts) {
    for (const int64_t spatial : {77, 601}) {  // short lines and long ones have different loops
      Example example = Random(1).ExampleOf(SpecOf({1, 10, spatial, 2}, dtype, layout));
      example.spec.weight_dtype = DType::kF32;
      example.gamma.assign(10, in_doubles ? 0x1p70 : 0);
      if (in_doubles) example.x.assign(example.x.size(), 0);
      for (const double sign : {1, -1}) {
        example.beta.assign(10, sign * (1 + ulps * ulp));
        const Values want(example.x.size(), sign * (1 + rounded_ulps * ulp));
        EXPECT_TRUE(SameBits(Forward(example).y, want)) << ulps << " ulps: " << example;
      }
    }
  }
}

TEST_P(GroupNormRounding, FromFloat64GoesToNearestEven) {
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    for (const auto& [ulps, rounded] : {std::pair{0.25, 0}, {0.5, 0}, {0.75, 1}, {1.5, 2}}) {
      ExpectRounded(dtype, /*in_doubles=*/true, ulps, rounded);
    }
  }
}

TEST_P(GroupNormRounding, FromFloat32GoesToNearest) {
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    const int tie = dtype == DType::kBF16 && GetParam() != "scalar" ? 1 : 0;  // away from zero
    for (const auto& [ulps, rounded] : {std::pair{0.49, 0}, {0.5, tie}, {0.51, 1}, {1.5, 2}}) {
      ExpectRounded(dtype, /*in_doubles=*/false, ulps, rounded);
    }
  }
}

}  // namespace
}  // namespace fusenorm::test
