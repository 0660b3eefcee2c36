// A result depends on the input and the key alone: not on the batch, the threads, the order of
// the calls or the caller's floating-point mode.

#include <algorithm>
#include <thread>

#include "tests/image/guarded_call.h"
#include "tests/support/backward_executor.h"
#include "tests/support/float_modes.h"

#if defined(__linux__)
#include "tests/dispatch/in_child.h"
#endif

namespace fusenorm::test {
namespace {

std::vector<ImageView> Views(const std::vector<Picture>& pictures) {
  return {pictures.begin(), pictures.end()};
}

Pipeline Training(int64_t side, NormalizeOptions options = OptionsOf(Normalization::ImageNet())) {
  options.erase_fill = {{}, BytesOf(options.dtype) > 1};
  return PipelineOf(
      {RandomResizedCrop{side}, RandomHorizontalFlip{}, RandomVerticalFlip{}, RandomErasing{}},
      options);
}

FUSENORM_TARGET_SUITE(ImageBatch);

// Odd sizes put the later images at every alignment.
TEST_P(ImageBatch, NormalizerGivesEachImageItsOwnTensor) {
  GuardedCall guarded(1 << 17);
  Dice dice(1);
  ThreadPool pool(3);
  BackwardExecutor backward(7);
  Executor* const executors[] = {nullptr, &pool, &backward};
  for (const Variant& variant : NormalizerVariants()) {
    const NormalizeOptions options = dice.AnyOptions(variant);
    const Normalizer normalizer = Must(Normalizer::Create(options));
    const Definition definition(options);
    for (int trial = 0; trial < (ShortRun() ? 1 : 6); ++trial) {
      const Size size{dice.Between(1, 9), dice.Between(1, 70)};
      const bool augmented = dice.Between(0, 3) != 0;
      std::vector<Picture> pictures;
      std::vector<Augment> augments;
      Bytes expected;
      for (int64_t count = dice.Between(1, 9); count > 0; --count) {
        // Three constants take every format, so such a batch may mix them.
        pictures.push_back(
            dice.AnyPicture(size, variant.channels == 3 ? dice.OneOf(kFormats) : variant.format));
        if (augmented) augments.push_back(dice.AnyAugment(size));
        Append(expected,
               definition.Tensor(pictures.back(), augmented ? augments.back() : Augment{}));
      }
      ASSERT_TRUE(guarded.Gives(expected, dice.OneOf(kEdges), 0,
                                [&](Buffer output) {
                                  return normalizer.RunBatch(Views(pictures), augments, output,
                                                             dice.OneOf(executors));
                                }))
          << Text(options) << Text(size);
    }
  }
}

TEST_P(ImageBatch, PipelineTakesPhotosOfMixedSizes) {
  GuardedCall guarded(1 << 17);
  Dice dice(2);
  ThreadPool pool(3);
  BackwardExecutor backward(7);
  Executor* const executors[] = {nullptr, &pool, &backward};
  for (const Variant& variant : PipelineVariants()) {
    if (ShortRun() && dice.Between(0, 3) != 0) continue;
    const Pipeline pipeline = Training(dice.Between(5, 35), dice.AnyOptions(variant));
    std::vector<Picture> pictures;
    std::vector<SampleKey> keys;
    std::vector<Draw> draws;
    Bytes expected;
    for (int64_t count = dice.Between(1, 6); count > 0; --count) {
      const Size size{dice.Between(1, 40), dice.Between(1, 120)};
      pictures.push_back(dice.AnyPicture(size, variant.format));
      keys.push_back({1, 2, dice.Next()});
      draws.push_back(Must(pipeline.Sample(size.height, size.width, keys.back())));
      Append(expected, Apply(pipeline, pictures.back(), keys.back()));
    }
    ASSERT_TRUE(guarded.Gives(expected, Edge::kFirstByte, 0, [&](Buffer output) {
      return pipeline.RunBatch(Views(pictures), keys, output, dice.OneOf(executors));
    }));
    ASSERT_TRUE(guarded.Gives(expected, Edge::kLastByte, 0, [&](Buffer output) {
      return pipeline.RunBatch(Views(pictures), draws, output, dice.OneOf(executors));
    }));
  }
}

TEST_P(ImageBatch, AnEmptyBatchSucceedsAndAPipelineWithoutChanceNeedsNoKeys) {
  EXPECT_TRUE(IsOk(Must(Normalizer::Create()).RunBatch({}, {}, {})));
  EXPECT_TRUE(IsOk(Training(8).RunBatch({}, Span<const SampleKey>(), {})));
  EXPECT_TRUE(IsOk(Training(8).RunBatch({}, Span<const Draw>(), {})));

  const Pipeline pipeline = PipelineOf({CenterCrop{1, 2}}, PixelOptions());
  const std::vector<Picture> rows = {GreyRow({1, 2}), GreyRow({3, 4, 5, 6})};
  EXPECT_EQ(Written(4,
                    [&](Buffer output) {
                      return pipeline.RunBatch(Views(rows), Span<const SampleKey>(), output);
                    }),
            (Bytes{1, 2, 4, 5}));
}

TEST_P(ImageBatch, TheRestOfALongerBufferIsLeftAlone) {
  const Picture picture = Dice(3).AnyPicture({3, 21}, PixelFormat::kRGB);
  Bytes expected = Definition({}).Tensor(picture);
  expected.resize(2000, kUnwritten);
  EXPECT_TRUE(SameBytes(
      Written(2000, [&](Buffer to) { return Must(Normalizer::Create()).Run(picture, {}, to); }),
      expected));
  EXPECT_TRUE(SameBytes(
      Written(2000, [&](Buffer to) { return PipelineOf({}).Run(picture, SampleKey{}, to); }),
      expected));
}

// Large enough to be split, which the count of tasks confirms.
TEST_P(ImageBatch, AnExecutorSplitsOneLargeImageWithoutChangingIt) {
  Dice dice(4);
  ThreadPool pool(4);
  for (int trial = 0; trial < (ShortRun() ? 1 : 9); ++trial) {
    const Variant variant{dice.OneOf(kFormats), 3, kImageTypes[trial % 3],
                          kImageLayouts[trial / 3]};
    NormalizeOptions options = dice.AnyOptions(variant);
    if (trial % 2 == 1) options.erase_fill = {{}, true};
    const Size size{dice.Between(500, 520), dice.Between(500, 520)};
    const Picture picture = dice.AnyPicture(size, variant.format);

    const Normalizer normalizer = Must(Normalizer::Create(options));
    const Augment augment{dice.Coin(), dice.AnyBox(size), dice.Coin(), 5};
    const Bytes normalized = Apply(normalizer, picture, augment);
    BackwardExecutor backward(5);
    ASSERT_TRUE(SameBytes(Apply(normalizer, picture, augment, &backward), normalized));
    ASSERT_TRUE(SameBytes(Apply(normalizer, picture, augment, &pool), normalized));
    const int64_t tasks = backward.tasks();
    EXPECT_GT(tasks, 1);

    RandomCrop crop{330};
    crop.padding = 30;
    crop.padding_mode = kPaddingModes[(trial + 2) % 4];
    const Pipeline pipeline = PipelineOf(
        {Resize{dice.Between(280, 330)}, crop, RandomVerticalFlip{}, RandomErasing{1}}, options);
    const SampleKey key{1, 1, dice.Next()};
    const Bytes resized = Apply(pipeline, picture, key);
    ASSERT_TRUE(SameBytes(Apply(pipeline, picture, key, &backward), resized));
    ASSERT_TRUE(SameBytes(Apply(pipeline, picture, key, &pool), resized));
    EXPECT_GT(backward.tasks(), tasks + 1);
  }
}

// Past the size at which kAuto turns to non-temporal stores.
TEST_P(ImageBatch, ABatchLargerThanTheCacheIsExact) {
  if (ShortRun()) GTEST_SKIP() << "the short form streams with Stores::kStreaming alone";
  Dice dice(5);
  const NormalizeOptions options = OptionsOf(Normalization::ImageNet());
  const Normalizer normalizer = Must(Normalizer::Create(options));
  const Picture picture = dice.AnyPicture({223, 225}, PixelFormat::kRGB);
  const Augment augment{true, {10, 20, 100, 101}};
  const Bytes expected = Definition(options).Tensor(picture, augment);
  const std::vector<ImageView> images(70, picture);
  Bytes batch(images.size() * expected.size());
  ThreadPool pool(2);
  Must(normalizer.RunBatch(images, std::vector<Augment>(images.size(), augment),
                           {batch.data(), batch.size()}, &pool));
  for (size_t at = 0; at < batch.size(); at += expected.size()) {
    ASSERT_TRUE(SameBytes(&batch[at], expected)) << at;
  }
}

TEST_P(ImageBatch, SamplesAreTheSameInAnyOrderOnAnyThreadAndAfterAFork) {
  const uint64_t count = ShortRun() ? 60 : 1000;
  const Pipeline pipeline = Training(8);
  const Picture picture = Dice(6).AnyPicture({19, 23}, PixelFormat::kRGB);
  std::vector<SampleKey> keys;
  Bytes expected;
  for (uint64_t index = 0; index < count; ++index) {
    Append(expected, Apply(pipeline, picture, keys.emplace_back(SampleKey{1, 0, index})));
  }

  const size_t slot = expected.size() / count;
  Bytes shuffled(expected.size());
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (uint64_t first = 0; first < 4; ++first) {
    threads.emplace_back([&, first] {
      for (uint64_t turn = first; turn < count; turn += 4) {
        const uint64_t index = turn * 37 % count;
        EXPECT_TRUE(IsOk(pipeline.Run(picture, keys[index], {&shuffled[index * slot], slot})));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(SameBytes(shuffled, expected));

  ThreadPool pool(3);
  const auto batch_is_right = [&] {
    return expected == Written(expected.size(), [&](Buffer output) {
             return pipeline.RunBatch(std::vector<ImageView>(count, picture), keys, output, &pool);
           });
  };
  EXPECT_TRUE(batch_is_right());
#if defined(__linux__)
  EXPECT_TRUE(PassesInChild([&] { EXPECT_TRUE(batch_is_right()); }));
#endif
}

// As a work-stealing pool's thread may, while it waits for its own tasks.
TEST_P(ImageBatch, AnExecutorMayRunAnotherCallInTheMiddleOfOne) {
  struct Interrupting final : Executor {
    int Concurrency() const override { return 2; }
    void ParallelFor(int64_t count, Task task) override {
      for (int64_t i = 0; i < count; ++i) {
        interruption();
        task(i);
      }
    }
    std::function<void()> interruption;
  } executor;
  Dice dice(7);
  const Picture large = dice.AnyPicture({500, 500}, PixelFormat::kGray);
  const Picture small = dice.AnyPicture({30, 40}, PixelFormat::kRGB);
  const Pipeline outer = PipelineOf({Resize{300}}, PixelOptions());
  const Bytes inner = Apply(Training(16), small);
  int interruptions = 0;
  executor.interruption = [&] { interruptions += Apply(Training(16), small) == inner; };
  const Bytes expected = Apply(outer, large);
  EXPECT_TRUE(SameBytes(Apply(outer, large, SampleKey{}, &executor), expected));
  EXPECT_EQ(interruptions, 2);
}

// Everything happens in the mode: making the constants and the objects, drawing, and running.
TEST_P(ImageBatch, TheCallersFloatModeChangesNothingAndIsKept) {
  const Picture picture = Dice(8).AnyPicture({11, 70}, PixelFormat::kRGB);
  const std::vector<ImageView> images(ShortRun() ? 2 : 400, picture);
  const auto everything = [&] {
    ThreadPool pool(2);
    Bytes all;
    for (const DType dtype : kImageTypes) {
      for (const Normalization& constants : {Normalization::ImageNet(), Normalization::MlPerf(),
                                             Normalization{{1e-42f, 0, 0.5f}, {1, 1e38f, 3e4f}},
                                             Normalization{{0, 0, 0}, {1e-39f, 1, 1}}}) {
        NormalizeOptions options = OptionsOf(constants, dtype);
        options.erase_fill.values = {0.1f, 1e-40f, -1e-7f};
        Append(all, Apply(options, picture, {true, {1, 2, 3, 4}}));
      }
      RandomResizedCrop crop{13};
      crop.filter = Filter::kBicubic;
      RandomErasing erasing{1};
      erasing.fill.noise = true;
      for (const Step& step : {Step(crop), Step(Letterbox{17}), Step(Resize{7})}) {
        Append(all, Apply(PipelineOf({step, erasing}, OptionsOf(Normalization::Cifar(), dtype)),
                          picture));
      }
    }
    const Normalizer normalizer = Must(Normalizer::Create(OptionsOf(Normalization::Cifar())));
    Append(all, Written(images.size() * normalizer.OutputBytes(11, 70), [&](Buffer output) {
             return normalizer.RunBatch(images, {}, output, &pool);
           }));
    const Pipeline pipeline = Training(99);
    for (uint64_t index = 0; index < 20; ++index) {
      const Draw draw = Must(pipeline.Sample(1000003, 999983, {1, 1, index}));
      const Point points[] = {draw.ToOutput({12345, 54321}), draw.ToSource({7, 11})};
      const auto* bytes = reinterpret_cast<const uint8_t*>(points);
      all.insert(all.end(), bytes, bytes + sizeof(points));
    }
    return all;
  };

  const Bytes expected = everything();
  for (const FloatMode mode : kFloatModes) {
    Bytes actual;
    bool kept = false;
    {
      const ScopedFloatMode scope(mode);
      actual = everything();
      kept = scope.Holds();
    }
    EXPECT_TRUE(kept);
    EXPECT_TRUE(SameBytes(actual, expected)) << "mode " << static_cast<int>(mode);
  }
}

}  // namespace
}  // namespace fusenorm::test
