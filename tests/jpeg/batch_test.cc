#include <fusenorm/jpeg.h>

#include <algorithm>

#include "tests/image/harness.h"
#include "tests/jpeg/files.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

class JpegBatch : public testing::Test {
 protected:
  static constexpr size_t kCount = 7;
  static constexpr size_t kSlotBytes = 8 * 8 * 3;

  JpegBatch() {
    for (uint32_t i = 0; i < kCount; ++i) {
      contents_.push_back(Encode({20 + i, 30}, {kColours[i % 5]}, i + 1));
      files_.push_back(BufferOf(contents_.back()));
      keys_.push_back({0, 0, i});
      Append(expected_, Apply(train_, DecodeWhole(files_[i]).value(), keys_[i]));
    }
  }

  Buffer output() { return {output_.data(), output_.size()}; }

  const Pipeline train_ = PipelineOf({RandomResizedCrop{8}}, PixelOptions());
  const JpegPipeline jpeg_{train_};
  std::vector<Bytes> contents_;
  std::vector<ConstBuffer> files_;
  std::vector<SampleKey> keys_;
  Bytes expected_;
  Bytes output_ = Bytes(kCount * kSlotBytes, kUnwritten);
};

TEST_F(JpegBatch, IsItsFilesOnAnyExecutor) {
  std::vector<Draw> draws;
  draws.reserve(kCount);
  for (size_t i = 0; i < kCount; ++i)
    draws.push_back(Must(train_.Sample(20 + static_cast<int64_t>(i), 30, keys_[i])));
  ThreadPool pool(3);
  BackwardExecutor backward(20);
  for (Executor* executor : std::initializer_list<Executor*>{nullptr, &pool, &backward}) {
    EXPECT_EQ(Written(expected_.size(),
                      [&](Buffer to) { return jpeg_.RunBatch(files_, keys_, to, executor); }),
              expected_);
    EXPECT_EQ(Written(expected_.size(),
                      [&](Buffer to) { return jpeg_.RunBatch(files_, draws, to, executor); }),
              expected_);
  }
  EXPECT_EQ(backward.tasks(), 2 * kCount);
}

TEST_F(JpegBatch, NamesBadFilesAndWritesTheOthers) {
  files_[0].bytes = 20;
  files_[4].bytes -= 50;
  for (const size_t bad : {0, 4}) std::fill_n(&expected_[bad * kSlotBytes], kSlotBytes, kUnwritten);
  ThreadPool pool(3);
  Status statuses[kCount];
  EXPECT_TRUE(
      IsInvalid(jpeg_.RunBatch(files_, keys_, output(), &pool, statuses), {"file 0: ", "cut off"}));
  for (size_t i = 0; i < kCount; ++i) EXPECT_EQ(statuses[i].ok(), i != 0 && i != 4) << i;
  EXPECT_EQ(output_, expected_);
}

TEST_F(JpegBatch, RefusesAnOutputOfAnotherSize) {
  Bytes tensor(2 * 21 * 30 * 3);
  const Status status = JpegPipeline(PipelineOf({}, PixelOptions()))
                            .RunBatch({files_[1], files_[0]}, {tensor.data(), tensor.size()});
  EXPECT_TRUE(IsInvalid(status, {"file 1: ", "height 20", "height 21"}));
}

TEST_F(JpegBatch, WithBadArgumentsWritesNothing) {
  Status statuses[kCount];
  EXPECT_TRUE(IsInvalid(jpeg_.RunBatch(files_, output(), nullptr, statuses), {"keys has 0", "7"}));
  EXPECT_FALSE(statuses[kCount - 1].ok());
  EXPECT_TRUE(IsInvalid(jpeg_.RunBatch(files_, keys_, output(), nullptr, {statuses, 2}),
                        {"statuses has 2"}));
  EXPECT_TRUE(IsInvalid(jpeg_.RunBatch(files_, keys_, {output_.data(), output_.size() - 1}),
                        {"output has", "192"}));
  EXPECT_TRUE(IsInvalid(jpeg_.RunBatch(files_, keys_, {nullptr, output_.size()}), {"null"}));
  files_[3] = {&output_.back(), 1};
  EXPECT_TRUE(IsInvalid(jpeg_.RunBatch(files_, keys_, output()), {"overlaps file 3"}));
  EXPECT_EQ(output_, Bytes(output_.size(), kUnwritten));
  EXPECT_TRUE(IsOk(jpeg_.RunBatch({}, Span<const SampleKey>(), {})));
}

}  // namespace
}  // namespace fusenorm::test
