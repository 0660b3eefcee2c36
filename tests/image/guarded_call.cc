#include "tests/image/guarded_call.h"

#include <algorithm>
#include <cstring>

namespace fusenorm::test {
namespace {

constexpr int64_t kMargin = 128;

ImageView CopyRows(const Picture& picture, uint8_t* lowest, int64_t stride, bool bottom_up) {
  uint8_t* top = bottom_up ? lowest + (picture.height - 1) * stride : lowest;
  if (bottom_up) stride = -stride;
  for (int64_t y = 0; y < picture.height; ++y) {
    std::memcpy(top + y * stride, picture.At(y, 0), picture.width * picture.channels);
  }
  return {top, picture.height, picture.width, picture.format, stride};
}

void CheckRoom(bool enough) {
  if (!enough) throw std::length_error("the test's guarded buffers are too small");
}

}  // namespace

GuardedCall::GuardedCall(size_t most_bytes)
    : page_(PageBytes()),
      input_(most_bytes),
      fenced_(2 * kMostFencedRows * page_),
      output_(most_bytes + kMargin) {
  for (int64_t row = 0; row < kMostFencedRows; ++row) {
    EXPECT_TRUE(ClosePages(fenced_.begin() + (2 * row + 1) * page_, page_));
  }
}

ImageView GuardedCall::Place(const Picture& picture, Edge edge, int64_t gap, bool bottom_up) {
  const int64_t stride = picture.width * picture.channels + gap;
  const int64_t bytes = picture.height * stride - gap;
  CheckRoom(bytes <= input_.end() - input_.begin());
  return CopyRows(picture, edge == Edge::kFirstByte ? input_.begin() : input_.end() - bytes, stride,
                  bottom_up);
}

ImageView GuardedCall::Fence(const Picture& picture, Edge edge, bool bottom_up) {
  const int64_t spare = page_ - picture.width * picture.channels;
  CheckRoom(spare >= 0 && picture.height <= kMostFencedRows);
  return CopyRows(picture, fenced_.begin() + (edge == Edge::kFirstByte ? 0 : spare), 2 * page_,
                  bottom_up);
}

ImageView GuardedCall::PlaceAnyhow(const Picture& picture, Edge edge, Dice& dice) {
  const int64_t way = dice.Between(0, 3);
  const bool bottom_up = dice.Between(0, 3) == 0;
  if (way == 0 && picture.height <= kMostFencedRows && picture.width * picture.channels <= page_) {
    return Fence(picture, edge, bottom_up);
  }
  ImageView view = Place(picture, edge, way == 1 ? dice.Between(1, 70) : 0, bottom_up);
  if (way == 2 && !bottom_up) view.row_stride = 0;
  return view;
}

testing::AssertionResult GuardedCall::Gives(const Bytes& expected, Edge edge, size_t inset,
                                            const std::function<Status(Buffer)>& call) {
  const size_t bytes = expected.size();
  CheckRoom(output_.end() - output_.begin() >= static_cast<int64_t>(bytes + inset));
  uint8_t* start =
      edge == Edge::kFirstByte ? output_.begin() + inset : output_.end() - inset - bytes;
  const int64_t before = std::min<int64_t>(kMargin, start - output_.begin());
  const int64_t after = std::min<int64_t>(kMargin, output_.end() - start - bytes);
  std::memset(start - before, kUnwritten, before + bytes + after);

  const Status status = call({start, bytes});
  if (!status.ok()) return IsOk(status);
  static const Bytes kUntouched(kMargin, kUnwritten);
  if (std::memcmp(start - before, kUntouched.data(), before) != 0 ||
      std::memcmp(start + bytes, kUntouched.data(), after) != 0) {
    return testing::AssertionFailure() << "the call wrote outside its output";
  }
  return SameBytes(start, expected);
}

}  // namespace fusenorm::test
