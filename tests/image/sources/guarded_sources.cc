#include "tests/image/sources/guarded_sources.h"

#include <algorithm>
#include <cstdlib>

namespace fusenorm::test {
namespace {

void FillRandom(Dice& dice, const GuardedBuffer& buffer) {
  const Bytes bytes = dice.AnyPicture({1, buffer.end() - buffer.begin()}, PixelFormat::kGray).bytes;
  std::copy(bytes.begin(), bytes.end(), buffer.begin());
}

SourceExample ExampleOf(const PlanarView& view) {
  std::string text = "planes of format " + std::to_string(static_cast<int>(view.format));
  for (int c = 0; c < ChannelsOf(view.format); ++c) {
    const Plane& plane = view.planes[c];
    text += ", strides " + (plane.row_stride ? std::to_string(*plane.row_stride) : "unset") +
            " and " + std::to_string(plane.pixel_stride);
  }
  return {view, Picture(view), text + "; "};
}

}  // namespace

GuardedSources::GuardedSources(Dice& dice, int64_t most_pixels)
    : dice_(dice), page_(PageBytes()), memory_(10 * most_pixels), fenced_(2 * kFences * page_) {
  FillRandom(dice, memory_);
  FillRandom(dice, fenced_);
  for (int64_t fence = 0; fence < kFences; ++fence) {
    EXPECT_TRUE(ClosePages(fenced_.begin() + (2 * fence + 1) * page_, page_));
  }
}

const uint8_t* GuardedSources::AtAnEdge(int64_t bytes) {
  if (bytes > memory_.end() - memory_.begin()) throw std::length_error("the view is too large");
  return dice_.Coin() ? memory_.begin() : memory_.end() - bytes;
}

Plane GuardedSources::AnyPlane(Size size, Strides strides) {
  const auto either_way = [&](int64_t stride) { return dice_.Coin() ? stride : -stride; };
  Plane plane;
  switch (strides) {
    case Strides::kPacked:
      if (dice_.Coin()) plane.row_stride = size.width;
      break;
    case Strides::kPadded:
      plane.row_stride = size.width + dice_.Between(1, 5);
      break;
    case Strides::kBottomUp:
      plane.row_stride = -size.width - dice_.Between(0, 1);
      break;
    case Strides::kTransposed:
      plane.row_stride = either_way(1);
      plane.pixel_stride = either_way(size.height);
      break;
    case Strides::kSpread:
      plane.pixel_stride = either_way(dice_.Between(1, 4));
      if (dice_.Coin()) plane.row_stride = either_way(size.width * plane.pixel_stride);
      break;
    case Strides::kTiny:  // Rows repeat or overlap, and pixels may too.
      plane.row_stride = dice_.Between(-2, 2);
      plane.pixel_stride = dice_.Coin() ? 1 : dice_.Between(-1, 2);
      break;
  }
  const int64_t across = std::abs(plane.pixel_stride);
  const int64_t down = std::abs(plane.row_stride.value_or(size.width * across));
  const int64_t bytes = (size.height - 1) * down + (size.width - 1) * across + 1;
  plane.memory = {AtAnEdge(bytes), static_cast<size_t>(bytes)};
  return plane;
}

SourceExample GuardedSources::Planes(Size size, PixelFormat format, Strides strides) {
  PlanarView view = {{}, size.height, size.width, format};
  for (int c = 0; c < ChannelsOf(format); ++c) view.planes[c] = AnyPlane(size, strides);
  // Planes at the same edge would hold the same pixels, and hide a mix-up. So all but one move in.
  const int64_t stays = dice_.Between(0, ChannelsOf(format) - 1);
  for (int c = 0; c < ChannelsOf(format); ++c) {
    const auto* data = static_cast<const uint8_t*>(view.planes[c].memory.data);
    if (c != stays) view.planes[c].memory.data = data + (data == memory_.begin() ? c + 1 : -c - 1);
  }
  return ExampleOf(view);
}

SourceExample GuardedSources::MixedPlanes(Size size, PixelFormat format) {
  PlanarView view = {{}, size.height, size.width, format};
  for (int c = 0; c < ChannelsOf(format); ++c) {
    view.planes[c] = AnyPlane(size, dice_.OneOf(kAllStrides));
  }
  return ExampleOf(view);
}

// From the lowest row.
std::vector<int64_t> GuardedSources::RowOffsets(int64_t rows, int64_t row_bytes, Spacing spacing) {
  const int64_t stride = spacing == Spacing::kOverlapping ? dice_.Between(0, row_bytes - 1)
                                                          : row_bytes + dice_.Between(0, 2);
  const int64_t block = dice_.Between(2, 19);
  std::vector<int64_t> offsets;
  for (int64_t y = 0; y < rows; ++y) {
    offsets.push_back((spacing == Spacing::kRepeated ? y / block : y) * stride);
    if (spacing == Spacing::kBlocks) offsets[y] += y / block * 3;
    if (spacing == Spacing::kShuffled) std::swap(offsets[y], offsets[dice_.Between(0, y)]);
  }
  if (dice_.Between(0, 3) == 0) std::reverse(offsets.begin(), offsets.end());
  return offsets;
}

SourceExample GuardedSources::Rows(Size size, PixelFormat format, Spacing spacing,
                                   bool has_padded_pixels) {
  const int64_t row_bytes = size.width * (has_padded_pixels ? 4 : ChannelsOf(format));
  std::vector<const uint8_t*>& rows = row_lists_.emplace_back();
  if (spacing == Spacing::kFenced) {
    if (row_bytes > page_) throw std::length_error("the rows are too long to fence");
    const int64_t inset = dice_.Coin() ? 0 : page_ - row_bytes;
    for (int64_t y = 0; y < size.height; ++y) {
      rows.push_back(fenced_.begin() + y % kFences * 2 * page_ + inset);
    }
  } else {
    const std::vector<int64_t> offsets = RowOffsets(size.height, row_bytes, spacing);
    const uint8_t* lowest = AtAnEdge(*std::max_element(offsets.begin(), offsets.end()) + row_bytes);
    for (const int64_t offset : offsets) rows.push_back(lowest + offset);
  }
  const RowsView view = {rows, size.width, format, has_padded_pixels};
  return {view, Picture(view),
          "rows of format " + std::to_string(static_cast<int>(format)) + ", spacing " +
              std::to_string(static_cast<int>(spacing)) +
              (has_padded_pixels ? ", padded; " : "; ")};
}

SourceExample GuardedSources::Frame(Size size) {
  const auto any_plane = [&](Size of) {
    return AnyPlane(of, dice_.Coin() ? Strides::kPadded : dice_.OneOf(kAllStrides));
  };
  const Size half = {(size.height + 1) / 2, (size.width + 1) / 2};
  YuvView view = {any_plane(size), any_plane(half), any_plane(half), size.height, size.width};
  const bool has_pairs = dice_.Coin();
  if (has_pairs) {
    const int64_t stride = 2 * half.width + dice_.Between(0, 3);
    const int64_t bytes = (half.height - 1) * stride + 2 * half.width - 1;
    const uint8_t* pairs = AtAnEdge(bytes + 1);
    view.u = {{pairs, static_cast<size_t>(bytes)}, dice_.Between(0, 3) == 0 ? -stride : stride, 2};
    view.v = view.u;
    (dice_.Coin() ? view.u : view.v).memory.data = pairs + 1;
  }
  view.matrix = dice_.Coin() ? YuvMatrix::kBt601 : YuvMatrix::kBt709;
  view.full_range = dice_.Coin();
  return {view, Picture(view), has_pairs ? "a frame with pairs; " : "a frame; "};
}

SourceExample GuardedSources::Any(Size size, PixelFormat format) {
  if (format == PixelFormat::kRGB && dice_.Between(0, 2) == 0) return Frame(size);
  const int64_t kind = dice_.Between(0, 7);
  if (kind == 0) {
    const ImageView view = {AtAnEdge(size.height * size.width * ChannelsOf(format)), size.height,
                            size.width, format};
    return {view, Picture(view), Text(view)};
  }
  if (kind == 1) return MixedPlanes(size, format);
  if (kind == 2) return Planes(size, format, Strides::kPacked);
  if (kind <= 4) return Planes(size, format, dice_.OneOf(kAllStrides));
  const Spacing spacing = dice_.OneOf(kSpacings);
  return Rows(size, format, spacing, dice_.Coin());
}

}  // namespace fusenorm::test
