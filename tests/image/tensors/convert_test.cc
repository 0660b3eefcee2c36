// The scalar and vector conversions between float32 and the 16-bit types.

#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/image/tensors/convert_test.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "dispatch/runtime/targets.h"
#include "kernels/simd/convert-inl.h"
#include "tests/support/nearest_float.h"
#include "tests/support/target_test.h"

#ifndef FUSENORM_TESTS_IMAGE_CONVERT_TEST_ONCE_
#define FUSENORM_TESTS_IMAGE_CONVERT_TEST_ONCE_
namespace fusenorm::internal {

// The counts are multiples of every vector's length.
struct TestedConversions {
  void (*widen)(DType, const uint16_t*, float*, size_t count);
  void (*narrow)(DType, const float*, uint16_t*, size_t count);
};

}  // namespace fusenorm::internal
#endif

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;
namespace {

template <typename From, typename To>
void Convert(const From* from, To* to, size_t count) {
  const hn::ScalableTag<float> df;
  for (size_t i = 0; i < count; i += hn::Lanes(df))
    StoreFloats(LoadFloats(df, from + i), df, to + i);
}

void WidenAll(DType dtype, const uint16_t* from, float* to, size_t count) {
  if (dtype == DType::kF16) Convert(reinterpret_cast<const F16*>(from), to, count);
  if (dtype == DType::kBF16) Convert(reinterpret_cast<const BF16*>(from), to, count);
}

void NarrowAll(DType dtype, const float* from, uint16_t* to, size_t count) {
  if (dtype == DType::kF16) Convert(from, reinterpret_cast<F16*>(to), count);
  if (dtype == DType::kBF16) Convert(from, reinterpret_cast<BF16*>(to), count);
}

constexpr TestedConversions kTestedConversions = {WidenAll, NarrowAll};

}  // namespace
}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace fusenorm::internal {
namespace {

using test::NearestBits;
using test::ValueOf;

constexpr DType kTypes[] = {DType::kF16, DType::kBF16};

constexpr TestedConversions kScalarConversions = {
    [](DType dtype, const uint16_t* from, float* to, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        to[i] = dtype == DType::kF16 ? ToFloat(F16{from[i]}) : ToFloat(BF16{from[i]});
      }
    },
    [](DType dtype, const float* from, uint16_t* to, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        to[i] = dtype == DType::kF16 ? RoundToF16(from[i]).bits : RoundToBF16(from[i]).bits;
      }
    }};

const TestedConversions& ActiveConversions() {
  static const PerTarget<const TestedConversions*> kAll =
      FUSENORM_PER_TARGET(kTestedConversions, &kScalarConversions);
  return *kAll[*TargetForCall()];
}

// Each value of the type, each point midway between two, and the floats next to those.
std::vector<float> HardInputs(DType dtype) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> inputs = {Limits::infinity(), Limits::max(), Limits::min(), 65519.996f, 1e6f};
  for (uint16_t bits = 0; std::isfinite(ValueOf(dtype, bits)); ++bits) {
    if (test::ShortRun() && (bits + 2) % 128 > 4) continue;
    const double value = ValueOf(dtype, bits);
    const double next = ValueOf(dtype, bits + 1);
    const double step = std::isinf(next) ? value - ValueOf(dtype, bits - 1) : next - value;
    for (const double point : {value, value + step / 2}) {
      const auto exact = static_cast<float>(point);
      inputs.insert(inputs.end(), {exact, std::nextafter(exact, 0.0f),
                                   std::nextafter(exact, Limits::infinity())});
    }
  }
  // NaNs, some with a payload that truncation would drop or that rounding would carry out of.
  for (const uint32_t bits : {0x7F800001u, 0x7F801000u, 0x7FC00000u, 0x7FFF8000u, 0x7FFFFFFFu}) {
    inputs.push_back(BitsAs<float>(bits));
  }
  for (size_t i = inputs.size(); i-- > 0;) inputs.push_back(-inputs[i]);
  std::mt19937 random(1);
  inputs.reserve(inputs.size() + 4096);
  for (int i = 0; i < 2000 || inputs.size() % 64 != 0; ++i) {
    inputs.push_back(BitsAs<float>(static_cast<uint32_t>(random())));
  }
  return inputs;
}

FUSENORM_TARGET_SUITE(Conversion);

TEST_P(Conversion, WidensEveryValueExactly) {
  std::vector<uint16_t> inputs(1 << 16);
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = static_cast<uint16_t>(i);
  std::vector<float> outputs(inputs.size());
  for (const DType dtype : kTypes) {
    ActiveConversions().widen(dtype, inputs.data(), outputs.data(), inputs.size());
    for (const uint16_t bits : inputs) {
      const auto expected = static_cast<float>(ValueOf(dtype, bits));
      ASSERT_TRUE(std::isnan(expected)
                      ? std::isnan(outputs[bits])
                      : BitsAs<uint32_t>(outputs[bits]) == BitsAs<uint32_t>(expected))
          << "bits " << bits << " gave " << outputs[bits] << ", not " << expected;
    }
  }
}

TEST_P(Conversion, NarrowsToNearestEven) {
  for (const DType dtype : kTypes) {
    const std::vector<float> inputs = HardInputs(dtype);
    std::vector<uint16_t> outputs(inputs.size());
    ActiveConversions().narrow(dtype, inputs.data(), outputs.data(), inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      ASSERT_TRUE(std::isnan(inputs[i]) ? std::isnan(ValueOf(dtype, outputs[i]))
                                        : outputs[i] == NearestBits(dtype, inputs[i]))
          << "bits " << BitsAs<uint32_t>(inputs[i]) << " gave " << outputs[i];
    }
  }
}

// By way of float32, each of these would land on a tie and go to the even side.
TEST(ScalarConversion, RoundsADoubleOnce) {
  EXPECT_EQ(RoundToF16(1 + 0x1p-11 + 0x1p-40).bits, 0x3C01);
  EXPECT_EQ(RoundToF16(1 + 0x3p-11 - 0x1p-40).bits, 0x3C01);
  EXPECT_EQ(RoundToF16(0x1p-25 + 0x1p-60).bits, 0x0001);
  EXPECT_EQ(RoundToF16(65520 - 0x1p-20).bits, 0x7BFF);
  EXPECT_EQ(RoundToBF16(1 + 0x1p-8 + 0x1p-40).bits, 0x3F81);
  EXPECT_EQ(RoundToBF16(-0x1p-134 - 0x1p-170).bits, 0x8001);
}

TEST(ScalarConversion, TakesDoublesBeyondFloat32) {
  for (const double value : {1e300, -1e300, 1e-300, -1e-300, 5e-324, 1.7e308}) {
    EXPECT_EQ(RoundToF16(value).bits, NearestBits(DType::kF16, value)) << value;
    EXPECT_EQ(RoundToBF16(value).bits, NearestBits(DType::kBF16, value)) << value;
  }
}

}  // namespace
}  // namespace fusenorm::internal
#endif
