// Bad effects, and steps in an order that cannot be fused, get an error that names the cause.

#include <cmath>

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

using Words = std::initializer_list<std::string>;

testing::AssertionResult IsRefused(const std::vector<Step>& steps, Words words,
                                   const NormalizeOptions& options = {}) {
  return IsInvalid(Pipeline::Create(steps, options).status(), words);
}

template <typename Kind, typename Field>
Kind With(Kind step, Field Kind::*field, const std::common_type_t<Field>& value) {
  step.*field = value;
  return step;
}

TEST(BadEffectStep, StrengthOutOfRange) {
  EXPECT_TRUE(IsRefused({ColorJitter{-0.1}}, {"step 0 (ColorJitter)", "brightness"}));
  EXPECT_TRUE(IsRefused({ColorJitter{0, NAN}}, {"contrast", "nan"}));
  EXPECT_TRUE(IsRefused({ColorJitter{0, 0, INFINITY}}, {"saturation", "inf"}));
  EXPECT_TRUE(IsRefused({ColorJitter{0, 0, 0, 0.6}}, {"hue", "0.6"}));
  EXPECT_TRUE(IsRefused({RandomPosterize{9}}, {"(RandomPosterize)", "bits is 9"}));
  EXPECT_TRUE(IsRefused({RandomSolarize{NAN}}, {"(RandomSolarize)", "threshold"}));
  EXPECT_TRUE(IsRefused({RandomAdjustSharpness{-1}}, {"(RandomAdjustSharpness)", "-1"}));
  EXPECT_TRUE(IsRefused({RandomInvert{1.5}}, {"(RandomInvert)", "probability", "1.5"}));
  EXPECT_TRUE(IsRefused({Grayscale{2}}, {"num_output_channels is 2"}));
  EXPECT_TRUE(IsRefused({With(Grayscale{}, &Grayscale::p, 0.5)}, {"channel count"}));
  EXPECT_TRUE(IsRefused({GaussianBlur{4}}, {"(GaussianBlur)", "4 rows", "odd"}));
  EXPECT_TRUE(IsRefused({With(GaussianBlur{3}, &GaussianBlur::sigma, {0, 1})}, {"sigma"}));
  EXPECT_TRUE(IsRefused({CenterCrop{9, 4}, GaussianBlur{9}}, {"9 columns", "at most 7"}));
  EXPECT_TRUE(IsRefused({RandomRotation{-5}}, {"(RandomRotation)", "degrees"}));
  EXPECT_TRUE(
      IsRefused({With(RandomRotation{5}, &RandomRotation::center, Point{NAN, 0})}, {"center"}));
  EXPECT_TRUE(
      IsRefused({With(RandomRotation{5}, &RandomRotation::filter, Filter::kLanczos)}, {"Lanczos"}));
  EXPECT_TRUE(IsRefused({With(RandomRotation{5}, &RandomRotation::fill, {1, 2})}, {"fill has 2"}));
  EXPECT_TRUE(IsRefused({With(RandomAffine{5}, &RandomAffine::scale, {0, 1})},
                        {"(RandomAffine)", "scale"}));
  EXPECT_TRUE(IsRefused({With(RandomAffine{5}, &RandomAffine::shear_y, {0, 90})}, {"shear y"}));
  EXPECT_TRUE(
      IsRefused({With(RandomAffine{5}, &RandomAffine::translate, {2, 0})}, {"translate x"}));
  EXPECT_TRUE(IsRefused({RandAugment{2, 31}}, {"(RandAugment)", "magnitude is 31"}));
  EXPECT_TRUE(IsRefused({TrivialAugmentWide{1}}, {"num_magnitude_bins is 1"}));
  EXPECT_TRUE(IsRefused({AutoAugment{static_cast<AutoAugment::Policy>(3)}}, {"policy is 3"}));
  EXPECT_TRUE(IsRefused({TimmRandAugment{-1}}, {"(TimmRandAugment)", "magnitude is -1"}));
  EXPECT_TRUE(IsRefused({RandomResize{8, 8}}, {"(RandomResize)", "max_size is 8"}));
  EXPECT_TRUE(IsRefused({RandomShortestSize(std::vector<int64_t>())}, {"min_size has 0"}));
  EXPECT_TRUE(
      IsRefused({With(ScaleJitter{8, 8}, &ScaleJitter::scale_range, {2, 1})}, {"scale_range"}));
  EXPECT_TRUE(
      IsRefused({}, {"fill has 2"}, With(NormalizeOptions(), &NormalizeOptions::fill, {1, 2})));
}

TEST(BadEffectStep, OrderThatCannotBeFused) {
  for (const Step& late : std::vector<Step>{Resize{8}, CenterCrop{8}, RandomCrop{8}, Letterbox{8},
                                            ScaleJitter{8, 8}}) {
    EXPECT_TRUE(
        IsRefused({RandomInvert{}, late}, {"step 1", "step 0 (RandomInvert)", "move it before"}));
  }
  EXPECT_TRUE(
      IsRefused({RandomErasing{}, RandAugment{}}, {"step 1 (RandAugment)", "move the erasing"}));
}

TEST(BadEffectStep, MoreEffectsThanADrawHolds) {
  EXPECT_TRUE(IsOk(Pipeline::Create({RandAugment{16}}).status()));
  EXPECT_TRUE(IsRefused({RandAugment{17}}, {"17 effects", "16"}));
  EXPECT_TRUE(IsRefused({RandAugment{16}, RandomHorizontalFlip{}}, {"step 1", "17 effects"}));
  Effects full;
  for (size_t i = 0; i < Effects::kMost; ++i) ASSERT_TRUE(full.Add({}));
  EXPECT_FALSE(full.Add({}));
}

TEST(BadEffect, InADrawWritesNothing) {
  const Pipeline pipeline = PipelineOf({RandomInvert{}}, PixelOptions());
  const Picture picture({3, 4}, PixelFormat::kGray);
  const auto refuses = [&](const Effect& effect, Words words) {
    Draw draw = WholeDraw({3, 4}, {3, 4});
    EXPECT_TRUE(draw.effects.Add({}) && draw.effects.Add(effect));
    Bytes output(12, kUnwritten);
    const Status status = pipeline.Run(picture, draw, {output.data(), 12});
    EXPECT_EQ(output, Bytes(12, kUnwritten));
    EXPECT_TRUE(IsInvalid(status, {"effect 1"}));
    return IsInvalid(status, words);
  };
  EXPECT_TRUE(refuses({EffectKind::kContrast, {-1}}, {"contrast", "-1"}));
  EXPECT_TRUE(refuses({EffectKind::kHue, {0.51}}, {"hue", "0.51"}));
  EXPECT_TRUE(refuses({EffectKind::kPosterize, {2.5}}, {"posterize", "whole"}));
  EXPECT_TRUE(refuses({EffectKind::kSolarizeAdd, {300, 128}}, {"solarize_add", "300"}));
  EXPECT_TRUE(refuses({EffectKind::kAffine, {1, 0, NAN, 0, 1, 0}}, {"affine", "not finite"}));
  EXPECT_TRUE(refuses({EffectKind::kAffine, {1, 2, 0, 2, 4, 0}}, {"cannot be inverted"}));
  EXPECT_TRUE(
      refuses({EffectKind::kAffine, {1, 0, 0, 0, 1, 0}, static_cast<Filter>(7)}, {"filter is 7"}));
  EXPECT_TRUE(refuses({EffectKind::kGaussianBlur, {1, 7, 7}}, {"7 rows", "at most 5"}));
  EXPECT_TRUE(refuses({EffectKind::kGaussianBlur, {0, 3, 3}}, {"sigma is 0"}));
  EXPECT_TRUE(refuses({static_cast<EffectKind>(99)}, {"kind is 99"}));
}

TEST(BadEffect, AnImageTooSmallToBlurIsRefusedForEveryKey) {
  const Pipeline pipeline = PipelineOf({With(GaussianBlur{9}, &GaussianBlur::p, 0.01)});
  EXPECT_TRUE(IsInvalid(pipeline.Sample(4, 9, {}).status(), {"step 0 (GaussianBlur)", "9 rows"}));
}

}  // namespace
}  // namespace fusenorm::test
