// When the image calls allocate, how much, and what they do if they cannot.

#include <fusenorm/c.h>

#include <algorithm>
#include <thread>

#include "tests/image/sources/guarded_sources.h"
#include "tests/support/allocations.h"

namespace fusenorm::test {
namespace {

std::vector<Step> TrainingSteps() {
  RandomErasing erasing;
  erasing.fill.noise = true;
  return {RandomResizedCrop{24}, RandomHorizontalFlip{}, erasing};
}

class ImageAllocation : public TargetTest {
 protected:
  void TearDown() override {
    EXPECT_TRUE(IsOk(failure_));
    TargetTest::TearDown();
  }
  // Asserting would allocate, so an error is kept for later.
  void Expect(const Status& status) {
    if (!status.ok()) failure_ = status;
  }

  Dice dice_{1};
  Bytes memory_ = Bytes(1 << 20, kUnwritten);
  const Buffer output_{memory_.data(), memory_.size()};
  Status failure_;
};
FUSENORM_INSTANTIATE_ON_TARGETS(ImageAllocation);

TEST_P(ImageAllocation, ANormalizerNeverAllocatesToRun) {
  ThreadPool pool(2);
  for (const Variant& variant : NormalizerVariants()) {
    NormalizeOptions options = dice_.AnyOptions(variant);
    if (dice_.Coin() && variant.dtype != DType::kI8) options.erase_fill = {{}, true};
    const Normalizer normalizer = Must(Normalizer::Create(options));
    const Size size{2, dice_.Between(1, ShortRun() ? 200 : 10000)};
    const Picture picture = dice_.AnyPicture(size, variant.format);
    const Augment augment = dice_.AnyAugment(size);
    const auto run = [&] {
      Expect(normalizer.Run(picture, augment, output_));
      Expect(normalizer.RunBatch({picture, picture, picture}, {}, output_, &pool));
    };
    ASSERT_EQ(ColdAllocationsOf(run).count, 0) << Text(options);
  }
}

TEST_P(ImageAllocation, AWarmPipelineAllocatesNothing) {
  const Picture picture = dice_.AnyPicture({60, 90}, PixelFormat::kRGB);
  RandomCrop padded{32};
  padded.padding = 40;
  padded.padding_mode = PaddingMode::kReflect;
  ThreadPool pool(2);
  for (const std::vector<Step>& steps :
       {TrainingSteps(),
        {Resize{30}, CenterCrop{24}},
        {Letterbox{40}},
        {padded},
        {RandomResizedCrop{32}, TrivialAugmentWide{}, GaussianBlur{5}}}) {
    const Pipeline pipeline = PipelineOf(steps);
    uint64_t index = 0;
    const auto run = [&] {
      const SampleKey key{1, 0, index++};
      Expect(pipeline.Run(picture, key, output_));
      Expect(pipeline.Run(picture, *pipeline.Sample(60, 90, key), output_));
      Expect(pipeline.RunBatch({picture, picture}, {key, key}, output_, &pool));
    };
    run();
    // New keys too, whose crops differ in size.
    for (int i = 0; i < (ShortRun() ? 3 : 50); ++i) ASSERT_EQ(AllocationsOf(run).count, 0) << i;
  }
}

TEST_P(ImageAllocation, AWarmPipelineAllocatesNothingForAnySource) {
  GuardedSources sources(dice_, 60 * 90);
  for (int trial = 0; trial < (ShortRun() ? 8 : 100); ++trial) {
    const Pipeline pipeline = PipelineFor(dice_.AnyStyle(3), {});
    const Source source = sources.Any({60, 90}, dice_.OneOf(kFormats)).source;
    const Draw draw = dice_.AnyDraw({60, 90}, {40, 40}, trial % 4 != 0);
    const auto run = [&] {
      Expect(pipeline.Run(source, draw, output_));
      Expect(pipeline.RunBatch({source, source}, {draw, draw}, output_));
    };
    run();
    ASSERT_EQ(AllocationsOf(run).count, 0) << trial;
  }
}

TEST_P(ImageAllocation, NoSourceIsCopiedWhole) {
  const int64_t side = ShortRun() ? 500 : 1000;
  GuardedSources sources(dice_, side * side);
  const Pipeline pipeline = PipelineFor({}, PixelOptions());
  for (const SourceExample& example :
       {sources.Planes({side, side}, PixelFormat::kRGB, Strides::kPacked),
        sources.Planes({side, side}, PixelFormat::kRGB, Strides::kTransposed),
        sources.Rows({side, side}, PixelFormat::kRGB, Spacing::kShuffled, true)}) {
    const auto run = [&] {
      Expect(pipeline.Run(example.source, WholeDraw({side, side}, {64, 64}), output_));
    };
    EXPECT_LT(ColdAllocationsOf(run).bytes, example.picture.bytes.size() / 2) << example.text;
  }
}

// The weights need a few bytes for each row. The rows themselves must not be held at the output's
// width, nor each output's weights at the length of the whole column.
TEST_P(ImageAllocation, ATallThinImageNeedsLittleScratch) {
  const int64_t height = ShortRun() ? 20000 : 1 << 20;
  const Picture picture({height, 2}, PixelFormat::kRGB);
  for (const std::optional<int> pillow : {12, 13}) {
    const Pipeline pipeline = PipelineFor({Filter::kBilinear, true, pillow}, PixelOptions());
    const Draw draw = WholeDraw({height, 2}, {224, 224});
    const auto run = [&] { Expect(pipeline.Run(picture, draw, output_)); };
    EXPECT_LT(ColdAllocationsOf(run).bytes, static_cast<size_t>(200'000 + 20 * height));
  }
}

TEST_P(ImageAllocation, ScratchHasASmallMarginAndCanDoWithout) {
  const Picture picture = dice_.AnyPicture({3, 50}, PixelFormat::kRGB);
  const Pipeline pipeline = PipelineOf({Resize{2, 10000}}, PixelOptions());
  const Bytes expected = Apply(pipeline, picture);
  Status status;
  const auto run = [&] { status = pipeline.Run(picture, output_); };
  const size_t with_margin = ColdAllocationsOf(run).largest;

  std::fill(memory_.begin(), memory_.end(), kUnwritten);
  const size_t need = ColdAllocationsOf(run, INT64_MAX, with_margin - 1).largest;
  EXPECT_TRUE(IsOk(status));
  EXPECT_TRUE(SameBytes(memory_.data(), expected));
  EXPECT_LE(with_margin, need + need / 4 + 66'000);

  ColdAllocationsOf(run, INT64_MAX, need - 1);
  EXPECT_EQ(status.code(), StatusCode::kOutOfMemory) << status.message();
}

TEST_P(ImageAllocation, ScratchDoesNotGrowWithTheArea) {
  const auto scratch_for = [&](int64_t height) {
    const Picture picture({height, 600}, PixelFormat::kGray);
    const Pipeline pipeline = PipelineOf({Resize{height / 2, 300}}, PixelOptions());
    return ColdAllocationsOf([&] { Expect(pipeline.Run(picture, SampleKey{}, output_)); }).bytes;
  };
  // A few weights for each further row are allowed, but not its 300 or 600 pixels.
  const int64_t more_rows = ShortRun() ? 500 : 6000;
  EXPECT_LE(scratch_for(100 + more_rows), scratch_for(100) + 50 * more_rows);
}

TEST_P(ImageAllocation, WithoutScratchARunFailsAndWritesNothing) {
  const Picture picture = dice_.AnyPicture({60, 90}, PixelFormat::kRGB);
  const Pipeline pipeline = PipelineOf(TrainingSteps());
  Status status;
  const auto run = [&] {
    status = pipeline.RunBatch({picture, picture}, {SampleKey{}, SampleKey{}}, output_);
  };
  if (ColdAllocationsOf(run, 0).count == 0) GTEST_SKIP() << "this target needs no scratch";
  EXPECT_EQ(status.code(), StatusCode::kOutOfMemory) << status.message();
  EXPECT_TRUE(SameBytes(memory_, Bytes(memory_.size(), kUnwritten)));
}

// Scratch is reserved for each of its workers, and no time goes on the tasks.
class IdleExecutor final : public Executor {
 public:
  explicit IdleExecutor(size_t concurrency) : concurrency_(static_cast<int>(concurrency)) {}

  int Concurrency() const override { return concurrency_; }
  void ParallelFor(int64_t /*count*/, Task /*task*/) override {}

 private:
  int concurrency_;
};

TEST(KeptScratch, IsAtMost64Megabytes) {
  constexpr size_t kMostKept = 64'000'000, kHeader = 64;
  const Picture picture({2, 2}, PixelFormat::kGray);
  const Pipeline pipeline = PipelineOf({Resize{1000, 20000}}, PixelOptions());
  const GuardedBuffer output(1000 * 20000);
  Status status;
  const auto run_with = [&](size_t workers) {
    return [&, workers] {
      IdleExecutor executor(workers);
      status = pipeline.Run(picture, {output.begin(), 1000 * 20000}, &executor);
    };
  };
  const size_t with_margin = ColdAllocationsOf(run_with(2)).largest;
  const size_t each =
      (ColdAllocationsOf(run_with(2), INT64_MAX, with_margin - 1).largest - kHeader) / 2;
  ASSERT_TRUE(IsOk(status));
  std::thread([&] {
    const size_t fitting = kMostKept / each;
    EXPECT_LE(AllocationsOf(run_with(fitting)).largest, kMostKept + kHeader);
    EXPECT_EQ(AllocationsOf(run_with(fitting)).count, 0);
    for (int call = 0; call < 2; ++call) {
      EXPECT_EQ(AllocationsOf(run_with(fitting + 1)).largest, (fitting + 1) * each + kHeader);
    }
  }).join();
  EXPECT_TRUE(IsOk(status));
}

TEST(ImageAllocationFailure, CreateReportsEachOne) {
  NormalizeOptions options = OptionsOf(Normalization::ImageNet());
  options.erase_fill.values = {1, 2, 3};
  const std::vector<Step> steps = {Letterbox{8}, RandomHorizontalFlip{}, RandomErasing{}};
  Status status;
  const std::function<void()> creations[] = {
      [&] { status = Normalizer::Create(options).status(); },
      [&] { status = Pipeline::Create(steps, options).status(); }};
  for (const auto& create : creations) {
    ASSERT_GT(AllocationsOf(create).count, 0);
    int64_t allowed = 0;
    for (; AllocationsOf(create, allowed).count > allowed; ++allowed) {
      ASSERT_EQ(status.code(), StatusCode::kOutOfMemory) << allowed;
    }
    EXPECT_TRUE(IsOk(status));
  }
}

TEST(ImageAllocationFailure, NoExceptionLeavesTheCApi) {
  fusenorm_step step;
  ASSERT_EQ(fusenorm_step_init(&step, sizeof step, FUSENORM_LETTERBOX, nullptr), FUSENORM_OK);
  step.height = step.width = 8;
  fusenorm_pipeline* pipeline = nullptr;
  int64_t allowed = 0;
  for (; pipeline == nullptr && allowed < 100; ++allowed) {
    fusenorm_error error = {};
    fusenorm_status status = FUSENORM_OK;
    AllocationsOf([&] { status = fusenorm_pipeline_create(&step, 1, nullptr, &pipeline, &error); },
                  allowed);
    EXPECT_EQ(status, pipeline == nullptr ? FUSENORM_OUT_OF_MEMORY : FUSENORM_OK);
    EXPECT_EQ(error.message[0] != '\0', pipeline == nullptr);
  }
  EXPECT_NE(pipeline, nullptr);
  EXPECT_GT(allowed, 4);
  fusenorm_pipeline_destroy(pipeline);
}

TEST(ImageAllocationFailure, RefusingAnEnormousCallAllocatesNothing) {
  const Normalizer normalizer = Must(Normalizer::Create());
  const Pipeline enlarging = PipelineOf({Resize{1 << 19}});
  const Picture picture({1, 3}, PixelFormat::kRGB);
  const Picture square({2, 2}, PixelFormat::kRGB);
  const ImageView too_wide{picture.bytes.data(), 1, int64_t{1} << 40};
  float memory[4];
  int accepted = 0;
  const auto run = [&] {
    accepted += normalizer.Run(too_wide, {}, {memory, SIZE_MAX}).ok();
    accepted += enlarging.Run(too_wide, SampleKey{}, {memory, SIZE_MAX}).ok();
    accepted += enlarging.Run(picture, SampleKey{}, {memory, SIZE_MAX}).ok();
    accepted += enlarging.Run(square, SampleKey{}, {memory, sizeof(memory)}).ok();
  };
  EXPECT_EQ(ColdAllocationsOf(run).count, 0);
  EXPECT_EQ(accepted, 0);
}

}  // namespace
}  // namespace fusenorm::test
