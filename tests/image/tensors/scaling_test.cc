// The ways of scaling a pixel other than the default, which all the other tests have.

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

FUSENORM_TARGET_SUITE(Scalings);

// What torchvision 0.28 and transformers 5.27 give.
TEST_P(Scalings, HaveTheBitsOfTheirOriginals) {
  NormalizeOptions options = OptionsOf({{0.485f}, {0.229f}});
  const auto values = [&] { return ValuesOf(Apply(options, GreyRow({51, 252}))); };
  EXPECT_EQ(values(), (std::vector<double>{-0x1.3e9a48p+0, 0x1.1948cap+1}));
  options.scaling = Scaling::kMultiply;
  EXPECT_EQ(values(), (std::vector<double>{-0x1.3e9a44p+0, 0x1.1948cep+1}));
  options.scaling = Scaling::kNone;
  options.normalization = {{0.485f * 255.0f}, {0.229f * 255.0f}};
  EXPECT_EQ(values(), (std::vector<double>{-0x1.3e9a46p+0, 0x1.1948ccp+1}));
}

TEST_P(Scalings, GiveTheDefinitionForEveryPixelInEveryFormat) {
  Dice dice(1);
  for (const Variant& variant : PipelineVariants()) {
    Picture picture({1, 259}, variant.format);
    for (size_t i = 0; i < picture.bytes.size(); ++i)
      picture.bytes[i] = static_cast<uint8_t>(i / picture.channels + i % picture.channels * 70);
    for (int trial = 0; trial < (ShortRun() ? 1 : 6); ++trial) {
      NormalizeOptions options = dice.AnyOptions(variant);
      options.scaling = dice.Coin() ? Scaling::kMultiply : Scaling::kNone;
      if (options.scaling == Scaling::kNone && !KeepsPixels(options)) {
        for (float& mean : options.normalization.mean) mean *= 255;
        for (float& stddev : options.normalization.stddev) stddev *= 255;
      }
      Draw draw = WholeDraw({1, 259}, {1, 259});
      draw.augment.flip = dice.Coin();
      ASSERT_TRUE(SameBytes(Apply(PipelineOf({}, options), picture, draw),
                            Definition(options).Tensor(picture, draw.augment)))
          << Text(options) << " scaling " << static_cast<int>(options.scaling);
    }
  }
}

TEST(ScalingErrors, AnUnknownOneIsRefused) {
  NormalizeOptions options;
  options.scaling = static_cast<Scaling>(3);
  EXPECT_TRUE(IsInvalid(Normalizer::Create(options).status(), {"scaling is 3", "kMultiply"}));
}

}  // namespace
}  // namespace fusenorm::test
