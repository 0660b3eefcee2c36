// How often a resize reads each row of its source. A row to a page makes that countable.

#include "tests/image/harness.h"
#include "tests/support/backward_executor.h"
#include "tests/support/watched_pages.h"

namespace fusenorm::test {
namespace {

int64_t RowsRead(const Draw& draw, const Style& style, Executor* executor = nullptr) {
  const WatchedPages pages(draw.source.height);
  const ImageView image{pages.data(), draw.source.height, draw.source.width, PixelFormat::kGray,
                        pages.page_bytes()};
  Apply(PipelineFor(style, PixelOptions()), image, draw, executor);
  return pages.visits();
}

FUSENORM_TARGET_SUITE(SourceRows);

TEST_P(SourceRows, AreReadOnceUnderMirroredPadding) {
  Draw draw = WholeDraw({150, 40}, {30, 20});
  draw.window = {-140, -140, 300, 300};
  BackwardExecutor executor(4);
  for (const PaddingMode mode : {PaddingMode::kReflect, PaddingMode::kSymmetric}) {
    const Style style{Filter::kBilinear, true, {}, mode};
    EXPECT_EQ(RowsRead(draw, style), 150);
    EXPECT_EQ(RowsRead(draw, style, &executor), 150);
  }
}

TEST_P(SourceRows, AreReadOnceInATallThinImage) {
  const int64_t height = ShortRun() ? 400 : 8000;
  for (const Size to : {Size{2, 500}, Size{64, 64}, Size{height + 1, 2}}) {
    EXPECT_EQ(RowsRead(WholeDraw({height, 3}, to), {Filter::kLanczos}), height) << Text(to);
  }
}

TEST_P(SourceRows, AreSkippedBetweenTheTapsOfANarrowFilter) {
  const Draw draw = WholeDraw({1000, 20}, {10, 10});
  EXPECT_EQ(RowsRead(draw, {Filter::kNearest}), 10);
  EXPECT_EQ(RowsRead(draw, {Filter::kBilinear, false}), 20);
  EXPECT_EQ(RowsRead(draw, {Filter::kBicubic, false, 13}), 40);
}

}  // namespace
}  // namespace fusenorm::test
