// Effects within a pipeline: their place in the order, masks, points and boxes.

#include <algorithm>
#include <cmath>

#include "tests/image/guarded_call.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

Draw WithEffects(Draw draw, const std::vector<Effect>& effects) {
  for (const Effect& effect : effects) EXPECT_TRUE(draw.effects.Add(effect));
  return draw;
}

Draw EffectsAlone(Size size, const std::vector<Effect>& effects) {
  return WithEffects(WholeDraw(size, size), effects);
}

Picture Changed(const Picture& picture, const Effect& effect) {
  const ScopedTarget scalar("scalar");
  const Size size = {picture.height, picture.width};
  return {size, picture.format,
          Apply(PipelineOf({RandomInvert{}}, PixelOptions(picture.format)), picture,
                EffectsAlone(size, {effect}))};
}

Effect AnyEffect(Dice& dice, Size size) {
  const auto kind =
      static_cast<EffectKind>(dice.Between(0, static_cast<int>(EffectKind::kGaussianBlur)));
  const auto odd = [&](int64_t length) {
    return 2.0 * dice.Between(0, std::min<int64_t>(length - 1, 4)) + 1;
  };
  const auto level = [&] { return static_cast<uint8_t>(dice.Next()); };
  if (kind == EffectKind::kHue) return {kind, {dice.Real(-0.5, 0.5)}};
  if (kind == EffectKind::kPosterize) return {kind, {1.0 * dice.Between(0, 8)}};
  if (kind == EffectKind::kSolarize || kind == EffectKind::kSolarizeAdd)
    return {kind, {1.0 * level(), 1.0 * level()}};
  if (kind == EffectKind::kGaussianBlur)
    return {kind, {dice.Real(0.1, 3), odd(size.height), odd(size.width)}};
  if (kind != EffectKind::kAffine) return {kind, {dice.Real(0, 2)}};
  return {kind,
          {dice.Real(0.7, 1.3), dice.Real(-0.5, 0.5), dice.Real(-3, 3), dice.Real(-0.5, 0.5),
           dice.Real(0.7, 1.3), dice.Real(-3, 3)},
          kFilters[dice.Between(0, 2)],
          {level(), level(), level(), level()}};
}

FUSENORM_TARGET_SUITE(EffectStage);

TEST_P(EffectStage, RunsBetweenTheFlipsAndTheTensorOneEffectAfterAnother) {
  GuardedCall guarded(1 << 16);
  Dice dice(1);
  for (const Variant& variant : PipelineVariants()) {
    for (int trial = 0; trial < (ShortRun() ? 1 : 6); ++trial) {
      const NormalizeOptions options = dice.AnyOptions(variant);
      const Picture source = dice.AnyPicture(dice.AnySize({14, 70}), variant.format);
      Draw draw = dice.AnyDraw({source.height, source.width}, {14, 70}, dice.Coin());

      Picture expected = Drawn(source, draw, {});
      if (draw.augment.flip) expected = Changed(expected, {EffectKind::kFlip});
      if (draw.augment.flip_vertical) expected = Changed(expected, {EffectKind::kFlipVertical});
      for (int64_t count = dice.Between(1, 5); count > 0; --count) {
        const Effect effect = AnyEffect(dice, {draw.window.height, draw.window.width});
        ASSERT_TRUE(draw.effects.Add(effect));
        expected = Changed(expected, effect);
      }
      const Pipeline pipeline = PipelineOf({Resize{9}, RandomInvert{}, RandomErasing{}}, options);
      const Edge edge = dice.OneOf(kEdges);
      const ImageView image = guarded.PlaceAnyhow(source, edge, dice);
      ASSERT_TRUE(guarded.Gives(Definition(options).Tensor(expected, {false, draw.augment.erase}),
                                edge, 0,
                                [&](Buffer output) { return pipeline.Run(image, draw, output); }))
          << Text(image) << Text(draw) << Text(options);
    }
  }
}

TEST_P(EffectStage, KnownValues) {
  const Pipeline pipeline = PipelineOf({RandomInvert{}}, PixelOptions());
  const Picture picture({2, 2}, PixelFormat::kGray, {10, 20, 30, 200});
  const auto after = [&](const std::vector<Effect>& effects) {
    return Apply(pipeline, picture, EffectsAlone({2, 2}, effects));
  };
  EXPECT_EQ(after({{EffectKind::kFlip}}), (Bytes{20, 10, 200, 30}));
  EXPECT_EQ(after({{EffectKind::kFlipVertical}}), (Bytes{30, 200, 10, 20}));
  EXPECT_EQ(after({{EffectKind::kBrightness, {2}}, {EffectKind::kInvert}}),
            (Bytes{235, 215, 195, 0}));
  EXPECT_EQ(after({{EffectKind::kInvert}, {EffectKind::kBrightness, {2}}}),
            (Bytes{255, 255, 255, 110}));
  // A grey image takes the fill's first value, which the mean of the contrast then sees.
  const Effect shift = {EffectKind::kAffine, {1, 0, 1, 0, 1, 0}, Filter::kNearest, {90, 0, 0}};
  EXPECT_EQ(after({shift}), (Bytes{20, 90, 200, 90}));
  EXPECT_EQ(after({shift, {EffectKind::kContrast, {0}}}), Bytes(4, 100));
}

TEST_P(EffectStage, ABatchOnThreadsEqualsItsSamplesAlone) {
  RandomResizedCrop crop{ShortRun() ? 40 : 200};
  crop.random_filter = true;
  const Pipeline pipeline = PipelineOf(
      {crop, RandomHorizontalFlip{}, RandomEqualize{}, TrivialAugmentWide{}, RandomErasing{}});
  const Picture picture = Dice(2).AnyPicture({90, 120}, PixelFormat::kBGR);
  for (const uint64_t count : {1, 7}) {
    std::vector<SampleKey> keys;
    Bytes expected;
    for (uint64_t index = 0; index < count; ++index) {
      keys.push_back({count, 0, index});
      Append(expected, Apply(pipeline, picture, Must(pipeline.Sample(90, 120, keys.back()))));
    }
    const std::vector<ImageView> images(count, picture);
    BackwardExecutor executor(3);
    EXPECT_TRUE(SameBytes(
        Written(expected.size(),
                [&](Buffer output) { return pipeline.RunBatch(images, keys, output, &executor); }),
        expected));
  }
}

TEST_P(EffectStage, GrayscaleSetsTheChannelCount) {
  const Picture picture({1, 2}, PixelFormat::kBGRA, {0, 0, 255, 9, 255, 0, 0, 9});
  EXPECT_EQ(Apply(PipelineOf({Grayscale{}}, PixelOptions()), picture), (Bytes{76, 29}));
  EXPECT_EQ(Apply(PipelineOf({Grayscale{3}}, PixelOptions()), picture),
            (Bytes{76, 76, 76, 29, 29, 29}));
  const Pipeline one_constant = PipelineOf({Grayscale{}}, OptionsOf({{0.5f}, {0.5f}}));
  EXPECT_FALSE(one_constant.IsRandom());
  EXPECT_TRUE(HasValues(Apply(one_constant, picture), {-0.403922, -0.772549}));
  float output[2];
  EXPECT_TRUE(
      IsInvalid(one_constant.Run(picture, WholeDraw({1, 2}, {1, 2}), {output, sizeof(output)}),
                {"grayscale"}));
}

TEST_P(EffectStage, AMaskTakesOnlyTheMovesWithNearestAndItsOwnFill) {
  const Picture labels({1, 4}, PixelFormat::kGray, {1, 100, 3, 200});
  Draw draw = EffectsAlone(
      {1, 4}, {{EffectKind::kInvert},
               {EffectKind::kAffine, {1, 0, 0.75, 0, 1, 0}, Filter::kBicubic, {50, 50, 50}},
               {EffectKind::kGaussianBlur, {1, 1, 3}},
               {EffectKind::kFlip}});
  draw.window.width = 5;
  NormalizeOptions options = PixelOptions();
  const Letterbox nearest = WithFilter(Letterbox{4}, {Filter::kNearest});
  EXPECT_EQ(Apply(PipelineOf({nearest}, options), labels, draw), (Bytes{0, 114, 200, 3, 100}));
  options.fill = {255};
  EXPECT_EQ(Apply(PipelineOf({nearest}, options), labels, draw), (Bytes{255, 255, 200, 3, 100}));
}

TEST_P(EffectStage, AnyOtherPipelineRunsADrawsEffects) {
  Dice dice(3);
  const Picture picture = dice.AnyPicture({9, 11}, PixelFormat::kRGB);
  const Draw draw =
      WithEffects(WholeDraw({9, 11}, {6, 7}),
                  {{EffectKind::kInvert},
                   {EffectKind::kAffine, {1, 0.3, 0.75, 0, 1, 0}, Filter::kBicubic, {50, 60, 70}}});
  const Resize nearest = WithFilter(Resize{6}, {Filter::kNearest});
  const std::pair<std::vector<Step>, NormalizeOptions> pipelines[] = {
      {{}, {}}, {{nearest}, {}}, {{Resize{6}}, PixelOptions()}};
  for (auto [steps, options] : pipelines) {
    const Bytes without_step = Apply(PipelineOf(steps, options), picture, draw);
    steps.emplace_back(RandomInvert{0});
    EXPECT_TRUE(SameBytes(without_step, Apply(PipelineOf(steps, options), picture, draw)));
  }
}

TEST_P(EffectStage, BytesWithoutAFilterRefuseWhatWouldChangeLabels) {
  const Pipeline unknown = PipelineOf({CenterCrop{1, 4}}, PixelOptions());
  const Picture labels = GreyRow({1, 100, 3, 200});
  const Effect shift = {EffectKind::kAffine, {1, 0, 1, 0, 1, 0}};
  Bytes output(8, kUnwritten);
  for (const Draw& draw :
       {WholeDraw({1, 4}, {1, 8}), EffectsAlone({1, 4}, {{EffectKind::kInvert}}),
        EffectsAlone({1, 4}, {{EffectKind::kGaussianBlur, {1, 1, 3}}}),
        EffectsAlone({1, 4}, {{shift.kind, shift.values, Filter::kBilinear}}),
        EffectsAlone({1, 4}, {{shift.kind, shift.values, Filter::kNearest, {9}}})}) {
    EXPECT_TRUE(
        IsInvalid(unknown.Run(labels, draw, {output.data(), 8}), {"nearest", "resize step"}));
    EXPECT_TRUE(IsInvalid(unknown.SourceRect(draw).status(), {"nearest"}));
  }
  EXPECT_EQ(output, Bytes(8, kUnwritten));
  EXPECT_EQ(Apply(unknown, labels, EffectsAlone({1, 4}, {shift, {EffectKind::kFlip}})),
            (Bytes{0, 200, 3, 100}));
}

TEST_P(EffectStage, OnlyAPipelineWithARandomFilterTakesTheDrawsFilter) {
  RandomResizedCrop crop{1, 2};
  const Picture row = GreyRow({0, 0, 255, 255});
  Draw draw = WholeDraw({1, 4}, {1, 2});
  draw.filter = Filter::kBicubic;
  EXPECT_EQ(Apply(PipelineOf({crop}, PixelOptions()), row, draw), (Bytes{36, 219}));
  crop.random_filter = true;
  EXPECT_EQ(Apply(PipelineOf({crop}, PixelOptions()), row, draw), (Bytes{21, 234}));
}

TEST(EffectPoints, FollowTheMaskThroughWarpsAndFlips) {
  RandomAffine affine{60};
  affine.shear_x = {-20, 20};
  const Pipeline pipeline =
      PipelineOf({Resize{90, 100}, RandomVerticalFlip{}, affine, RandomHorizontalFlip{},
                  RandomRotation{30}, RandomVerticalFlip{}});
  Resize nearest{90, 100};
  nearest.filter = Filter::kNearest;
  const Pipeline masks = PipelineOf({nearest}, PixelOptions());
  Picture labels({60, 80}, PixelFormat::kGray);
  for (int y = 20; y < 26; ++y) std::fill_n(labels.At(y, 30), 6, 7);
  for (uint64_t index = 0; index < 20; ++index) {
    const Draw draw = Must(pipeline.Sample(60, 80, {0, 0, index}));
    const Point middle = draw.ToOutput({33, 23}), back = draw.ToSource(middle);
    EXPECT_NEAR(back.x, 33, 1e-9);
    EXPECT_NEAR(back.y, 23, 1e-9);
    const Picture mask({90, 100}, PixelFormat::kGray, Apply(masks, labels, draw));
    EXPECT_EQ(*mask.At(static_cast<int64_t>(middle.y), static_cast<int64_t>(middle.x)), 7) << index;
  }
}

std::array<double, 4> Sides(const Box& box) { return {box.left, box.top, box.right, box.bottom}; }

TEST(EffectBoxes, AreClipped) {
  Draw draw = WholeDraw({100, 100}, {100, 200});
  draw.crop = {0, 20, 50, 50};
  draw.window = {0, -10, 100, 220};
  draw.augment.flip = true;
  EXPECT_EQ(Sides(draw.BoxToOutput({30, 10, 40, 20})), (std::array<double, 4>{130, 20, 170, 40}));
  // What the crop cuts off does not come back as padding.
  EXPECT_EQ(Sides(draw.BoxToOutput({0, 40, 30, 90})), (std::array<double, 4>{170, 80, 210, 100}));
  for (const Box& gone : {Box{0, 0, 20, 20}, Box{80, 0, 90, 9}, Box{30, 10, 30, 20}}) {
    EXPECT_EQ(Sides(draw.BoxToOutput(gone)), (std::array<double, 4>{}));
  }
}

TEST(EffectBoxes, InvertedOnesAreRefused) {
  const Draw draw = WholeDraw({480, 640}, {64, 64});
  for (const Box& bad : {Box{300, 200, 50, 40}, Box{9, 0, 8, 5}, Box{0, 9, 5, 8}, Box{0, NAN, 5, 5},
                         Box{0, 0, HUGE_VAL, 5}}) {
    EXPECT_TRUE(IsInvalid(bad.Check(), {"box", "left <= right"}));
    for (const Box& mapped : {draw.BoxToOutput(bad), draw.BoxToSource(bad)}) {
      EXPECT_TRUE(mapped.empty());
      for (const double side : Sides(mapped)) EXPECT_TRUE(std::isnan(side));
    }
  }
  EXPECT_TRUE(IsOk(Box{5, 5, 5, 5}.Check()));
}

TEST(EffectBoxes, StayTightThroughSeveralWarps) {
  const Effect lean = {EffectKind::kAffine, {1, 0.5, 0, 0, 1, 0}},
               back = {EffectKind::kAffine, {1, -0.5, 0, 0, 1, 0}};
  EXPECT_EQ(Sides(EffectsAlone({100, 100}, {lean}).BoxToOutput({40, 20, 60, 40})),
            (std::array<double, 4>{20, 20, 50, 40}));
  EXPECT_EQ(Sides(EffectsAlone({100, 100}, {lean, back}).BoxToOutput({40, 20, 60, 40})),
            (std::array<double, 4>{40, 20, 60, 40}));
  // Below row 40, all of this box leaves the window.
  EXPECT_EQ(Sides(EffectsAlone({100, 100}, {lean}).BoxToOutput({10, 0, 20, 80})),
            (std::array<double, 4>{0, 0, 20, 40}));
}

}  // namespace
}  // namespace fusenorm::test
