// Stored digests of draws and tensors. They hold on every target and in every release: users rely
// on a key giving the same sample, so a failure here is mended in the library, never in the digest.

#include "tests/image/digest.h"
#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

std::string DrawsDigest(const std::vector<Step>& steps) {
  const Size sizes[] = {{375, 500}, {32, 32}, {1080, 1920}, {333, 41}, {999983, 1000003}};
  const Pipeline pipeline = PipelineOf(steps);
  Dice dice(1);
  Digest digest;
  for (uint64_t i = 0; i < 500; ++i) {
    const SampleKey key =
        i < 250 ? SampleKey{42, i / 50, i % 50} : SampleKey{dice.Next(), dice.Next(), dice.Next()};
    digest.Add(Must(pipeline.Sample(sizes[i % 5].height, sizes[i % 5].width, key)));
  }
  return digest.Hex();
}

// Every format, and among them every float type and layout.
std::string TensorsDigest(const std::vector<Step>& steps, std::optional<int> pillow = {}) {
  const Size sizes[] = {{37, 50}, {23, 19}, {30, 131}, {64, 48}, {20, 20}};
  Dice dice(2);
  Digest digest;
  for (uint64_t i = 0; i < 5; ++i) {
    NormalizeOptions options =
        OptionsOf(Normalization::ImageNet(), kImageTypes[i % 3], kImageLayouts[i / 2]);
    options.pillow = pillow;
    digest.Add(
        Apply(PipelineOf(steps, options), dice.AnyPicture(sizes[i], kFormats[i]), {3, 4, i}));
  }
  return digest.Hex();
}

Step ResizeWith(Filter filter, bool antialias) {
  Resize resize{29, 43};
  resize.filter = filter;
  resize.antialias = antialias;
  return resize;
}

RandomCrop PaddedCrop(PaddingMode mode) {
  RandomCrop crop{32};
  crop.padding = 8;
  crop.padding_mode = mode;
  return crop;
}

FUSENORM_TARGET_SUITE(StoredDigest);

TEST_P(StoredDigest, OfDraws) {
  EXPECT_EQ(DrawsDigest({RandomHorizontalFlip{}}), "e20ac9b8b810bab8");
  EXPECT_EQ(DrawsDigest({RandomVerticalFlip{0.3}}), "eea48c7a56cf162d");
  EXPECT_EQ(DrawsDigest({RandomErasing{}}), "dfe92f56a05bce2c");
  EXPECT_EQ(DrawsDigest({RandomResizedCrop{224}}), "b6c33a9edf40fd10");
  EXPECT_EQ(DrawsDigest({PaddedCrop(PaddingMode::kConstant), RandomCrop{20}}), "d1d28a22b550d9ef");
  EXPECT_EQ(DrawsDigest({Resize{256}, CenterCrop{224}}), "b2f5de4e0269b322");
  EXPECT_EQ(DrawsDigest({Letterbox{384, 640}}), "ba4d747b8f86348d");
}

TEST_P(StoredDigest, OfThePresetsInEveryTypeAndLayout) {
  const Augment augment{true, {1, 20, 2, 30}};
  Dice dice(3);
  Digest digest;
  for (const Normalization& preset :
       {Normalization::None(), Normalization::Mnist(), Normalization::Cifar(),
        Normalization::ImageNet(), Normalization::MlPerf()}) {
    const Picture picture =
        dice.AnyPicture({9, 101}, preset.mean.size() == 1 ? PixelFormat::kGray : PixelFormat::kRGB);
    for (const DType dtype : kImageTypes) {
      for (const Layout layout : kImageLayouts) {
        digest.Add(Apply(OptionsOf(preset, dtype, layout), picture, augment));
      }
    }
  }
  EXPECT_EQ(digest.Hex(), "2691292a1a147126");
}

TEST_P(StoredDigest, OfEachFilter) {
  EXPECT_EQ(TensorsDigest({ResizeWith(Filter::kBilinear, true)}), "b269e34c56d8391d");
  EXPECT_EQ(TensorsDigest({ResizeWith(Filter::kBicubic, true)}), "43dbb5ee1831f54a");
  EXPECT_EQ(TensorsDigest({ResizeWith(Filter::kNearest, true)}), "8cfff5a17d18e7bf");
  EXPECT_EQ(TensorsDigest({ResizeWith(Filter::kBilinear, false)}), "0db034b9a776b2a1");
  EXPECT_EQ(TensorsDigest({ResizeWith(Filter::kBicubic, false)}), "2e0b60c4f8289502")
      << "narrow bicubic";
  EXPECT_EQ(TensorsDigest({ResizeWith(Filter::kLanczos, true)}), "68f1bc3bcc6fe895");
  EXPECT_EQ(TensorsDigest({ResizeWith(Filter::kLanczos, false)}), "9350fb3fd73cbc6e");
}

TEST_P(StoredDigest, OfEachVersionOfPillow) {
  EXPECT_EQ(TensorsDigest({ResizeWith(Filter::kBicubic, true)}, 12), "43dbb5ee1831f54a");
  EXPECT_EQ(TensorsDigest({ResizeWith(Filter::kBicubic, true)}, 13), "e524365dca7ba2db");
  EXPECT_EQ(TensorsDigest({ResizeWith(Filter::kBilinear, false)}, 13), "8ddf19a7bd938d2a");
  const Step nearest = WithFilter(Resize{42, 70}, {Filter::kNearest});
  EXPECT_EQ(TensorsDigest({nearest}), "bd1703180404c831");
  EXPECT_EQ(TensorsDigest({nearest}, 12), "010b6a8321871332");
}

TEST_P(StoredDigest, OfEffects) {
  EXPECT_EQ(
      TensorsDigest({ColorJitter{0.4, 0.4, 0.4, 0.2}, RandomEqualize{}, RandomAutocontrast{}}),
      "525f86acc93c2bdf");
  EXPECT_EQ(TensorsDigest({RandomAdjustSharpness{1.7, 1}, GaussianBlur{5, 9}}), "e11a3927382770a8");
  RandomRotation nearest{180}, bilinear{180}, bicubic{180};
  bilinear.filter = Filter::kBilinear;
  bicubic.filter = Filter::kBicubic;
  EXPECT_EQ(TensorsDigest({nearest, bilinear, bicubic, RandomHorizontalFlip{}}),
            "2e06a1efeea8936a");
  EXPECT_EQ(TensorsDigest({RandAugment{4}, TimmRandAugment{9, 4}}), "9cad0c9eb2e88c68");
}

TEST_P(StoredDigest, OfTurnedFramesInInt8) {
  Dice dice(4);
  const Bytes memory = dice.AnyPicture({150, 200}, PixelFormat::kGray).bytes;
  NormalizeOptions options = OptionsOf(Normalization::ImageNet(), DType::kI8);
  options.quantization = {0.018658f, -14};
  Digest digest;
  for (const Orientation orientation : kOrientations) {
    const int i = static_cast<int>(orientation);
    YuvView frame = (i % 3 == 0 ? YuvView::I420 : YuvView::Nv12)(
        {memory.data(), 99 * 199 + 50 * 200}, 99, 199, 0, 0);
    frame.matrix = i % 2 == 0 ? YuvMatrix::kBt601 : YuvMatrix::kBt709;
    frame.full_range = i > 4;
    const Pipeline pipeline =
        PipelineOf({WithFilter(Letterbox{48}, {Filter::kBilinear, i % 4 == 1})}, options);
    digest.Add(Written(pipeline.OutputBytes(1, 1),
                       [&](Buffer to) { return pipeline.Run(Source(frame, orientation), to); }));
  }
  EXPECT_EQ(digest.Hex(), "6a61ce79f4afb9db");
}

TEST_P(StoredDigest, OfRecipes) {
  RandomErasing noise{1};
  noise.fill.noise = true;
  const RandomHorizontalFlip flip;
  EXPECT_EQ(TensorsDigest({RandomResizedCrop{32}, flip, RandomErasing{}}), "4088d620677e2c2b");
  EXPECT_EQ(TensorsDigest({Resize{36}, CenterCrop{32}}), "a79a93e4f54c0244");
  EXPECT_EQ(TensorsDigest({PaddedCrop(PaddingMode::kConstant), flip}), "c455b74e371af2e6");
  EXPECT_EQ(TensorsDigest({PaddedCrop(PaddingMode::kReflect), RandomVerticalFlip{}}),
            "4334b8686d2ddc3e");
  EXPECT_EQ(TensorsDigest({Letterbox{40}}), "ee4a6f20c7b07f53");
  EXPECT_EQ(TensorsDigest({noise}), "db95fd482a57d430");
}

}  // namespace
}  // namespace fusenorm::test
