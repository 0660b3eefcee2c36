// Running a pipeline without a key, and asking it what it would do.

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

TEST(Keyless, EveryFormGivesTheKeyedResult) {
  const Pipeline pipeline = PipelineOf({Resize{12}, CenterCrop{8}});
  const Picture picture = Dice(1).AnyPicture({20, 30}, PixelFormat::kRGB);
  const ImageView image = picture;
  const Bytes expected = Apply(pipeline, image, SampleKey{1, 2, 3});
  ThreadPool pool(2);
  const std::function<Status(Buffer)> forms[] = {
      [&](Buffer output) { return pipeline.Run(image, output); },
      [&](Buffer output) { return pipeline.Run(image, output, &pool); },
      [&](Buffer output) {
        return pipeline.RunBatch({&image, 1}, output);
      },
      [&](Buffer output) {
        return pipeline.RunBatch({&image, 1}, output, &pool);
      },
  };
  for (const auto& form : forms) EXPECT_TRUE(SameBytes(Written(expected.size(), form), expected));
}

// An empty list must not pass for a key, which would give every image the same augmentation.
template <typename Image, typename = void>
constexpr bool kTakesEmptyBraces = false;
template <typename Image>
constexpr bool kTakesEmptyBraces<Image, std::void_t<decltype(std::declval<Pipeline>().Run(
                                            std::declval<Image>(), {}, Buffer()))>> = true;
static_assert(!kTakesEmptyBraces<ImageView> && !kTakesEmptyBraces<Source>);

TEST(Keyless, ARandomPipelineRefuses) {
  const Pipeline pipeline = PipelineOf({RandomHorizontalFlip{}}, PixelOptions());
  const Picture picture = GreyRow({1, 2, 3});
  const ImageView image = picture;
  Bytes output(3, kUnwritten);
  EXPECT_TRUE(IsInvalid(pipeline.Run(image, {output.data(), 3}), {"random", "key"}));
  EXPECT_TRUE(IsInvalid(pipeline.RunBatch({&image, 1}, {output.data(), 3}), {"keys"}));
  EXPECT_EQ(output, Bytes(3, kUnwritten));
}

TEST(Keyless, APipelineKnowsWhetherItIsRandom) {
  for (const Step& step : std::vector<Step>{RandomResizedCrop{8}, RandomCrop{8}, RandomErasing{},
                                            RandomHorizontalFlip{}, RandomVerticalFlip{}}) {
    EXPECT_TRUE(PipelineOf({step}).IsRandom());
  }
  for (const Step& step : std::vector<Step>{Resize{8}, CenterCrop{8}, Letterbox{8},
                                            RandomErasing{0}, RandomHorizontalFlip{0}}) {
    EXPECT_FALSE(PipelineOf({step}).IsRandom());
  }
}

TEST(OutputChannels, FollowTheConstantsOrForBytesTheImage) {
  EXPECT_EQ(PipelineOf({}).OutputChannels(PixelFormat::kGray), 3);
  EXPECT_EQ(PipelineOf({}, OptionsOf(Normalization::Mnist())).OutputChannels(), 1);
  const Pipeline bytes = PipelineOf({}, PixelOptions());
  EXPECT_EQ(bytes.OutputChannels(PixelFormat::kGray), 1);
  EXPECT_EQ(bytes.OutputChannels(PixelFormat::kBGRA), 4);
  EXPECT_EQ(bytes.OutputChannels(static_cast<PixelFormat>(9)), 0);
}

TEST(CheckBatch, RefusesWhatRunBatchWouldAndWritesNothing) {
  const Pipeline pipeline = PipelineOf({RandomCrop{1, 2}}, PixelOptions());
  const Picture wide = GreyRow({1, 2, 3}), narrow = GreyRow({1});
  const std::vector<SampleKey> keys(2);
  Bytes output(4, kUnwritten);
  EXPECT_TRUE(IsOk(pipeline.CheckBatch({wide, wide}, keys, {output.data(), 4})));
  EXPECT_TRUE(IsInvalid(pipeline.CheckBatch({wide, wide}, keys, {output.data(), 3}), {"output"}));
  EXPECT_TRUE(
      IsInvalid(pipeline.CheckBatch({wide, narrow}, keys, {output.data(), 4}), {"image 1"}));
  EXPECT_EQ(output, Bytes(4, kUnwritten));
}

}  // namespace
}  // namespace fusenorm::test
