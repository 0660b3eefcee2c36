// The accuracy standard would let a 16-bit result be truncated, so rounding has tests of its own.

#include "tests/group_norm/calls.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(GroupNormRounding);

// A flat x, or else a gamma of 0, makes y equal to beta before it is rounded.
// Beta lies `ulps` of the output type beyond 1 or -1.
void ExpectRounded(DType dtype, bool flat, double ulps, double rounded_ulps) {
  const double ulp = dtype == DType::kF16 ? 0x1p-10 : 0x1p-7;
  for (const Layout layout : kLayouts) {
    for (const int64_t spatial : {77, 601}) {  // short lines and long ones have different loops
      Example example = Random(1).ExampleOf(SpecOf({1, 10, spatial, 2}, dtype, layout));
      example.spec.weight_dtype = DType::kF32;
      for (double& value : flat ? example.x : example.gamma) value = 0;
      for (const double sign : {1, -1}) {
        example.beta.assign(10, sign * (1 + ulps * ulp));
        const Values want(example.x.size(), sign * (1 + rounded_ulps * ulp));
        EXPECT_TRUE(SameBits(Forward(example).y, want)) << ulps << " ulps: " << example;
      }
    }
  }
}

// A flat group takes float64 arithmetic.
TEST_P(GroupNormRounding, FromFloat64GoesToNearestEven) {
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    for (const auto& [ulps, rounded] : {std::pair{0.25, 0}, {0.5, 0}, {0.75, 1}, {1.5, 2}}) {
      ExpectRounded(dtype, /*flat=*/true, ulps, rounded);
    }
  }
}

// An ordinary group takes float32 arithmetic, even if its gamma is 0.
TEST_P(GroupNormRounding, FromFloat32GoesToNearest) {
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    const int tie = dtype == DType::kBF16 && GetParam() != "scalar" ? 1 : 0;  // away from zero
    for (const auto& [ulps, rounded] : {std::pair{0.49, 0}, {0.5, tie}, {0.51, 1}, {1.5, 2}}) {
      ExpectRounded(dtype, /*flat=*/false, ulps, rounded);
    }
  }
}

}  // namespace
}  // namespace fusenorm::test
