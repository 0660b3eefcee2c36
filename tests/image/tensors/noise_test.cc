// Erasing with standard normal noise.

#include <algorithm>
#include <cmath>

#include "tests/image/guarded_call.h"
#include "tests/support/nearest_float.h"

namespace fusenorm::test {
namespace {

NormalizeOptions WithNoise(NormalizeOptions options = {}) {
  options.erase_fill = {{}, true};
  return options;
}

// Three planes of float32, erased whole.
std::vector<double> Noise(Size size, uint64_t key, const NormalizeOptions& options = {}) {
  const Augment augment{false, {0, 0, size.height, size.width}, false, key};
  return ValuesOf(Apply(WithNoise(options), Picture(size, PixelFormat::kRGB), augment),
                  options.dtype);
}

// In standard deviations of what independent values would give.
double Correlation(const double* a, const double* b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return std::abs(sum) / std::sqrt(count);
}

TEST(NoiseDistribution, IsStandardNormal) {
  std::vector<double> values = Noise({ShortRun() ? 10 : 600, 500}, 1);
  const auto count = static_cast<double>(values.size());
  std::sort(values.begin(), values.end());
  double distance = 0;
  double squares = 0;
  double beyond_three = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    distance = std::max(distance, std::abs(std::erfc(-values[i] / std::sqrt(2)) / 2 - i / count));
    squares += values[i] * values[i];
    beyond_three += std::abs(values[i]) > 3;
  }
  EXPECT_LT(distance, 2.7 / std::sqrt(count));  // Kolmogorov-Smirnov, one in a million
  EXPECT_NEAR(squares / count, 1, 5 * std::sqrt(2 / count));
  EXPECT_NEAR(beyond_three, 0.0027 * count, 5 * std::sqrt(0.0027 * count));
}

TEST(NoiseDistribution, IsIndependentAcrossPixelsChannelsAndKeys) {
  const Size size{ShortRun() ? 16 : 128, 256};
  const size_t area = size.height * size.width;
  const std::vector<double> values = Noise(size, 1);
  for (const size_t lag :
       std::vector<size_t>{1, 2, 3, 4, 8, 16, 64, 255, 256, 257, area, 2 * area}) {
    EXPECT_LT(Correlation(values.data(), &values[lag], values.size() - lag), 5) << lag;
  }
  for (const uint64_t key : {uint64_t{0}, uint64_t{2}, uint64_t{1} << 32 | 1}) {
    EXPECT_LT(Correlation(values.data(), Noise(size, key).data(), values.size()), 5) << key;
  }
}

FUSENORM_TARGET_SUITE(ImageNoise);

TEST_P(ImageNoise, FillsTheBoxWithTheReferencesBits) {
  GuardedCall guarded(1 << 15);
  Dice dice(1);
  for (const Variant& variant : NormalizerVariants()) {
    if (variant.dtype == DType::kI8) continue;
    const Normalizer normalizer = Must(Normalizer::Create(WithNoise(dice.AnyOptions(variant))));
    for (int trial = 0; trial < (ShortRun() ? 2 : 20); ++trial) {
      const Size size{dice.Between(1, 3), dice.Between(1, trial % 10 == 1 ? 600 : 130)};
      const Augment augment{dice.Coin(), dice.AnyBox(size), dice.Coin(), dice.Next()};
      const Picture picture = dice.AnyPicture(size, variant.format);
      Bytes expected;
      {
        const ScopedTarget scalar("scalar");
        expected = Apply(normalizer, picture, augment);
      }
      ASSERT_TRUE(
          guarded.Gives(expected, dice.OneOf(kEdges), 0,
                        [&](Buffer output) { return normalizer.Run(picture, augment, output); }))
          << Text(picture) << Text(augment);
    }
  }
}

TEST_P(ImageNoise, ChangesTheBoxAndNothingElse) {
  Dice dice(2);
  for (const Variant& variant : NormalizerVariants()) {
    if (variant.dtype == DType::kI8) continue;
    NormalizeOptions options = dice.AnyOptions(variant);
    const Size size{3, dice.Between(1, 50)};
    const Augment augment{dice.Coin(), dice.AnyBox(size), dice.Coin(), dice.Next()};
    const Picture picture = dice.AnyPicture(size, variant.format);
    options.erase_fill.values = {-32768};
    const auto marked = ValuesOf(Definition(options).Tensor(picture, augment), variant.dtype);
    const auto actual = ValuesOf(Apply(WithNoise(options), picture, augment), variant.dtype);
    for (size_t i = 0; i < marked.size(); ++i) {
      ASSERT_TRUE(marked[i] == -32768 ? std::abs(actual[i]) < 7 : actual[i] == marked[i])
          << Text(options) << Text(augment) << "element " << i;
    }
  }
}

TEST_P(ImageNoise, IsTheSameInEveryTypeLayoutAndChannelOrder) {
  constexpr size_t kArea = 3 * 37;
  const std::vector<double> planes = Noise({3, 37}, 9);
  for (const Variant& variant : NormalizerVariants()) {
    if (variant.dtype == DType::kI8) continue;
    if (variant.format != PixelFormat::kRGB) continue;
    for (const bool bgr : {false, true}) {
      NormalizeOptions options = OptionsOf(Normalization::Cifar(), variant.dtype, variant.layout);
      options.bgr_output = bgr;
      const std::vector<double> actual = Noise({3, 37}, 9, options);
      for (size_t i = 0; i < planes.size(); ++i) {
        const size_t c = bgr ? 2 - i / kArea : i / kArea;
        const size_t at = variant.layout == Layout::kNCHW ? c * kArea + i % kArea
                                                          : i % kArea * (actual.size() / kArea) + c;
        const double expected = variant.dtype == DType::kF32
                                    ? planes[i]
                                    : ValueOf(variant.dtype, NearestBits(variant.dtype, planes[i]));
        ASSERT_EQ(actual[at], expected) << Text(options) << "element " << i;
      }
    }
  }
}

TEST_P(ImageNoise, APipelineSeedsItFromTheSamplesKey) {
  RandomErasing erasing{1};
  erasing.fill.noise = true;
  const Pipeline pipeline = PipelineOf({RandomHorizontalFlip{}, erasing});
  const Picture picture = Dice(3).AnyPicture({20, 30}, PixelFormat::kRGB);
  uint64_t last_key = 0;
  for (uint64_t index = 0; index < 4; ++index) {
    const Augment augment = Must(pipeline.Sample(20, 30, {1, 0, index})).augment;
    EXPECT_NE(augment.noise_key, last_key);
    last_key = augment.noise_key;
    EXPECT_TRUE(
        SameBytes(Apply(pipeline, picture, {1, 0, index}), Apply(WithNoise(), picture, augment)));
  }
}

}  // namespace
}  // namespace fusenorm::test
