// The values that a Normalizer writes.

#include <cmath>
#include <cstring>
#include <limits>

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

Normalization Half() { return {{0.5f}, {0.5f}}; }

Picture Pixel(PixelFormat format, const Bytes& channels) { return {{1, 1}, format, channels}; }

uint16_t BitsAt(const Bytes& tensor, size_t index) {
  uint16_t bits;
  std::memcpy(&bits, &tensor.at(2 * index), sizeof(bits));
  return bits;
}

// Each channel takes all 256 values, and no two channels of a pixel agree.
Picture AllValues(size_t channels) {
  const PixelFormat format = channels == 1   ? PixelFormat::kGray
                             : channels == 3 ? PixelFormat::kRGB
                                             : PixelFormat::kRGBA;
  Picture picture({1, 256}, format);
  for (size_t i = 0; i < picture.bytes.size(); ++i) {
    picture.bytes[i] = static_cast<uint8_t>(i / channels + 67 * (i % channels));
  }
  return picture;
}

testing::AssertionResult IsExact(const Normalization& constants, DType dtype, Layout layout) {
  const NormalizeOptions options = OptionsOf(constants, dtype, layout);
  const Picture picture = AllValues(constants.mean.size());
  testing::AssertionResult same =
      SameBytes(Apply(options, picture), Definition(options).Tensor(picture));
  return same ? same : same << "; " << Text(options);
}

testing::AssertionResult IsExactEverywhere(const Normalization& constants) {
  for (const DType dtype : kImageTypes) {
    for (const Layout layout : kImageLayouts) {
      if (testing::AssertionResult exact = IsExact(constants, dtype, layout); !exact) return exact;
    }
  }
  return testing::AssertionSuccess();
}

TEST(Presets, HoldThePublishedConstants) {
  const auto holds = [](const Normalization& preset, const Normalization& expected) {
    return preset.mean == expected.mean && preset.stddev == expected.stddev;
  };
  EXPECT_TRUE(holds(NormalizeOptions().normalization, {{0, 0, 0}, {1, 1, 1}}));
  EXPECT_TRUE(holds(Normalization::Mnist(), {{0.1307f}, {0.3081f}}));
  EXPECT_TRUE(
      holds(Normalization::Cifar(), {{0.4914f, 0.4822f, 0.4465f}, {0.2470f, 0.2435f, 0.2616f}}));
  EXPECT_TRUE(
      holds(Normalization::ImageNet(), {{0.485f, 0.456f, 0.406f}, {0.229f, 0.224f, 0.225f}}));
  EXPECT_TRUE(holds(Normalization::MlPerf(), {{123.68f / 255, 116.78f / 255, 103.94f / 255},
                                              {1.0f / 255, 1.0f / 255, 1.0f / 255}}));
  EXPECT_TRUE(holds(Normalization::FromPixelUnits({127.5f}, {51}), {{0.5f}, {0.2f}}));
}

FUSENORM_TARGET_SUITE(ImageValues);

TEST_P(ImageValues, ConstantsFollowTheirColour) {
  NormalizeOptions options = OptionsOf(Normalization::ImageNet());
  for (const Picture& pixel :
       {Pixel(PixelFormat::kRGB, {255, 0, 51}), Pixel(PixelFormat::kBGR, {51, 0, 255}),
        Pixel(PixelFormat::kRGBA, {255, 0, 51, 9}), Pixel(PixelFormat::kBGRA, {51, 0, 255, 9})}) {
    options.bgr_output = false;
    EXPECT_TRUE(HasValues(Apply(options, pixel), {2.248908, -2.035714, -0.915556})) << Text(pixel);
    options.bgr_output = true;
    EXPECT_TRUE(HasValues(Apply(options, pixel), {-0.915556, -2.035714, 2.248908})) << Text(pixel);
  }
}

TEST_P(ImageValues, EachImageOfABgrBatchGetsTheSameConstants) {
  const Normalizer normalizer = Must(Normalizer::Create(OptionsOf(Normalization::ImageNet())));
  const Picture pixel = Pixel(PixelFormat::kBGR, {51, 0, 255});
  const Bytes batch = Written(36, [&](Buffer output) {
    return normalizer.RunBatch({pixel, pixel, pixel}, {}, output);
  });
  EXPECT_TRUE(HasValues(batch, {2.248908, -2.035714, -0.915556, 2.248908, -2.035714, -0.915556,
                                2.248908, -2.035714, -0.915556}));
}

TEST_P(ImageValues, GreyIsRepeatedAndAlphaKeptOnlyWithFourConstants) {
  EXPECT_TRUE(HasValues(Apply(OptionsOf(Normalization::ImageNet()), GreyRow({0})),
                        {-2.117904, -2.035714, -1.804444}));
  NormalizeOptions options = OptionsOf({{0, 0, 0, 0.5f}, {1, 1, 1, 0.5f}});
  const Picture pixel = Pixel(PixelFormat::kBGRA, {51, 102, 255, 0});
  EXPECT_TRUE(HasValues(Apply(options, pixel), {1, 0.4, 0.2, -1}));
  options.bgr_output = true;
  EXPECT_TRUE(HasValues(Apply(options, pixel), {0.2, 0.4, 1, -1}));
}

TEST_P(ImageValues, LayoutsOrderTheElements) {
  const Picture picture({1, 2}, PixelFormat::kRGB, {0, 51, 102, 153, 204, 255});
  const auto in = [&](Layout layout) {
    return Apply(OptionsOf(Normalization::None(), DType::kF32, layout), picture);
  };
  EXPECT_TRUE(HasValues(in(Layout::kNCHW), {0, 0.6, 0.2, 0.8, 0.4, 1}));
  EXPECT_TRUE(HasValues(in(Layout::kNHWC), {0, 0.2, 0.4, 0.6, 0.8, 1}));
  EXPECT_TRUE(HasValues(in(Layout::kNC4HW4), {0, 0.2, 0.4, 0, 0.6, 0.8, 1, 0}));
  const NormalizeOptions options = OptionsOf(Normalization::None(), DType::kF16, Layout::kNC4HW4);
  EXPECT_EQ(Must(Normalizer::Create(options)).OutputBytes(1, 224), 1792u);
}

TEST_P(ImageValues, SixteenBitTypesRoundAndDoNotTruncate) {
  const Picture white({1, 100}, PixelFormat::kRGB, Bytes(300, 255));
  const Bytes bfloats = Apply(OptionsOf(Normalization::ImageNet(), DType::kBF16), white);
  const Bytes halves = Apply(OptionsOf(Normalization::ImageNet(), DType::kF16), white);
  for (size_t x = 0; x < 100; ++x) {
    ASSERT_EQ(BitsAt(bfloats, x), 0x4010) << x;
    ASSERT_EQ(BitsAt(halves, 200 + x), 0x4148) << x;
  }
}

TEST_P(ImageValues, Float16OverflowsToInfinity) {
  const Picture white = GreyRow(Bytes(100, 255));
  const Bytes above = Apply(OptionsOf({{0}, {1e-5f}}, DType::kF16), white);
  const Bytes below = Apply(OptionsOf({{2}, {1e-5f}}, DType::kF16), white);
  for (size_t x = 0; x < 100; ++x) {
    ASSERT_EQ(BitsAt(above, x), 0x7C00) << x;
    ASSERT_EQ(BitsAt(below, x), 0xFC00) << x;
  }
}

TEST_P(ImageValues, ErasingComesAfterTheFlipAndTheNormalization) {
  Augment augment;
  augment.flip = true;
  augment.erase = {0, 0, 1, 1};
  EXPECT_TRUE(HasValues(Apply(OptionsOf(Half()), GreyRow({0, 51, 255}), augment), {0, -0.6, -1}));
  augment.flip = false;
  augment.flip_vertical = true;
  const Picture column({3, 1}, PixelFormat::kGray, {0, 51, 255});
  EXPECT_TRUE(HasValues(Apply(OptionsOf(Half()), column, augment), {0, -0.6, -1}));
}

TEST_P(ImageValues, EraseValuesFollowTheirColour) {
  NormalizeOptions options;
  options.erase_fill.values = {7, 8, 9};
  Augment augment;
  augment.erase = {0, 0, 1, 1};
  const Picture pixel = Pixel(PixelFormat::kBGR, {1, 2, 3});
  EXPECT_TRUE(HasValues(Apply(options, pixel, augment), {7, 8, 9}));
  options.bgr_output = true;
  EXPECT_TRUE(HasValues(Apply(options, pixel, augment), {9, 8, 7}));
  options.erase_fill.values = {-5};
  options.layout = Layout::kNC4HW4;
  EXPECT_TRUE(HasValues(Apply(options, pixel, augment), {-5, -5, -5, 0}));
}

TEST_P(ImageValues, AnEmptyBoxErasesNothing) {
  const Picture picture = Dice(1).AnyPicture({3, 40}, PixelFormat::kRGB);
  for (const Rect& box : {Rect{1, 5, 0, 9}, Rect{1, 5, 2, 0}, Rect{3, 40, 0, 0}}) {
    EXPECT_TRUE(
        SameBytes(Apply(NormalizeOptions(), picture, {false, box}), Definition({}).Tensor(picture)))
        << Text(box);
  }
}

TEST_P(ImageValues, StridesSkipBytesAndMayRunUpward) {
  const uint8_t bytes[] = {0, 51, 9, 9, 255, 0};
  EXPECT_TRUE(
      HasValues(Apply(OptionsOf(Half()), {bytes, 2, 2, PixelFormat::kGray, 4}), {-1, -0.6, 1, -1}));
  EXPECT_TRUE(HasValues(Apply(OptionsOf(Half()), {bytes + 4, 2, 2, PixelFormat::kGray, -4}),
                        {1, -1, -1, -0.6}));
}

TEST_P(ImageValues, EveryInputOfEveryPresetIsExact) {
  for (const Normalization& preset :
       {Normalization::None(), Normalization::Mnist(), Normalization::Cifar(),
        Normalization::ImageNet(), Normalization::MlPerf(), Half()}) {
    EXPECT_TRUE(IsExactEverywhere(preset));
  }
}

// The library picks the cheapest arithmetic that is exact for the constants, so many are tried.
TEST_P(ImageValues, EveryInputOfRandomConstantsIsExact) {
  Dice dice(2);
  for (int trial = 0; trial < (ShortRun() ? 45 : 1500); ++trial) {
    Normalization constants;
    for (int c = dice.OneOf(std::vector<int>{1, 3, 4}); c > 0; --c) {
      const float near_a_pixel = static_cast<float>(dice.Between(0, 255)) / 255.0f;
      constants.mean.push_back(trial % 5 == 0 ? near_a_pixel : dice.Real(-2, 2));
      const int exponent = static_cast<int>(trial % 4 == 0 ? dice.Between(-30, 30) : -2);
      constants.stddev.push_back(std::ldexp(dice.Real(1, 2), exponent));
    }
    ASSERT_TRUE(IsExact(constants, kImageTypes[trial % 3], kImageLayouts[trial / 3 % 3]));
  }
}

// Then a cheap formula is wrong for that one pixel value alone.
TEST_P(ImageValues, EachInputInTurnAllButCancelsTheMean) {
  for (int pixel = 0; pixel < 256; pixel += ShortRun() ? 51 : 1) {
    const float mean = std::nextafter(static_cast<float>(pixel) / 255.0f, 2.0f);
    for (const DType dtype : kImageTypes) {
      ASSERT_TRUE(IsExact({{mean}, {0.229f}}, dtype, Layout::kNCHW));
    }
  }
}

// Results that overflow, are subnormal or are zeros of either sign, and ties in the 16-bit types.
TEST_P(ImageValues, ExtremeConstantsAreExact) {
  using Limits = std::numeric_limits<float>;
  const float means[] = {0, -0.0f, 0.2f, std::nextafter(0.2f, 1.0f), 1, -2, 2, 1e-42f, -0x1p-8f};
  Dice dice(3);
  for (const float stddev : {Limits::denorm_min(), 1e-39f, Limits::min(), 1e-30f, 1e-5f,
                             1 / 65520.f, 1 / 2550.f, 1.0f, 3e4f, 1e7f, 1e37f, Limits::max()}) {
    for (int trial = 0; trial < (ShortRun() ? 1 : 9); ++trial) {
      const Normalization constants = {{means[trial], dice.OneOf(means), dice.OneOf(means)},
                                       {stddev, trial % 2 == 0 ? stddev : 0.25f, stddev}};
      ASSERT_TRUE(IsExactEverywhere(constants));
    }
  }
}

TEST_P(ImageValues, Float16IsCloseToFloat32OnADigitSizedImage) {
  Picture picture({28, 28}, PixelFormat::kGray);
  for (size_t i = 0; i < picture.bytes.size(); ++i) picture.bytes[i] = static_cast<uint8_t>(i);
  const std::vector<double> wide = ValuesOf(Apply(OptionsOf(Normalization::Mnist()), picture));
  const std::vector<double> narrow =
      ValuesOf(Apply(OptionsOf(Normalization::Mnist(), DType::kF16), picture), DType::kF16);
  ASSERT_EQ(narrow.size(), 784u);
  double squares = 0;
  for (size_t i = 0; i < wide.size(); ++i) {
    squares += (narrow[i] - wide[i]) * (narrow[i] - wide[i]);
    ASSERT_LT(std::abs(narrow[i] / wide[i] - 1), 1e-3) << i;
  }
  EXPECT_LT(squares / 784, 1e-5);
}

TEST_P(ImageValues, ANormalizerOutlivesItsOptionsAndItsCopies) {
  std::optional<Normalizer> first = Must(Normalizer::Create(OptionsOf(Half())));
  Normalizer second = Must(Normalizer::Create());
  second = *first;
  first.reset();
  EXPECT_TRUE(HasValues(Apply(second, GreyRow({0, 255})), {-1, 1}));
}

}  // namespace
}  // namespace fusenorm::test
