// The C API's JPEG files give what JpegPipeline gives.

#include <fusenorm/c.h>
#include <fusenorm/jpeg.h>

#include "tests/c/harness.h"
#include "tests/jpeg/files.h"

namespace fusenorm::test {
namespace {

fusenorm_const_buffer CFile(const Bytes& file) { return {file.data(), file.size()}; }

class CJpeg : public testing::Test {
 protected:
  Status RunC(const Bytes& contents, const fusenorm_key* key, Buffer memory) {
    const fusenorm_const_buffer file = CFile(contents);
    output_.memory = {memory.data, memory.bytes};
    return StatusOf(
        fusenorm_jpeg_run(c_pipeline_.get(), &file, &options_, key, &output_, nullptr, &error));
  }

  static constexpr size_t kBytes = sizeof(float) * 3 * 24 * 36;
  const Bytes file_ = WithExif(Encode({200, 280}), 6, true);
  const Pipeline pipeline_ = PipelineOf({RandomResizedCrop{24, 36}});
  const CPipelinePointer c_pipeline_ = CPipeline({CStep(FUSENORM_RANDOM_RESIZED_CROP)});
  const fusenorm_key keys_[3] = {{1, 2, 3}, {1, 2, 4}, {1, 2, 5}};
  fusenorm_jpeg_options options_ = Defaults(&fusenorm_jpeg_options_init);
  fusenorm_output output_ = Defaults(&fusenorm_output_init);
};

TEST_F(CJpeg, RunsAndMapsWithEachOption) {
  std::vector<Bytes> tensors;
  for (const bool draft : {false, true}) {
    for (const bool exif : {false, true}) {
      options_.draft = draft;
      options_.exif_orientation = exif;
      const JpegPipeline jpeg(pipeline_, {draft, 1 << 20, exif});
      const Draw draw = Must(jpeg.Sample(BufferOf(file_), {1, 2, 3}));
      const Bytes tensor = Written(kBytes, [&](Buffer to) { return RunC(file_, keys_, to); });
      EXPECT_EQ(tensor,
                Written(kBytes, [&](Buffer to) { return jpeg.Run(BufferOf(file_), draw, to); }));
      for (const Bytes& other : tensors) EXPECT_NE(tensor, other);
      tensors.push_back(tensor);

      const fusenorm_const_buffer file = CFile(file_);
      fusenorm_image image = Defaults(&fusenorm_image_init);
      Must(StatusOf(fusenorm_jpeg_describe(&file, &options_, &image, &error)));
      EXPECT_EQ(std::tie(image.height, image.width, image.orientation),
                std::make_tuple(200, 280, exif ? 6 : 1));
      fusenorm_shape shape;
      Must(StatusOf(fusenorm_pipeline_shape(c_pipeline_.get(), &image, &shape, &error)));
      EXPECT_EQ(shape.bytes, kBytes);
      std::vector<double> edges = {2, 3, 20, 10};
      Must(StatusOf(fusenorm_pipeline_map(c_pipeline_.get(), &image, keys_,
                                          FUSENORM_BOXES_TO_SOURCE, edges.data(), 1, &error)));
      const Box box = draw.BoxToSource({2, 3, 20, 10});
      EXPECT_EQ(edges, (std::vector{box.left, box.top, box.right, box.bottom}));
    }
  }
}

TEST_F(CJpeg, ABadFileDoesNotStopItsBatch) {
  const Bytes text(50, 'a');
  const fusenorm_const_buffer files[] = {CFile(file_), CFile(text), CFile(file_)};
  Bytes batch(3 * kBytes, kUnwritten), expected = batch;
  for (const size_t i : {0, 2}) Must(RunC(file_, keys_ + i, {&expected[i * kBytes], kBytes}));

  fusenorm_pool* pool = nullptr;
  Must(StatusOf(fusenorm_pool_create(2, &pool, &error)));
  const fusenorm_buffer memory = {batch.data(), batch.size()};
  std::vector<fusenorm_status> statuses(3, -1);
  const auto run = [&](const fusenorm_key* keys, fusenorm_status* each) {
    return fusenorm_jpeg_run_batch(c_pipeline_.get(), files, nullptr, keys, 3, &memory, pool, each,
                                   &error);
  };
  EXPECT_EQ(run(nullptr, statuses.data()), FUSENORM_INVALID_ARGUMENT);
  EXPECT_EQ(statuses, std::vector<fusenorm_status>(3, FUSENORM_INVALID_ARGUMENT));
  EXPECT_EQ(run(keys_, nullptr), FUSENORM_UNSUPPORTED);
  EXPECT_EQ(batch, expected);
  EXPECT_EQ(run(keys_, statuses.data()), FUSENORM_UNSUPPORTED);
  EXPECT_EQ(std::string(error.message).rfind("file 1", 0), 0u);
  EXPECT_EQ(statuses,
            (std::vector<fusenorm_status>{FUSENORM_OK, FUSENORM_UNSUPPORTED, FUSENORM_OK}));
  fusenorm_pool_destroy(pool);
}

TEST_F(CJpeg, RefusesBadInputAndWritesNothing) {
  Bytes tensor(kBytes, kUnwritten);
  const Buffer memory = {tensor.data(), kBytes};
  const auto says = [](const Status& status, const char* words) {
    return status.code() == StatusCode::kInvalidArgument && std::strstr(status.message(), words);
  };
  EXPECT_TRUE(says(RunC(file_, nullptr, memory), "key"));
  EXPECT_TRUE(says(RunC(file_, keys_, {tensor.data(), kBytes - 1}), "bytes"));
  EXPECT_TRUE(says(RunC({file_.begin(), file_.end() - 900}, keys_, memory), "cut off"));

  const fusenorm_const_buffer file = CFile(file_);
  const auto run = [&](const fusenorm_pipeline* pipeline, const fusenorm_const_buffer* from) {
    return StatusOf(fusenorm_jpeg_run(pipeline, from, nullptr, keys_, &output_, nullptr, &error));
  };
  EXPECT_TRUE(says(run(nullptr, &file), "pipeline is null"));
  EXPECT_TRUE(says(run(c_pipeline_.get(), nullptr), "file is null"));
  fusenorm_options grey_pixels = Defaults(&fusenorm_options_init);
  grey_pixels.channels = 1;
  grey_pixels.dtype = FUSENORM_U8;
  EXPECT_TRUE(says(run(CPipeline({}, &grey_pixels).get(), &file), "3 channels"));

  options_.max_pixels = 200 * 280 - 1;
  EXPECT_TRUE(says(RunC(file_, keys_, memory), "max_pixels"));
  fusenorm_image image = Defaults(&fusenorm_image_init);
  EXPECT_TRUE(
      says(StatusOf(fusenorm_jpeg_describe(&file, &options_, &image, &error)), "max_pixels"));
  EXPECT_EQ(image.height, 0);
  options_.struct_size = 4;
  EXPECT_TRUE(says(RunC(file_, keys_, memory), "struct_size"));
  EXPECT_EQ(tensor, Bytes(kBytes, kUnwritten));
}

}  // namespace
}  // namespace fusenorm::test
