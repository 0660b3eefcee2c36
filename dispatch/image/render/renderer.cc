#include "dispatch/image/render/renderer.h"

#include <algorithm>
#include <cstring>

namespace fusenorm::internal::image {
namespace {

// Small enough to stay in the first-level cache, and large enough to spread the cost of a call.
constexpr int64_t kBandBytes = 16384;
// A resize that works in strips starts over with each band, which this many rows make up for.
constexpr int64_t kLeastBandRows = 8;

ImageView Repeated(ImageView row, int64_t count) {
  row.height = count;
  row.row_stride = 0;
  return row;
}

// Copies the columns of a piece, from `first` on. A grey source may fill a colour destination.
template <int kFromBytes, int kToBytes>
void CopyPiece(ImageView rows, int64_t first, Piece piece, uint8_t* to, int64_t to_stride) {
  if (piece.direction == 1 && kFromBytes == kToBytes) {
    for (int64_t row = 0; row < rows.height; ++row) {
      std::memcpy(to + row * to_stride, rows.pixels + row * rows.row_stride + first * kFromBytes,
                  static_cast<size_t>(piece.length * kToBytes));
    }
    return;
  }
  // Mirrored and repeated pieces are mostly narrow, so the inner loop goes down a column.
  for (int64_t i = 0; i < piece.length; ++i) {
    const uint8_t* from = rows.pixels + (first + i * piece.direction) * kFromBytes;
    for (int64_t row = 0; row < rows.height; ++row) {
      for (int byte = 0; byte < kToBytes; byte += kFromBytes)
        std::memcpy(to + row * to_stride + i * kToBytes + byte, from + row * rows.row_stride,
                    kFromBytes);
    }
  }
}

auto PieceCopier(int64_t from_bytes, int64_t to_bytes) {
  if (from_bytes == 1) return to_bytes == 1 ? &CopyPiece<1, 1> : &CopyPiece<1, 3>;
  return from_bytes == 3 ? &CopyPiece<3, 3> : &CopyPiece<4, 4>;
}

}  // namespace

Renderer::Renderer(Target target, const Source& image, const Draw& draw, const RenderStyle& style,
                   int channel_count, Interval rows, int64_t row_unit, Arena& arena)
    : draw_(draw),
      style_(style),
      rows_{draw.resized.height,
            {draw.window.top + rows.begin, draw.window.top + rows.end},
            style.padding_mode},
      columns_{draw.resized.width,
               {draw.window.left, draw.window.left + draw.window.width},
               style.padding_mode},
      shown_rows_(rows_.Shown()),
      shown_columns_(columns_.Shown()),
      chain_(target, image, draw, style, channel_count, arena),
      padded_format_(chain_.format()),
      band_rows_(rows.size()) {
  const bool coloured_fill = style.fill[0] != style.fill[1] || style.fill[0] != style.fill[2];
  if (padded_format_ == PixelFormat::kGray && coloured_fill) padded_format_ = PixelFormat::kRGB;
  const int64_t stride = draw.window.width * PixelBytes(padded_format_);
  if (chain_.makes_rows() || columns_.Overhangs()) {
    band_rows_ =
        std::min(band_rows_, RoundUp(std::max(kBandBytes / stride, kLeastBandRows), row_unit));
  }
  if (shown_rows_.size() > 0 && shown_columns_.size() > 0) {
    source_ = &chain_.Build(shown_rows_, shown_columns_, band_rows_);
  }
  if (columns_.Overhangs() || rows_.Overhangs()) {
    padded_ = arena.Take<uint8_t>(columns_.Overhangs() ? band_rows_ * stride : stride);
  }
}

int64_t Renderer::Work() const {
  const int64_t written = rows_.window.size() * columns_.window.size();
  if (!chain_.resizes()) return written;
  const int64_t rows_read = shown_rows_.size() * draw_.crop.height / draw_.resized.height;
  const int64_t columns_read = shown_columns_.size() * draw_.crop.width / draw_.resized.width;
  return 3 * written + rows_read * columns_read / 2;
}

bool Renderer::RepeatsRows() const {
  const bool mirrors = style_.padding_mode == PaddingMode::kReflect ||
                       style_.padding_mode == PaddingMode::kSymmetric;
  return chain_.resizes() && mirrors && rows_.window.size() > 2 * shown_rows_.size();
}

void Renderer::Run(const TensorWriter& writer) const {
  const bool shows_fill = style_.padding_mode == PaddingMode::kConstant || source_ == nullptr;
  if (padded_ != nullptr && shows_fill) {
    // Once is enough, since every band's pixels go to the same columns.
    PaintFill(padded_, (columns_.Overhangs() ? band_rows_ : 1) * columns_.window.size());
    WriteFill(writer);
  }
  if (source_ == nullptr) return;
  for (int64_t row = shown_rows_.begin; row < shown_rows_.end;) {
    const ImageView rows = source_->Fetch({row, std::min(row + band_rows_, shown_rows_.end)}, 0);
    WriteWhereShown(columns_.Overhangs() ? PadColumns(rows) : rows, row, writer);
    row += rows.height;
  }
}

void Renderer::WriteFill(const TensorWriter& writer) const {
  const int64_t width = columns_.window.size();
  for (int64_t position = rows_.window.begin; position < rows_.window.end;) {
    const Piece piece = rows_.PieceAt(position);
    if (piece.is_fill || source_ == nullptr) {
      writer.Write({padded_, piece.length, width, padded_format_, 0}, position - draw_.window.top);
    }
    position += piece.length;
  }
}

void Renderer::WriteWhereShown(const ImageView& rows, int64_t first,
                               const TensorWriter& writer) const {
  for (int64_t position = rows_.window.begin; position < rows_.window.end;) {
    const Piece piece = rows_.PieceAt(position);
    const int64_t top = position - draw_.window.top;
    position += piece.length;
    const Interval shown = piece.Pixels();
    const Interval both = {std::max(shown.begin, first), std::min(shown.end, first + rows.height)};
    if (piece.is_fill || both.size() <= 0) continue;
    const ImageView part = Cropped(rows, {both.begin - first, 0, both.size(), rows.width});
    if (piece.direction == 0) {
      writer.Write(Repeated(part, piece.length), top);
    } else if (piece.direction == 1) {
      writer.Write(part, top + both.begin - shown.begin);
    } else {
      writer.Write(UpsideDown(part), top + shown.end - both.end);
    }
  }
}

void Renderer::PaintFill(uint8_t* to, int64_t pixels) const {
  const int64_t bytes = PixelBytes(padded_format_);
  for (int colour = 0; colour < bytes; ++colour) {
    to[ColourByte(padded_format_, colour)] = style_.fill[static_cast<size_t>(colour)];
  }
  for (int64_t done = bytes, all = pixels * bytes; done < all; done *= 2) {
    std::memcpy(to + done, to, static_cast<size_t>(std::min(done, all - done)));
  }
}

ImageView Renderer::PadColumns(const ImageView& rows) const {
  const int64_t from_bytes = PixelBytes(rows.format), to_bytes = PixelBytes(padded_format_);
  const int64_t stride = columns_.window.size() * to_bytes;
  const auto copy_piece = PieceCopier(from_bytes, to_bytes);
  for (int64_t position = columns_.window.begin; position < columns_.window.end;) {
    const Piece piece = columns_.PieceAt(position);
    uint8_t* out = padded_ + (position - columns_.window.begin) * to_bytes;
    position += piece.length;
    if (!piece.is_fill) copy_piece(rows, piece.first - shown_columns_.begin, piece, out, stride);
  }
  return {padded_, rows.height, columns_.window.size(), padded_format_, stride};
}

}  // namespace fusenorm::internal::image
