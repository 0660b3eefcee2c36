// Bad options, images and buffers get an error that names the cause, and nothing is written.
// Normalizer and Pipeline take the same ones, so each case goes to both.

#include <cmath>

#include "tests/image/harness.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

using Words = std::initializer_list<std::string>;

testing::AssertionResult AreRefused(const NormalizeOptions& options, Words words) {
  testing::AssertionResult refused = IsInvalid(Normalizer::Create(options).status(), words);
  if (!refused) return refused << " from Normalizer";
  return IsInvalid(Pipeline::Create({RandomErasing{}}, options).status(), words);
}

TEST(BadOptions, UnusableConstants) {
  const auto with = [](float mean, float stddev) {
    return OptionsOf({{0.5f, 0.5f, mean}, {0.25f, 0.25f, stddev}});
  };
  EXPECT_TRUE(AreRefused(with(0, 0), {"stddev[2]", "is 0"}));
  EXPECT_TRUE(AreRefused(with(0, -0.0f), {"stddev[2]", "0"}));
  EXPECT_TRUE(AreRefused(with(0, -1), {"stddev[2]", "is -1"}));
  EXPECT_TRUE(AreRefused(with(0, NAN), {"stddev[2]", "nan"}));
  EXPECT_TRUE(AreRefused(with(0, INFINITY), {"stddev[2]", "inf"}));
  EXPECT_TRUE(AreRefused(with(NAN, 1), {"mean[2]", "nan"}));
  EXPECT_TRUE(AreRefused(with(-INFINITY, 1), {"mean[2]", "inf"}));
  EXPECT_TRUE(AreRefused(with(123.68f, 1), {"mean[2]", "123.68", "FromPixelUnits"}));
  EXPECT_TRUE(AreRefused(with(-2.001f, 1), {"mean[2]", "-2.001", "FromPixelUnits"}));
}

TEST(BadOptions, TheWrongNumberOfConstants) {
  for (const size_t count : {0, 2, 5}) {
    const std::vector<float> ones(count, 1);
    EXPECT_TRUE(AreRefused(OptionsOf({ones, ones}), {std::to_string(count), "1, 3 or 4"}));
  }
  EXPECT_TRUE(AreRefused(OptionsOf({{0, 0, 0}, {1}}), {"mean", "3", "stddev", "1"}));
  EXPECT_TRUE(AreRefused(OptionsOf({{0}, {1, 1, 1, 1}}), {"mean", "1", "stddev", "4"}));
}

TEST(BadOptions, EnumsOutOfRange) {
  for (const int value : {-1, 5, 1000}) {
    NormalizeOptions options[3];
    options[0].dtype = static_cast<DType>(value);
    options[1].layout = static_cast<Layout>(value);
    options[2].stores = static_cast<Stores>(value);
    EXPECT_TRUE(AreRefused(options[0], {"dtype", std::to_string(value), "kF32"}));
    EXPECT_TRUE(AreRefused(options[1], {"layout", std::to_string(value), "kNCHW"}));
    EXPECT_TRUE(AreRefused(options[2], {"stores", std::to_string(value), "kAuto"}));
  }
  EXPECT_TRUE(IsInvalid(Normalizer::Create(PixelOptions()).status(), {"kU8", "Pipeline"}));
}

TEST(BadOptions, AnUnknownVersionOfPillow) {
  for (const int version : {0, -12, 11, 14, 1202}) {
    NormalizeOptions options;
    options.pillow = version;
    EXPECT_TRUE(AreRefused(options, {"pillow is " + std::to_string(version), "12 or 13"}));
  }
}

TEST(BadOptions, EraseFills) {
  const auto with = [](const EraseFill& fill) {
    NormalizeOptions options;
    options.erase_fill = fill;
    return options;
  };
  EXPECT_TRUE(AreRefused(with({{1, 2}}), {"fill", "2", "3"}));
  EXPECT_TRUE(AreRefused(with({{1, 2, 3, 4}}), {"fill", "4", "3"}));
  EXPECT_TRUE(AreRefused(with({{1}, true}), {"fill", "noise"}));
  EXPECT_TRUE(AreRefused(with({{1, NAN, 3}}), {"fill", "nan"}));
}

// A call on a 4x5 RGB image that would succeed, until a test spoils a part of it.
class BadCall : public TargetTest {
 protected:
  static constexpr size_t kBytes = 4 * 5 * 3 * sizeof(float);

  // Alone, and as the last of a batch of three.
  testing::AssertionResult IsRefused(const ImageView& image, const Augment& augment, Words words) {
    const Normalizer normalizer = Must(Normalizer::Create(options_));
    const Pipeline pipeline = PipelineOf({RandomErasing{}}, options_);
    const Draw plain = Must(pipeline.Sample(4, 5, {}));
    Draw draw = plain;
    draw.augment = augment;
    const std::vector<ImageView> batch = {Good(), Good(), image};
    const Status statuses[] = {
        normalizer.Run(image, augment, output_), pipeline.Run(image, draw, output_, &executor_),
        normalizer.RunBatch(batch, {Augment{}, Augment{}, augment}, output_, &executor_),
        pipeline.RunBatch(batch, {plain, plain, draw}, output_)};
    for (size_t i = 0; i < std::size(statuses); ++i) {
      if (auto refused = Refused(statuses[i], words); !refused) return refused << " in call " << i;
      if (auto placed = IsInvalid(statuses[i], {"image 2"}); i >= 2 && !placed) return placed;
    }
    return testing::AssertionSuccess();
  }

  testing::AssertionResult IsRefused(const ImageView& image, Buffer output, Words words) {
    auto refused = Refused(Must(Normalizer::Create(options_)).Run(image, {}, output), words);
    if (!refused) return refused << " from Normalizer";
    return Refused(PipelineOf({}, options_).Run(image, SampleKey{}, output), words);
  }

  testing::AssertionResult Refused(const Status& status, Words words) const {
    if (memory_ != Bytes(memory_.size(), kUnwritten)) {
      return testing::AssertionFailure() << "the call wrote something";
    }
    return IsInvalid(status, words);
  }

  ImageView Good() const {
    const size_t channels = options_.normalization.mean.size();
    return {pixels_, 4, 5,
            channels == 3   ? PixelFormat::kRGB
            : channels == 1 ? PixelFormat::kGray
                            : PixelFormat::kRGBA};
  }

  NormalizeOptions options_;
  const uint8_t pixels_[400] = {};
  Bytes memory_ = Bytes(4096, kUnwritten);
  const Buffer output_{memory_.data(), memory_.size()};
  BackwardExecutor executor_{3};
};
FUSENORM_INSTANTIATE_ON_TARGETS(BadCall);

TEST_P(BadCall, ImageWithoutPixelsOrOfAnImpossibleSize) {
  EXPECT_TRUE(IsRefused({nullptr, 4, 5}, Augment{}, {"pixels", "null"}));
  for (const int64_t side : {int64_t{0}, int64_t{-4}, int64_t{(1 << 20) + 1},
                             (int64_t{1} << 32) + 4, INT64_MAX, INT64_MIN}) {
    EXPECT_TRUE(IsRefused({pixels_, side, 5}, Augment{}, {std::to_string(side), "1048576"}));
    EXPECT_TRUE(IsRefused({pixels_, 4, side}, Augment{}, {std::to_string(side), "1048576"}));
  }
}

TEST_P(BadCall, FormatOutOfRange) {
  for (const int value : {-1, 5, 1 << 30}) {
    EXPECT_TRUE(IsRefused({pixels_, 4, 5, static_cast<PixelFormat>(value)}, Augment{},
                          {"format", std::to_string(value), "kRGB"}));
  }
}

TEST_P(BadCall, StrideShorterThanARowOrBeyondTheAddressSpace) {
  for (const int64_t stride : {14, -14, 5, 1, -1}) {
    EXPECT_TRUE(IsRefused({pixels_, 4, 5, PixelFormat::kRGB, stride}, Augment{},
                          {"row_stride", std::to_string(stride), "15"}));
  }
  EXPECT_TRUE(IsRefused({pixels_, 4, 5, PixelFormat::kBGRA, 15}, Augment{}, {"row_stride", "20"}));
  for (const int64_t stride : {INT64_MAX, INT64_MIN, INT64_MAX / 3 + 1, -(int64_t{1} << 60)}) {
    EXPECT_TRUE(IsRefused({pixels_, 4, 5, PixelFormat::kRGB, stride}, Augment{},
                          {"row_stride", std::to_string(stride)}));
  }
}

TEST_P(BadCall, FormatThatTheConstantsDoNotFit) {
  for (const PixelFormat format : kFormats) {
    const ImageView image{pixels_, 4, 5, format};
    options_.normalization = Normalization::Mnist();
    if (ChannelsOf(format) != 1) {
      EXPECT_TRUE(IsRefused(image, Augment{}, {"format", "1 constant", "3"}));
    }
    options_.normalization = {{0, 0, 0, 0}, {1, 1, 1, 1}};
    if (ChannelsOf(format) != 4) {
      EXPECT_TRUE(IsRefused(image, Augment{}, {"format", "4 constants", "alpha"}));
    }
  }
}

TEST_P(BadCall, BoxOutsideTheImage) {
  for (const Rect& box :
       {Rect{-1, 0, 2, 2}, Rect{0, -1, 2, 2}, Rect{3, 0, 2, 2}, Rect{0, 4, 2, 2}, Rect{0, 0, 5, 4},
        Rect{2, 2, -1, 1}, Rect{2, 2, 1, -1}, Rect{2, 2, -1, -1}, Rect{1, 1, INT64_MAX, 1},
        Rect{1, INT64_MAX, 1, INT64_MAX}, Rect{INT64_MIN, 0, 1, 1},
        Rect{int64_t{1} << 32, 0, 1, 1}}) {
    EXPECT_TRUE(IsRefused(Good(), Augment{false, box},
                          {"erase", std::to_string(box.top), std::to_string(box.width)}))
        << Text(box);
  }
}

TEST_P(BadCall, OutputThatIsNullShortOrMisaligned) {
  EXPECT_TRUE(IsRefused(Good(), Buffer{nullptr, kBytes}, {"output", "null"}));
  EXPECT_TRUE(IsRefused(Good(), Buffer{memory_.data(), 0}, {"output", "240"}));
  for (const Variant& variant : NormalizerVariants()) {
    options_ = Dice(1).AnyOptions(variant);
    const size_t bytes = Must(Normalizer::Create(options_)).OutputBytes(4, 5);
    ASSERT_TRUE(IsRefused(Good(), Buffer{memory_.data(), bytes - 1},
                          {"output", std::to_string(bytes - 1), std::to_string(bytes)}));
    if (BytesOf(variant.dtype) == 1) continue;
    ASSERT_TRUE(IsRefused(Good(), Buffer{memory_.data() + BytesOf(variant.dtype) / 2, bytes},
                          {"output", "aligned"}));
  }
}

TEST_P(BadCall, OutputThatOverlapsTheImage) {
  uint8_t* const output = memory_.data() + 1024;
  const auto at = [&](int64_t offset, int64_t stride) {
    return ImageView{output + offset, 4, 5, PixelFormat::kRGB, stride};
  };
  // In place, within it, and by one byte at either end, top down and bottom up.
  for (const ImageView& image :
       {at(0, 0), at(100, 0), at(-59, 0), at(kBytes - 1, 0), at(-14, -20), at(kBytes + 59, -20)}) {
    EXPECT_TRUE(IsRefused(image, Buffer{output, kBytes}, {"output", "overlap"})) << Text(image);
  }
  const Normalizer normalizer = Must(Normalizer::Create());
  EXPECT_TRUE(Refused(normalizer.RunBatch({Good(), at(0, 0)}, {}, {output, 2 * kBytes}),
                      {"overlap", "image 1"}));
  EXPECT_TRUE(Refused(PipelineOf({}).RunBatch({at(kBytes, 0), Good()}, Span<const SampleKey>(),
                                              {output, 2 * kBytes}),
                      {"overlap", "image 0"}));

  // Neighbours are fine, even within the unused end of a longer buffer.
  for (const ImageView& image : {at(-60, 0), at(kBytes, 0), at(-15, -20), at(kBytes + 60, -20)}) {
    EXPECT_TRUE(IsOk(normalizer.Run(image, {}, {output, 2 * kBytes}))) << Text(image);
  }
}

TEST_P(BadCall, BatchWhosePartsDisagree) {
  const Normalizer normalizer = Must(Normalizer::Create());
  const Pipeline flipping = PipelineOf({RandomHorizontalFlip{}});
  const std::vector<ImageView> three(3, Good());
  const std::vector<SampleKey> keys(3);
  const Draw draw = Must(flipping.Sample(4, 5, {}));
  EXPECT_TRUE(Refused(normalizer.RunBatch(three, std::vector<Augment>(2), output_),
                      {"augments", "2", "3"}));
  EXPECT_TRUE(
      Refused(flipping.RunBatch(three, std::vector<SampleKey>(4), output_), {"keys", "4", "3"}));
  EXPECT_TRUE(
      Refused(flipping.RunBatch(three, Span<const SampleKey>(), output_), {"keys", "0", "3"}));
  EXPECT_TRUE(
      Refused(flipping.RunBatch(three, std::vector<Draw>(1, draw), output_), {"draws", "1", "3"}));

  // The same number of bytes, in another shape.
  const std::vector<ImageView> mixed = {Good(), Good(), {pixels_, 5, 4}};
  EXPECT_TRUE(Refused(normalizer.RunBatch(mixed, {}, output_), {"image 2", "4", "5"}));
  EXPECT_TRUE(Refused(flipping.RunBatch(mixed, keys, output_), {"image 2", "4", "5"}));
  const std::vector<ImageView> with_grey = {Good(), Good(), {pixels_, 4, 5, PixelFormat::kGray}};
  EXPECT_TRUE(Refused(PipelineOf({}, PixelOptions()).RunBatch(with_grey, keys, output_),
                      {"image 2", "channel"}));

  const Buffer just_short{memory_.data(), 3 * kBytes - 1};
  EXPECT_TRUE(Refused(normalizer.RunBatch(three, {}, just_short), {"output", "719", "720"}));
  EXPECT_TRUE(Refused(flipping.RunBatch(three, keys, just_short), {"output", "719", "720"}));
}

TEST_P(BadCall, SpanThatIsNull) {
  const Normalizer normalizer = Must(Normalizer::Create());
  const Pipeline pipeline = PipelineOf({});
  const std::vector<ImageView> two(2, Good());
  const Span<const ImageView> no_images(nullptr, 2);
  EXPECT_TRUE(Refused(normalizer.RunBatch(no_images, {}, output_), {"images", "null"}));
  EXPECT_TRUE(Refused(normalizer.RunBatch(two, Span<const Augment>(nullptr, 2), output_),
                      {"augments", "null"}));
  EXPECT_TRUE(Refused(pipeline.RunBatch(no_images, std::vector<SampleKey>(2), output_),
                      {"images", "null"}));
  EXPECT_TRUE(Refused(pipeline.RunBatch(two, Span<const SampleKey>(nullptr, 2), output_),
                      {"keys", "null"}));
  EXPECT_TRUE(
      Refused(pipeline.RunBatch(two, Span<const Draw>(nullptr, 2), output_), {"draws", "null"}));
  EXPECT_TRUE(
      IsInvalid(Pipeline::Create(Span<const Step>(nullptr, 2)).status(), {"steps", "null"}));
}

// 2^20 outputs of 2^44 bytes would wrap around to none.
TEST_P(BadCall, BatchWhoseSizeOverflows) {
  if (ShortRun()) GTEST_SKIP() << "too long for the short form";
  options_.layout = Layout::kNC4HW4;
  const std::vector<ImageView> images(1 << 20, {pixels_, 1 << 20, 1 << 20});
  EXPECT_TRUE(Refused(Must(Normalizer::Create(options_)).RunBatch(images, {}, output_),
                      {"1048576", "overflow"}));
  EXPECT_TRUE(Refused(PipelineOf({}, options_).RunBatch(images, Span<const SampleKey>(), output_),
                      {"1048576"}));
}

}  // namespace
}  // namespace fusenorm::test
