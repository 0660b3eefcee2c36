#include "tests/fuzz/images.h"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdlib>

namespace fusenorm::fuzz {
namespace {

constexpr int64_t kMostPixels = 1 << 17;

bool IsPossible(Size size) {
  return std::min(size.height, size.width) >= 1 && std::max(size.height, size.width) <= kMostSide;
}

Size CutDown(Size size) {
  const int64_t width = std::min(size.width, kMostPixels);
  return {std::min(size.height, kMostPixels / width), width};
}

template <typename View>
PixelFormat FormatOf(const View& view) {
  return view.format;
}

PixelFormat FormatOf(const YuvView& /*view*/) { return PixelFormat::kRGB; }

}  // namespace

uint8_t* Images::RandomBytes(Input& in, int64_t bytes) {
  const Block& block = blocks_.emplace_back(bytes, in.Between(0, 63));
  block.FillRandom(in.ConsumeIntegral<uint8_t>() + blocks_.size());
  return block.data();
}

void Images::AddImageView(Input& in, Size size, PixelFormat format) {
  if (!IsPossible(size)) {
    views_.emplace_back(ImageView{RandomBytes(in, 1), size.height, size.width, format});
    sizes_.push_back(size);
    return;
  }
  size = sizes_.emplace_back(CutDown(size));
  const int64_t row = size.width * test::ChannelsOf(format);
  const int64_t stride = row + (in.ConsumeBool() ? in.Between(0, 40) : 0);
  const uint8_t* lowest = RandomBytes(in, (size.height - 1) * stride + row);
  for (int64_t y = 0; y + 1 < size.height; ++y) {
    ASAN_POISON_MEMORY_REGION(lowest + y * stride + row, stride - row);
  }
  ImageView view{lowest, size.height, size.width, format, stride};
  if (in.ConsumeBool()) {
    view.pixels += (size.height - 1) * stride;
    view.row_stride = -stride;
  } else if (stride == row && in.ConsumeBool()) {
    view.row_stride = 0;
  }
  if (in.Rarely()) view.pixels = nullptr;
  if (in.Rarely() && size.height > 1) {
    view.row_stride = in.PickValueInArray<int64_t>({INT64_MIN, INT64_MAX, -INT64_MAX, 1 - row});
    if (view.row_stride == 0) view.pixels = nullptr;
  }
  views_.emplace_back(view);
}

// A plane states its extent, so a wild stride needs no memory to match: it is the library's to
// refuse, unless the side that it strides along is 1.
Plane Images::AnyPlane(Input& in, Size size) {
  Plane plane;
  const int64_t kind = in.Between(0, 7);
  if (kind == 4) plane.row_stride = size.width + in.Between(0, 9);
  if (kind == 5) plane = {{}, 1, size.height};
  if (kind == 6) plane = {{}, std::nullopt, in.Between(-4, 4)};
  if (kind == 7) plane = {{}, in.Between(-2, 2), in.Between(-2, 2)};
  if (plane.row_stride && in.ConsumeBool()) plane.row_stride = -*plane.row_stride;
  const int64_t across = std::abs(plane.pixel_stride);
  const int64_t down = std::abs(plane.row_stride.value_or(size.width * across));
  int64_t bytes = (size.height - 1) * down + (size.width - 1) * across + 1;
  const int64_t flaw = in.Rarely() ? in.Between(1, 4) : 0;
  if (flaw == 1) --bytes;
  plane.memory = {flaw == 2 ? nullptr : RandomBytes(in, bytes), static_cast<size_t>(bytes)};
  if (flaw == 3) plane.row_stride = in.Extreme();
  if (flaw == 4) plane.pixel_stride = in.Extreme();
  return plane;
}

// In blocks of evenly spaced rows, which may overlap, repeat or run upward.
RowsView Images::AnyRows(Input& in, Size size, PixelFormat format) {
  const bool has_padded_pixels = in.ConsumeBool();
  const int64_t row = size.width * (has_padded_pixels ? 4 : test::ChannelsOf(format));
  const int64_t block_rows = std::max(in.Between(1, 40), size.height / 64);
  std::vector<const uint8_t*>& rows = row_lists_.emplace_back();
  for (int64_t top = 0; top < size.height; top += block_rows) {
    const int64_t count = std::min(block_rows, size.height - top);
    const int64_t stride = in.Between(0, 3) == 3 ? in.Between(0, row) : row + in.Between(0, 9);
    const uint8_t* lowest = RandomBytes(in, (count - 1) * stride + row);
    for (int64_t y = 0; y < count; ++y) rows.push_back(lowest + y * stride);
    if (in.Between(0, 3) == 3) std::reverse(rows.begin() + top, rows.end());
  }
  if (in.Rarely()) rows[in.Between(0, size.height - 1)] = nullptr;
  rows.shrink_to_fit();
  return {rows, size.width, format, has_padded_pixels};
}

YuvView Images::AnyFrame(Input& in, Size size) {
  const Size half = {(size.height + 1) / 2, (size.width + 1) / 2};
  const int64_t kind = in.Between(0, 3);
  YuvView view;
  if (kind == 3) {
    view = {AnyPlane(in, size), AnyPlane(in, half), AnyPlane(in, half), size.height, size.width};
  } else {
    const int64_t bytes =
        size.height * size.width + 2 * half.height * half.width - (in.Rarely() ? 1 : 0);
    const auto make = kind == 0 ? YuvView::Nv12 : kind == 1 ? YuvView::Nv21 : YuvView::I420;
    view =
        make({RandomBytes(in, bytes), static_cast<size_t>(bytes)}, size.height, size.width, 0, 0);
  }
  view.matrix = in.UpTo(YuvMatrix::kBt709);
  view.full_range = in.ConsumeBool();
  return view;
}

void Images::AddAnyView(Input& in, Size size, PixelFormat format) {
  if (in.ConsumeBool())
    orientations_[count()] = static_cast<Orientation>(in.Between(in.Rarely() ? 0 : 2, 8));
  AddUnturnedView(in, size, format);
}

void Images::AddUnturnedView(Input& in, Size size, PixelFormat format) {
  const int64_t kind = in.Between(0, 2);
  if (kind == 0) return AddImageView(in, size, format);
  if (!IsPossible(size)) {
    const ConstBuffer memory = {RandomBytes(in, 1), 1};
    views_.emplace_back(PlanarView::Contiguous(memory, size.height, size.width, format));
    sizes_.push_back(size);
    return;
  }
  size = sizes_.emplace_back(CutDown(size));
  if (format == PixelFormat::kRGB && in.ConsumeBool()) {
    views_.emplace_back(AnyFrame(in, size));
    return;
  }
  if (kind == 1) {
    views_.emplace_back(AnyRows(in, size, format));
    return;
  }
  const int64_t bytes = size.height * size.width * test::ChannelsOf(format);
  PlanarView view = PlanarView::Contiguous({RandomBytes(in, bytes), static_cast<size_t>(bytes)},
                                           size.height, size.width, format);
  if (in.ConsumeBool()) {
    for (int c = 0; c < test::ChannelsOf(format); ++c) view.planes[c] = AnyPlane(in, size);
  }
  views_.emplace_back(view);
}

Size Images::size(size_t index) const {
  const Size stored = sizes_[index];
  return OrientationOf(index) >= Orientation::kTranspose ? Size{stored.width, stored.height}
                                                         : stored;
}

Orientation Images::OrientationOf(size_t index) const {
  return orientations_.count(index) == 0 ? Orientation::kNone : orientations_.at(index);
}

PixelFormat Images::format(size_t index) const {
  return std::visit([](const auto& view) { return FormatOf(view); }, views_[index]);
}

test::Picture Images::picture(size_t index) const {
  const auto stored = [](const auto& view) { return test::Picture(view); };
  return test::Turned(std::visit(stored, views_[index]), OrientationOf(index));
}

std::vector<Source> Images::sources() const {
  std::vector<Source> sources;
  for (size_t i = 0; i < count(); ++i)
    std::visit([&](const auto& view) { sources.emplace_back(view, OrientationOf(i)); }, views_[i]);
  return sources;
}

std::vector<ImageView> Images::image_views() const {
  std::vector<ImageView> image_views;
  for (size_t i = 0; i < count(); ++i) {
    const auto* view = std::get_if<ImageView>(&views_[i]);
    if (view != nullptr && orientations_.count(i) == 0) image_views.push_back(*view);
  }
  return image_views;
}

}  // namespace fusenorm::fuzz
