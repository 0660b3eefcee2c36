// Quantized outputs. The sweeps of the other tests take int8 too.

#include <cmath>

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(Quantize);

NormalizeOptions QuantizedOptions(Normalization normalization, DType dtype, float scale, int zero,
                                  Layout layout = Layout::kNCHW) {
  NormalizeOptions options = OptionsOf(std::move(normalization), dtype, layout);
  options.quantization = {scale, zero};
  return options;
}

TEST_P(Quantize, RoundsHalfToEvenAndSaturates) {
  const Normalization in_levels = Normalization::FromPixelUnits({0}, {1});
  const Picture row = GreyRow({0, 1, 3, 5, 7, 255});
  EXPECT_EQ(Apply(QuantizedOptions({{0}, {1}}, DType::kI8, 1 / 255.0f, -128), row),
            (Bytes{128, 129, 131, 133, 135, 127}));
  EXPECT_EQ(Apply(QuantizedOptions(in_levels, DType::kU8, 2, 201), GreyRow({0, 1, 5, 255})),
            (Bytes{201, 201, 203, 255}));
  EXPECT_EQ(Apply(QuantizedOptions({{1}, {1}}, DType::kI8, 0.001f, 3), GreyRow({0, 255})),
            (Bytes{128, 3}));
}

// With this zero point, white lands just past each power of two in turn, where a narrowing that
// dropped high bits would wrap around.
TEST_P(Quantize, LevelsFarOutOfRangeSaturate) {
  for (int power = 8; power <= 33; ++power) {
    const float scale = std::ldexp(1.0f, -power);
    EXPECT_EQ(Apply(QuantizedOptions({{0}, {1}}, DType::kU8, scale, 38), GreyRow({0, 255})),
              (Bytes{38, 255}))
        << power;
    EXPECT_EQ(Apply(QuantizedOptions({{1}, {1}}, DType::kU8, scale, 38), GreyRow({0, 255})),
              (Bytes{0, 38}))
        << power;
  }
}

TEST_P(Quantize, UnusedLanesAndErasedBoxesHoldTheZeroPoint) {
  const NormalizeOptions options =
      QuantizedOptions({{0}, {1}}, DType::kU8, 0.01f, 114, Layout::kNC4HW4);
  EXPECT_EQ(Apply(options, GreyRow({255, 255}), {false, {0, 1, 1, 1}}),
            (Bytes{214, 114, 114, 114, 114, 114, 114, 114}));
}

// Each formula of the kernel has scales that only it is exact for.
TEST_P(Quantize, EveryPixelAtAnyScale) {
  Dice dice(1);
  Picture picture({2, 256}, PixelFormat::kRGB);
  for (size_t i = 0; i < picture.bytes.size(); ++i) picture.bytes[i] = static_cast<uint8_t>(i / 3);
  const float scales[] = {1 / 255.0f, 2 / 255.0f, 1 / 127.5f, 1 / 128.0f, 0.018658f, 1e-45f, 3e38f};
  for (int trial = 0; trial < (ShortRun() ? 28 : 560); ++trial) {
    const DType dtype = dice.Coin() ? DType::kI8 : DType::kU8;
    const auto zero = static_cast<int>(dice.Between(0, 255) - (dtype == DType::kI8 ? 128 : 0));
    const float size = dice.OneOf(std::vector<float>{1, 1, 1, 0x1p110f, 0x1p-100f});
    const std::vector<float> half(3, 0.5f), stddev(3, 0.5f * size);
    const Normalization normalization =
        dice.Between(0, 3) == 0 ? Normalization::ImageNet() : Normalization{half, stddev};
    float scale = scales[trial % 7] / size;
    if (!std::isfinite(scale) || scale == 0) scale = scales[trial % 7];
    NormalizeOptions options =
        QuantizedOptions(normalization, dtype, scale, zero, dice.OneOf(kImageLayouts));
    options.erase_fill.values = {dice.OneOf(std::vector<float>{0, scale / 2, -3e38f, 0.3f})};
    const Augment augment = {dice.Coin(), {1, 3, 1, 200}};
    ASSERT_TRUE(
        SameBytes(Apply(options, picture, augment), Definition(options).Tensor(picture, augment)))
        << Text(options);
  }
}

TEST(Quantization, BadOnesAreRefused) {
  const auto create = [](DType dtype, float scale, int zero) {
    return Pipeline::Create({}, QuantizedOptions(Normalization::None(), dtype, scale, zero))
        .status();
  };
  for (const float scale : {0.0f, -1.0f, INFINITY, NAN})
    EXPECT_TRUE(IsInvalid(create(DType::kI8, scale, 0), {"scale", "finite", "above 0"}));
  EXPECT_TRUE(IsInvalid(create(DType::kI8, 1, 128), {"zero point is 128", "-128 to 127"}));
  EXPECT_TRUE(IsInvalid(create(DType::kI8, 1, -129), {"zero point is -129"}));
  EXPECT_TRUE(IsInvalid(create(DType::kU8, 1, -1), {"zero point is -1", "0 to 255"}));
  EXPECT_TRUE(IsInvalid(create(DType::kU8, 1, 256), {"zero point is 256"}));
  EXPECT_TRUE(IsInvalid(create(DType::kF16, 1, 0), {"kF16", "quantization"}));
  NormalizeOptions options = OptionsOf(Normalization::None(), DType::kI8);
  EXPECT_TRUE(IsInvalid(Pipeline::Create({}, options).status(), {"kI8", "no quantization"}));
  options.quantization = Quantization();
  options.erase_fill.noise = true;
  EXPECT_TRUE(IsInvalid(Normalizer::Create(options).status(), {"noise", "kI8"}));
}

}  // namespace
}  // namespace fusenorm::test
