// The C API of a build without fusenorm-jpeg.

#include <fusenorm/c.h>
#include <gtest/gtest.h>

#include <cstring>

namespace {

TEST(CApi, SaysThatThisBuildReadsNoJpegFiles) {
  fusenorm_error error;
  fusenorm_jpeg_options options;
  EXPECT_EQ(fusenorm_jpeg_options_init(&options, sizeof options, &error), FUSENORM_UNSUPPORTED);
  EXPECT_NE(std::strstr(error.message, "-Djpeg=enabled"), nullptr);
  EXPECT_EQ(fusenorm_jpeg_describe({}, {}, {}, {}), FUSENORM_UNSUPPORTED);
  EXPECT_EQ(fusenorm_jpeg_run({}, {}, {}, {}, {}, {}, {}), FUSENORM_UNSUPPORTED);
  fusenorm_status status = FUSENORM_OK;
  EXPECT_EQ(fusenorm_jpeg_run_batch({}, {}, {}, {}, 1, {}, {}, &status, {}), FUSENORM_UNSUPPORTED);
  EXPECT_EQ(status, FUSENORM_UNSUPPORTED);
}

}  // namespace
