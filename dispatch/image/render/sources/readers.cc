#include "dispatch/image/render/sources/readers.h"

#include <algorithm>
#include <cstdlib>

namespace fusenorm::internal::image {
namespace {

// As pixels of this format, which is grey for pairs of U and V.
int64_t WidthOf(int64_t count, Elements elements, PixelFormat format) {
  return format == PixelFormat::kGray ? count * elements.packed_bytes() : count;
}

// A cache line's worth, but fewer if the strip would not stay in the second-level cache.
int64_t StripRows(Elements elements, int64_t row_bytes) {
  constexpr int64_t kMostStripBytes = 1 << 18;
  const int64_t in_line = 64 / elements.packed_bytes(), in_load = DivideUp(16, elements.bytes);
  return std::min(std::max(std::min(in_line, kMostStripBytes / row_bytes), in_load),
                  elements.count);
}

}  // namespace

ImageView GridReader::Fetch(Interval rows, int64_t /*place*/) {
  const int64_t first = rows.begin - first_row_;
  const int64_t width = WidthOf(grid_.elements.count, grid_.elements, format_);
  if (grid_.table == nullptr)
    return {grid_.Row(first), rows.size(), width, format_, grid_.row_stride};

  const auto to_next = [&](int64_t row) { return BytesFrom(grid_.Row(row), grid_.Row(row + 1)); };
  const int64_t stride = rows.size() > 1 ? to_next(first) : 0;
  // Kernels take it that rows do not overlap, unless they are all the same one.
  const bool can_stride = stride == 0 || std::abs(stride) >= width * PixelBytes(format_);
  int64_t count = 1;
  while (can_stride && count < rows.size() && to_next(first + count - 1) == stride) ++count;
  return {grid_.Row(first), count, width, format_, stride};
}

Packer::Packer(Target target, const Grid& grid, PixelFormat format, int64_t first_row,
               int64_t held_rows, Arena& arena)
    : kernels_(*kSourceKernels[target]),
      reader_(grid, format, first_row),
      elements_(grid.elements),
      buffer_(held_rows, WidthOf(elements_.count, elements_, format), format, arena) {}

ImageView Packer::Fetch(Interval rows, int64_t place) {
  const ImageView from = reader_.Fetch(rows, 0);
  kernels_.pack(from.pixels, from.row_stride, from.height, elements_, buffer_.From(place));
  return buffer_.View(place, from.height);
}

Transposer::Transposer(Target target, const Grid& grid, const Choice& choice, PixelFormat format,
                       int64_t first_row, int64_t held_rows, Arena& arena)
    : kernels_(*kSourceKernels[target]),
      grid_(grid),
      choice_(choice),
      format_(format),
      first_row_(first_row),
      width_(choice.tapped ? choice.tapped->count() : grid.height),
      padded_width_(RoundUp(width_, kTransposedRows)),
      // An odd number of cache lines keeps the rows from competing for the same sets of the cache.
      stride_(padded_width_ * grid.elements.packed_bytes() | 64),
      strip_rows_(StripRows(grid.elements, stride_)),
      starts_(arena.Take<const uint8_t*>(padded_width_)) {
  // Only a resize holds the rows of several calls at once.
  const int64_t slots = std::min<int64_t>(held_rows, kMostBandRows);
  const bool is_one_strip = strip_rows_ == grid.elements.count;
  strips_ = arena.Take<uint8_t>((is_one_strip ? 1 : slots) * strip_rows_ * stride_);
}

ImageView Transposer::Fetch(Interval rows, int64_t place) {
  const int64_t first = rows.begin - first_row_;
  if (place == 0) held_slots_ = 0;
  if (first < made_.begin || first >= made_.end) MakeStrip(first);
  held_slots_ |= 1U << slot_;
  return {Strip() + (first - made_.begin) * stride_, std::min(rows.size(), made_.end - first),
          WidthOf(width_, grid_.elements, format_), format_, stride_};
}

void Transposer::ListRows() {
  if (const std::optional<TappedPixels> tapped = choice_.tapped) {
    tapped->ForEach([this](int64_t i, int64_t x) {
      starts_[i] = grid_.Row(choice_.chroma_phase ? (x + *choice_.chroma_phase) / 2 : x);
    });
  } else {
    for (int64_t i = 0; i < width_; ++i) starts_[i] = grid_.Row(i);
  }
  std::fill(starts_ + width_, starts_ + padded_width_, starts_[0]);
}

void Transposer::MakeStrip(int64_t first) {
  if (made_.size() == 0) ListRows();
  made_.begin = std::min(first, grid_.elements.count - strip_rows_);
  made_.end = made_.begin + strip_rows_;
  for (slot_ = 0; (held_slots_ >> slot_ & 1) != 0;) ++slot_;

  // The kernel is quick only if it can read upwards in memory.
  const int64_t stride = grid_.elements.stride;
  const bool is_backwards = stride < 0;
  kernels_.transpose({starts_, static_cast<size_t>(padded_width_)},
                     (is_backwards ? made_.end - 1 : made_.begin) * stride,
                     {grid_.elements.bytes, std::abs(stride), strip_rows_},
                     is_backwards ? RowsOut{Strip() + (strip_rows_ - 1) * stride_, -stride_}
                                  : RowsOut{Strip(), stride_});
}

ImageView Interleaver::Fetch(Interval rows, int64_t place) {
  Planes planes = {channels_, {}, {}};
  for (int c = 0; c < channels_; ++c) {
    const ImageView plane = planes_[c]->Fetch(rows, 0);
    planes.starts[c] = plane.pixels;
    planes.row_strides[c] = plane.row_stride;
    rows.end = rows.begin + plane.height;
  }
  kernels_.interleave(planes, {rows.size(), buffer_.width()}, buffer_.From(place));
  return buffer_.View(place, rows.size());
}

Compositor::Compositor(Target target, RowSource& source, int64_t width, PixelFormat format,
                       const std::array<uint8_t, 4>& background, int64_t held_rows, Arena& arena)
    : kernels_(*kSourceKernels[target]),
      source_(source),
      background_{background[0], background[1], background[2]},
      buffer_(held_rows, width, format, arena) {
  if (LayoutOf(format).blue_first) std::swap(background_[0], background_[2]);
}

ImageView Compositor::Fetch(Interval rows, int64_t place) {
  const ImageView from = source_.Fetch(rows, 0);
  kernels_.composite(from, background_, buffer_.From(place));
  return buffer_.View(place, from.height);
}

YuvConverter::YuvConverter(Target target, const YuvFormula& formula, const Frame& frame,
                           int64_t held_rows, Arena& arena)
    : kernels_(*kSourceKernels[target]),
      formula_(formula),
      frame_(frame),
      held_rows_(held_rows),
      buffer_(3 * held_rows, frame.tapped ? frame.tapped->count() : frame.width, PixelFormat::kGray,
              arena) {
  if (!frame.tapped) return;
  columns_ = arena.Take<int32_t>(buffer_.width());
  picks_.work = arena.Take<uint8_t>(RoundUp(buffer_.width(), 64) * YuvPicks::kWorkBytes);
}

ImageView YuvConverter::Fetch(Interval rows, int64_t place) {
  if (frame_.tapped && picks_.columns == nullptr) {
    frame_.tapped->ForEach([this](int64_t i, int64_t x) { columns_[i] = static_cast<int32_t>(x); });
    picks_.count = buffer_.width();
    picks_.columns = columns_;
  }
  const bool has_pairs = frame_.u == frame_.v;
  for (int64_t row = rows.begin; row < rows.end;) {
    const int64_t chroma_row = (row + frame_.row_phase) / 2;
    const int64_t end = std::min(2 * (chroma_row + 1) - frame_.row_phase, rows.end);
    const ImageView y = frame_.y->Fetch({row, end}, 0);
    const uint8_t* u = frame_.u->Fetch({chroma_row, chroma_row + 1}, 0).pixels;
    const uint8_t* v = has_pairs ? u + (1 - frame_.u_place)
                                 : frame_.v->Fetch({chroma_row, chroma_row + 1}, 0).pixels;
    if (last_y_ == nullptr) {
      last_y_ = y.pixels;
      last_u_ = u;
    }
    const YuvRows from = {y.height,
                          {y.pixels, y.pixels + (y.height - 1) * y.row_stride},
                          u + frame_.u_place,
                          v,
                          has_pairs ? 2 : 1,
                          frame_.column_phase ? 2 : 1,
                          frame_.column_phase.value_or(0),
                          frame_.width,
                          BytesFrom(last_y_, y.pixels),
                          BytesFrom(last_u_, u)};
    last_y_ = y.pixels;
    last_u_ = u;
    const PlanesOut to = {buffer_.Row(place + row - rows.begin), buffer_.stride(),
                          held_rows_ * buffer_.stride()};
    frame_.tapped ? kernels_.pick_yuv_to_rgb(formula_, from, picks_, to)
                  : kernels_.yuv_to_rgb(formula_, from, to);
    row += y.height;
  }
  return buffer_.View(place, rows.size());
}

}  // namespace fusenorm::internal::image
