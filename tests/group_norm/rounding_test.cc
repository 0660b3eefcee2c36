// The accuracy standard would let a 16-bit result be truncated, so rounding has a test of its own.

#include <fusenorm/fusenorm.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(GroupNormRounding);

// A flat group gives exactly beta, which here lies `steps` of the output type above 1.
TEST_P(GroupNormRounding, GoesToNearestEven) {
  const struct {
    DType dtype;
    uint16_t one;
    float step;
  } types[] = {{DType::kF16, 0x3C00, 0x1p-10f}, {DType::kBF16, 0x3F80, 0x1p-7f}};
  const struct {
    float steps;
    int rounded;
  } cases[] = {{0.25f, 0}, {0.5f, 0}, {0.75f, 1}, {1.5f, 2}};

  GroupNormSpec spec;
  spec.batch = 1;
  spec.channels = 20;
  spec.spatial = 77;
  spec.groups = 2;
  spec.weight_dtype = DType::kF32;
  for (const Layout layout : {Layout::kNCHW, Layout::kNHWC, Layout::kNC4HW4}) {
    for (const auto& type : types) {
      for (const auto& [steps, rounded] : cases) {
        spec.layout = layout;
        spec.dtype = type.dtype;
        const std::vector<float> beta(spec.channels, 1 + steps * type.step);
        std::vector<uint16_t> values(spec.channels * spec.spatial, type.one);
        GroupNormTensors tensors;
        tensors.x = tensors.y = {values.data(), values.size() * sizeof(uint16_t)};
        tensors.beta = {beta.data(), beta.size() * sizeof(float)};
        ASSERT_TRUE(IsOk(GroupNorm(spec, tensors)));
        EXPECT_EQ(values, std::vector<uint16_t>(values.size(), type.one + rounded)) << steps;
      }
    }
  }
}

}  // namespace
}  // namespace fusenorm::test
