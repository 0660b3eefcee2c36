// When a file's decoding allocates, and how much. What a shared libjpeg allocates is not seen here.

#include <fusenorm/jpeg.h>

#include "tests/image/harness.h"
#include "tests/jpeg/files.h"
#include "tests/support/allocations.h"

namespace fusenorm::test {
namespace {

class JpegAllocation : public testing::Test {
 protected:
  std::function<void()> RunOn(const Bytes& file, const Pipeline& pipeline) {
    return [this, &file, jpeg = JpegPipeline(pipeline, {false, INT64_MAX})] {
      status_ = jpeg.Run(BufferOf(file), {1, 0, index_++}, {tensor_, sizeof tensor_});
    };
  }

  float tensor_[3 * 16 * 16];
  uint64_t index_ = 0;
  Status status_;
};

TEST_F(JpegAllocation, AWarmThreadAllocatesNothing) {
  const Bytes file = WithExif(Encode({100, 150}), 6, true);
  const auto run = RunOn(file, PipelineOf({RandomResizedCrop{16}}));
  run();
  for (int i = 0; i < 20; ++i) EXPECT_EQ(AllocationsOf(run).count, 0);
  EXPECT_TRUE(IsOk(status_));
}

TEST_F(JpegAllocation, GrowsWithTheCropAndNotWithTheHeader) {
  Bytes file = Encode({100, 150});
  const size_t frame = FindMarker(file, 0xC0);
  file[frame + 5] = file[frame + 7] = 0x20;
  EXPECT_LT(ColdAllocationsOf(RunOn(file, PipelineOf({CenterCrop{16}}))).largest, 2'000'000U);
  EXPECT_TRUE(IsOk(status_));
}

TEST_F(JpegAllocation, ThatFailsIsReported) {
  const Bytes file = Encode({100, 150});
  ColdAllocationsOf(RunOn(file, PipelineOf({CenterCrop{16}})), 0);
  EXPECT_EQ(status_.code(), StatusCode::kOutOfMemory);
}

}  // namespace
}  // namespace fusenorm::test
