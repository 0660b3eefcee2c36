// Bad planes and rows get an error that names the cause, and nothing is written.

#include <algorithm>

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

using Words = std::initializer_list<std::string>;

// Views of a 4x5 RGB image that would be accepted, until a test spoils a part of one.
class BadSource : public testing::Test {
 protected:
  static constexpr size_t kOutputBytes = 3 * 3 * 3;

  // Alone, and as the last of a batch.
  testing::AssertionResult IsRefused(const Source& image, Words words) {
    const Bytes before = memory_;
    const Source batch[] = {ImageView{pixels_.data(), 4, 5}, image};
    const SampleKey keys[2];
    for (const Status& status : {pipeline_.Run(image, output_), pipeline_.RunBatch(batch, output_),
                                 pipeline_.CheckBatch(batch, keys, output_)}) {
      testing::AssertionResult refused = IsInvalid(status, words);
      if (!refused) return refused;
    }
    testing::AssertionResult names_it = IsInvalid(pipeline_.RunBatch(batch, output_), {"image 1"});
    return names_it ? SameBytes(memory_, before) : names_it;
  }

  PlanarView WithPlane(int index, const Plane& plane) const {
    PlanarView view = planes_;
    view.planes[index] = plane;
    return view;
  }

  const Pipeline pipeline_ = PipelineOf({Resize{3, 3}}, PixelOptions());
  const Bytes pixels_ = Bytes(100, 7);
  Bytes memory_ = Bytes(300, kUnwritten);
  uint8_t* const start_ = memory_.data() + 128;
  const Buffer output_ = {start_, 2 * kOutputBytes};
  const PlanarView planes_ = PlanarView::Contiguous({pixels_.data(), 60}, 4, 5);
  std::vector<const uint8_t*> rows_ = std::vector<const uint8_t*>(4, pixels_.data());
};

TEST_F(BadSource, PlanesThatAreTooShort) {
  EXPECT_TRUE(IsRefused(WithPlane(0, {{pixels_.data(), 19}}), {"plane 0", "19", "20"}));
  EXPECT_TRUE(IsRefused(WithPlane(1, {{pixels_.data(), 25}, -7}), {"plane 1", "25", "26"}));
  EXPECT_TRUE(IsRefused(WithPlane(2, {{pixels_.data(), 38}, {}, -2}), {"plane 2", "38", "39"}));
  EXPECT_TRUE(IsRefused(WithPlane(2, {{pixels_.data(), 0}, 0, 0}), {"plane 2", "0 bytes"}));
  EXPECT_TRUE(IsRefused(PlanarView::Contiguous({pixels_.data(), 59}, 4, 5), {"plane 2", "19"}));
  EXPECT_TRUE(IsRefused(PlanarView::Contiguous({pixels_.data(), 20}, 4, 5), {"plane 1", "20"}));
  EXPECT_TRUE(IsRefused(PlanarView::Contiguous({pixels_.data(), 60}, 4, 5, PixelFormat::kRGBA),
                        {"plane 3", "20"}));
}

TEST_F(BadSource, NullPlanes) {
  EXPECT_TRUE(IsRefused(WithPlane(1, {{nullptr, 20}}), {"plane 1", "null"}));
  EXPECT_TRUE(IsRefused(WithPlane(2, {}), {"plane 2", "null"}));
  EXPECT_TRUE(IsRefused(PlanarView::Contiguous({nullptr, 60}, 4, 5), {"plane 0", "null"}));
  EXPECT_TRUE(IsOk(pipeline_.Run(WithPlane(3, {{}, INT64_MIN}), output_))) << "RGB has no plane 3";
}

TEST_F(BadSource, AbsurdStrides) {
  const ConstBuffer endless = {pixels_.data(), SIZE_MAX};
  for (const int64_t stride :
       {INT64_MIN, INT64_MAX, -INT64_MAX, int64_t{1} << 62, int64_t{1} << 42}) {
    const std::string text = std::to_string(stride);
    EXPECT_TRUE(IsRefused(WithPlane(1, {endless, stride}), {"plane 1", "row_stride", text}));
    EXPECT_TRUE(IsRefused(WithPlane(2, {endless, {}, stride}), {"plane 2", "pixel_stride", text}));
  }
  const auto* near_the_top = reinterpret_cast<const uint8_t*>(UINTPTR_MAX - 10);
  EXPECT_TRUE(IsRefused(WithPlane(0, {{near_the_top, 20}}), {"plane 0", "address space"}));
  rows_[3] = near_the_top;
  EXPECT_TRUE(IsRefused(RowsView{rows_, 5}, {"row 3", "address space"}));
}

TEST_F(BadSource, SizesAndFormats) {
  const ConstBuffer memory = {pixels_.data(), 60};
  for (const int64_t side : {int64_t{0}, int64_t{-1}, int64_t{1048577}, INT64_MIN, INT64_MAX}) {
    const std::string text = std::to_string(side);
    EXPECT_TRUE(IsRefused(PlanarView::Contiguous(memory, side, 5), {"height " + text}));
    EXPECT_TRUE(IsRefused(PlanarView::Contiguous(memory, 4, side), {"width " + text}));
    EXPECT_TRUE(IsRefused(RowsView{rows_, side}, {"width " + text}));
  }
  EXPECT_TRUE(IsRefused(RowsView{{}, 5}, {"height 0"}));
  EXPECT_TRUE(IsRefused(RowsView{{rows_.data(), 1048577}, 5}, {"height 1048577"}));
  const auto unknown = static_cast<PixelFormat>(5);
  EXPECT_TRUE(IsRefused(PlanarView::Contiguous(memory, 4, 5, unknown), {"format", "5"}));
  EXPECT_TRUE(IsRefused(RowsView{rows_, 5, unknown}, {"format", "5"}));
}

TEST_F(BadSource, PaddingIsNotAnAlpha) {
  const Pipeline with_alpha = PipelineOf({Resize{1, 1}}, OptionsOf({{0, 0, 0, 0}, {1, 1, 1, 1}}));
  EXPECT_TRUE(IsInvalid(with_alpha.Run(RowsView{rows_, 5, PixelFormat::kRGB, true}, output_),
                        {"kRGB", "4 constants"}));
}

TEST_F(BadSource, NullRows) {
  EXPECT_TRUE(IsRefused(RowsView{{nullptr, 4}, 5}, {"rows", "null"}));
  rows_[2] = nullptr;
  EXPECT_TRUE(IsRefused(RowsView{rows_, 5}, {"row 2", "null"}));
}

TEST_F(BadSource, APlaneThatOverlapsTheOutput) {
  for (const int64_t row_stride : {5, -5}) {
    const auto at = [&](int64_t offset) {
      return WithPlane(2, {{start_ + offset, 20}, row_stride});
    };
    EXPECT_TRUE(IsRefused(at(-19), {"overlaps"}));
    EXPECT_TRUE(IsRefused(at(kOutputBytes - 1), {"overlaps"}));
    EXPECT_TRUE(IsOk(pipeline_.Run(at(-20), output_)));
    EXPECT_TRUE(IsOk(pipeline_.Run(at(kOutputBytes), output_)));
  }
}

TEST_F(BadSource, ARowThatOverlapsTheOutput) {
  for (const bool has_padded_pixels : {false, true}) {
    const RowsView view = {rows_, 5, PixelFormat::kRGB, has_padded_pixels};
    rows_[3] = start_ - (has_padded_pixels ? 19 : 14);
    EXPECT_TRUE(IsRefused(view, {"overlaps"}));
    --rows_[3];
    EXPECT_TRUE(IsOk(pipeline_.Run(view, output_)));
  }
}

// Writing the output would turn the pointers into wild ones before they are followed.
TEST_F(BadSource, AListOfRowsThatOverlapsTheOutput) {
  auto* list = reinterpret_cast<const uint8_t**>(start_);
  std::copy(rows_.begin(), rows_.end(), list);
  EXPECT_TRUE(IsRefused(RowsView{{list, 4}, 5}, {"overlaps"}));
}

}  // namespace
}  // namespace fusenorm::test
