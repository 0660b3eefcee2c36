// Bad steps, lists and draws get an error that names the step and the cause, and nothing is
// written.

#include <cmath>

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

using Words = std::initializer_list<std::string>;

Status Creating(const std::vector<Step>& steps, const NormalizeOptions& options = {}) {
  return Pipeline::Create(steps, options).status();
}

// The step comes second in its list, so the message must say that too.
testing::AssertionResult IsRefused(const Step& step, Words words) {
  const Status status = Creating({RandomHorizontalFlip{}, step});
  testing::AssertionResult placed = IsInvalid(status, {"step 1"});
  return placed ? IsInvalid(status, words) : placed;
}

template <typename Kind, typename Field>
Kind With(Kind step, Field Kind::*field, const std::common_type_t<Field>& value) {
  step.*field = value;
  return step;
}

RandomCrop Padded(int64_t side, Padding padding) {
  return With(RandomCrop{side}, &RandomCrop::padding, padding);
}

TEST(BadStep, SizeBeyondTheLimits) {
  for (const int64_t side :
       {int64_t{0}, int64_t{-3}, int64_t{(1 << 20) + 1}, INT64_MAX, INT64_MIN}) {
    const std::string value = std::to_string(side);
    const std::pair<Step, const char*> steps[] = {
        {RandomResizedCrop{side, 8}, "(RandomResizedCrop)"},
        {Resize{side}, "(Resize)"},
        {Resize{8, side}, "(Resize)"},
        {CenterCrop{side}, "(CenterCrop)"},
        {RandomCrop{8, side}, "(RandomCrop)"},
        {Letterbox{side, 8}, "(Letterbox)"}};
    for (const auto& [step, name] : steps) EXPECT_TRUE(IsRefused(step, {name, value, "1048576"}));
    EXPECT_TRUE(IsRefused(With(Resize{8}, &Resize::max_size, side), {"max_size", value}));
    if (side == 0) continue;
    for (const Padding& padding : {Padding(side, 0, 0, 0), Padding(0, side, 0, 0),
                                   Padding(0, 0, side, 0), Padding(0, 0, 0, side)}) {
      EXPECT_TRUE(IsRefused(Padded(8, padding), {"padding", value}));
    }
  }
}

TEST(BadStep, ResizeWhoseFieldsDisagree) {
  EXPECT_TRUE(IsRefused(With(Resize{8}, &Resize::max_size, 7), {"max_size", "7", "8"}));
  EXPECT_TRUE(IsRefused(With(Resize{8, 8}, &Resize::max_size, 9), {"max_size", "short_side"}));
  EXPECT_TRUE(IsRefused(With(Resize{8, 8}, &Resize::short_side, 8), {"short_side", "size"}));
  EXPECT_TRUE(IsRefused(With(Resize{8}, &Resize::short_side, {}), {"short_side", "size"}));
}

TEST(BadStep, ProbabilityOutsideZeroToOne) {
  const std::pair<double, const char*> cases[] = {
      {-0.1, "-0.1"}, {1.5, "1.5"}, {50, "50"}, {NAN, "nan"}, {INFINITY, "inf"}};
  for (const auto& [p, text] : cases) {
    EXPECT_TRUE(IsRefused(RandomHorizontalFlip{p}, {"RandomHorizontalFlip", "probability", text}));
    EXPECT_TRUE(IsRefused(RandomVerticalFlip{p}, {"RandomVerticalFlip", "probability", text}));
    EXPECT_TRUE(IsRefused(RandomErasing{p}, {"RandomErasing", "probability", text}));
  }
}

TEST(BadStep, RangeThatMakesNoSense) {
  const std::pair<Range, const char*> cases[] = {{{0.9, 0.2}, "0.9"},
                                                 {{-0.5, 0.5}, "-0.5"},
                                                 {{NAN, 1}, "nan"},
                                                 {{0.5, NAN}, "nan"},
                                                 {{0.5, INFINITY}, "inf"}};
  const RandomResizedCrop crop{8};
  const RandomErasing erasing;
  for (const auto& [range, text] : cases) {
    EXPECT_TRUE(IsRefused(With(crop, &RandomResizedCrop::scale, range), {"scale", text}));
    EXPECT_TRUE(IsRefused(With(crop, &RandomResizedCrop::ratio, range), {"ratio", text}));
    EXPECT_TRUE(IsRefused(With(erasing, &RandomErasing::scale, range), {"scale", text}));
    EXPECT_TRUE(IsRefused(With(erasing, &RandomErasing::ratio, range), {"ratio", text}));
  }
  EXPECT_TRUE(IsRefused(With(crop, &RandomResizedCrop::scale, {8, 100}), {"scale", "100"}));
  EXPECT_TRUE(IsRefused(With(crop, &RandomResizedCrop::ratio, {0, 1}), {"ratio", "0 <"}));
  EXPECT_TRUE(IsRefused(With(erasing, &RandomErasing::scale, {0.5, 1.5}), {"scale", "1.5"}));
  EXPECT_TRUE(IsRefused(With(erasing, &RandomErasing::ratio, {0, 1}), {"ratio", "0 <"}));
}

TEST(BadStep, EnumOutOfRange) {
  for (const int value : {-1, 4}) {
    const auto filter = static_cast<Filter>(value);
    for (const Step& step :
         {Step(With(Resize{8}, &Resize::filter, filter)),
          Step(With(Letterbox{8}, &Letterbox::filter, filter)),
          Step(With(RandomResizedCrop{8}, &RandomResizedCrop::filter, filter))}) {
      EXPECT_TRUE(IsRefused(step, {"filter", std::to_string(value), "kBilinear"}));
    }
    EXPECT_TRUE(
        IsRefused(With(RandomCrop{8}, &RandomCrop::padding_mode, static_cast<PaddingMode>(value)),
                  {"padding_mode", std::to_string(value), "kReflect"}));
  }
}

TEST(BadStep, FillOfTheWrongLength) {
  for (const size_t count : {2, 4, 5}) {
    const Bytes fill(count);
    for (const Step& step :
         {Step(With(CenterCrop{8}, &CenterCrop::fill, fill)),
          Step(With(RandomCrop{8}, &RandomCrop::fill, fill)),
          Step(With(Letterbox{8}, &Letterbox::fill, fill)),
          Step(With(RandomErasing{}, &RandomErasing::fill, {std::vector<float>(count)}))}) {
      EXPECT_TRUE(IsRefused(step, {"fill", std::to_string(count), "3 channels"}));
    }
  }
}

TEST(BadList, ThatDoesNotReduceToOneDraw) {
  const Step resizes[] = {Resize{8}, Resize{8, 9}, RandomResizedCrop{8}, Letterbox{8}};
  for (const Step& resize : resizes) {
    for (const Step& first : resizes) {
      EXPECT_TRUE(
          IsInvalid(Creating({first, RandomErasing{}, resize}), {"step 2", "second resize"}));
    }
    for (const std::vector<Step>& steps :
         {std::vector<Step>{CenterCrop{9}, Padded(8, 1), resize},
          {CenterCrop{9}, With(RandomCrop{20}, &RandomCrop::pad_if_needed, true), resize},
          {CenterCrop{9}, CenterCrop{10}, resize}}) {
      EXPECT_TRUE(IsInvalid(Creating(steps), {"step 2", "resize after padding"}));
    }
  }
  EXPECT_TRUE(IsInvalid(Creating({Padded(8, 1), Padded(8, 1)}), {"step 1", "already padded"}));
  EXPECT_TRUE(IsInvalid(Creating({Letterbox{8}, CenterCrop{9}}), {"step 1", "already padded"}));
  EXPECT_TRUE(IsInvalid(Creating({Resize{9}, CenterCrop{8}, Padded(8, 1)}), {"step 2", "cropped"}));
  EXPECT_TRUE(IsInvalid(Creating({RandomErasing{}, RandomErasing{}}), {"step 1", "second"}));
  EXPECT_TRUE(
      IsInvalid(Creating(std::vector<Step>(1000, RandomHorizontalFlip{})), {"steps", "1000"}));
}

TEST(BadList, ThatCanNeverRun) {
  EXPECT_TRUE(IsInvalid(Creating({Resize{8, 8}, Padded(11, 1)}),
                        {"step 1 (RandomCrop)", "11", "larger", "10"}));
  EXPECT_TRUE(IsInvalid(Creating({CenterCrop{1, 4096}, Resize{4096}}), {"16777216", "1048576"}));
}

TEST(BadList, WithOptionsThatDoNotSuitIt) {
  NormalizeOptions options = PixelOptions();
  options.normalization = Normalization::ImageNet();
  EXPECT_TRUE(IsInvalid(Creating({}, options), {"kU8", "normalization"}));
  const auto erasing = [](const EraseFill& fill) {
    return With(RandomErasing{}, &RandomErasing::fill, fill);
  };
  EXPECT_TRUE(IsInvalid(Creating({erasing({{}, true})}, PixelOptions()), {"kU8", "noise"}));
  for (const float value : {-1.0f, 256.0f, 0.5f}) {
    EXPECT_TRUE(IsInvalid(Creating({erasing({{value}})}, PixelOptions()), {"kU8", "0 to 255"}));
  }
  options = {};
  options.erase_fill.values = {1};
  EXPECT_TRUE(IsInvalid(Creating({erasing({{2}})}, options), {"step 0", "erase_fill"}));
}

class BadRun : public TargetTest {
 protected:
  // Alone, and after an image that is fine.
  template <typename Choice>
  testing::AssertionResult IsRefused(const Pipeline& pipeline, const ImageView& image,
                                     const Choice& choice, const Choice& fine, Words words) {
    const Buffer output{memory_.data(), memory_.size()};
    const Status alone = pipeline.Run(image, choice, output);
    const Status last =
        pipeline.RunBatch({fine_, image}, std::vector<Choice>{fine, choice}, output);
    if (memory_ != Bytes(memory_.size(), kUnwritten)) {
      return testing::AssertionFailure() << "the call wrote something";
    }
    if (auto refused = IsInvalid(alone, words); !refused) return refused;
    if (auto refused = IsInvalid(last, words); !refused) return refused;
    return IsInvalid(last, {"image 1"});
  }

  testing::AssertionResult IsRefused(const std::vector<Step>& steps, Size size, Words words) {
    const Pipeline pipeline = PipelineOf(steps);
    EXPECT_TRUE(IsInvalid(pipeline.Sample(size.height, size.width, {}).status(), words));
    EXPECT_TRUE(IsInvalid(pipeline.OutputSize(size.height, size.width).status(), words));
    EXPECT_EQ(pipeline.OutputBytes(size.height, size.width), 0u);
    return IsRefused(pipeline, Picture(size, PixelFormat::kRGB), SampleKey{}, SampleKey{}, words);
  }

  const Picture fine_{{20, 30}, PixelFormat::kRGB};
  Bytes memory_ = Bytes(1 << 14, kUnwritten);
};
FUSENORM_INSTANTIATE_ON_TARGETS(BadRun);

TEST_P(BadRun, ImageThatTheStepsDoNotFit) {
  EXPECT_TRUE(IsRefused({RandomCrop{16}}, {15, 40}, {"step 0 (RandomCrop)", "16", "larger", "15"}));
  EXPECT_TRUE(
      IsRefused({RandomErasing{}, Padded(16, 2)}, {40, 11}, {"step 1", "16", "larger", "15"}));
  EXPECT_TRUE(
      IsRefused({Resize{14}, RandomCrop{8, 21}}, {20, 20}, {"step 1", "21", "larger", "14"}));
  EXPECT_TRUE(IsRefused({CenterCrop{16}, Resize{8}}, {15, 40}, {"step 0 (CenterCrop)", "pad"}));
  EXPECT_TRUE(IsRefused({Resize{2000}}, {1, 600}, {"step 0 (Resize)", "1200000", "1048576"}));
}

TEST_P(BadRun, FillThatTheImagesChannelsDoNotFit) {
  const Picture grey({20, 30}, PixelFormat::kGray);
  for (const Step& step : {Step(With(CenterCrop{8}, &CenterCrop::fill, {1, 2, 3})),
                           Step(With(RandomErasing{}, &RandomErasing::fill, {{1, 2, 3}}))}) {
    const Status status =
        PipelineOf({step}, PixelOptions()).Run(grey, SampleKey{}, {memory_.data(), memory_.size()});
    EXPECT_TRUE(IsInvalid(status, {"fill", "3 values", "1 channel"}));
  }
  EXPECT_TRUE(SameBytes(memory_, Bytes(memory_.size(), kUnwritten)));
}

TEST_P(BadRun, DrawThatIsInconsistentOrMadeForAnotherSize) {
  const Pipeline pipeline = PipelineOf({Resize{10}, CenterCrop{8}, RandomErasing{}});
  const Draw fine = Must(pipeline.Sample(20, 30, {}));
  const auto refused = [&](const Draw& draw, Words words) {
    return IsRefused(pipeline, fine_, draw, fine, words);
  };
  EXPECT_TRUE(refused(Draw(), {"draw", "source", "20", "30"}));
  EXPECT_TRUE(refused(Must(pipeline.Sample(30, 20, {})), {"draw", "source", "20", "30"}));
  for (const Rect& crop : {Rect{}, Rect{0, 0, 21, 30}, Rect{0, 1, 20, 30}, Rect{-1, 0, 5, 5},
                           Rect{5, 5, -2, 3}, Rect{INT64_MAX, 0, 2, 2}, Rect{0, 0, 2, INT64_MAX}}) {
    EXPECT_TRUE(refused(With(fine, &Draw::crop, crop), {"crop", std::to_string(crop.height)}));
  }
  for (const int64_t side : {int64_t{0}, int64_t{-1}, INT64_MAX, INT64_MIN}) {
    const std::string value = std::to_string(side);
    EXPECT_TRUE(refused(With(fine, &Draw::resized, {side, 5}), {"resized", value}));
    EXPECT_TRUE(refused(With(fine, &Draw::resized, {5, side}), {"resized", value}));
    EXPECT_TRUE(refused(With(fine, &Draw::window, {0, 0, 8, side}), {"window", value}));
    EXPECT_EQ(pipeline.OutputBytes(With(fine, &Draw::window, {0, 0, side, 8})), 0u);
  }
  for (const int64_t offset : {INT64_MAX, INT64_MIN}) {
    const std::string value = std::to_string(offset);
    EXPECT_TRUE(refused(With(fine, &Draw::window, {offset, 0, 8, 8}), {"window", value}));
    EXPECT_TRUE(refused(With(fine, &Draw::window, {0, offset, 8, 8}), {"window", value}));
  }
  // Inside the source and the resized image, but not the window.
  EXPECT_TRUE(refused(With(fine, &Draw::augment, {false, {0, 0, 9, 9}}), {"erase", "window"}));
}

}  // namespace
}  // namespace fusenorm::test
