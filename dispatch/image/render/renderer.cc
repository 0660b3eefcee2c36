#include "dispatch/image/render/renderer.h"

#include <algorithm>

namespace fusenorm::internal::image {
namespace {

// Small enough to stay in the first-level cache, and large enough to spread the cost of a call.
constexpr int64_t kBandBytes = 8192;
// A resize that works in strips starts over with each band, which this many rows make up for.
constexpr int64_t kLeastBandRows = 8;

PixelFormat ResizedFormat(PixelFormat source, int channel_count) {
  if (source == PixelFormat::kGray) return source;
  return channel_count == 4 ? PixelFormat::kRGBA : PixelFormat::kRGB;
}

ImageView Repeated(ImageView row, int64_t count) {
  row.height = count;
  row.row_stride = 0;
  return row;
}

// The source pixels lie `from_step` bytes apart. A grey source may fill a colour destination.
template <int kFromBytes, int kToBytes>
void CopyPixels(const uint8_t* from, int64_t from_step, uint8_t* to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    for (int byte = 0; byte < kToBytes; ++byte) {
      to[i * kToBytes + byte] = from[i * from_step + byte % kFromBytes];
    }
  }
}

auto PixelCopier(int64_t from_bytes, int64_t to_bytes) {
  if (from_bytes == 1) return to_bytes == 1 ? &CopyPixels<1, 1> : &CopyPixels<1, 3>;
  return from_bytes == 3 ? &CopyPixels<3, 3> : &CopyPixels<4, 4>;
}

}  // namespace

Renderer::Renderer(Target target, const ImageView& image, const Draw& draw,
                   const RenderStyle& style, int channel_count, Interval rows)
    : style_(style),
      window_top_(draw.window.top),
      rows_{draw.resized.height,
            {window_top_ + rows.begin, window_top_ + rows.end},
            style.padding_mode},
      columns_{draw.resized.width,
               {draw.window.left, draw.window.left + draw.window.width},
               style.padding_mode},
      job_{Cropped(image, draw.crop), draw.resized, style.filter, style.antialias, rows_.Shown(),
           columns_.Shown(),          image.format} {
  const bool same_size =
      draw.crop.height == draw.resized.height && draw.crop.width == draw.resized.width;
  if (!same_size && job_.rows.size() > 0 && job_.columns.size() > 0) {
    resize_ = style.filter == Filter::kNearest ? kNearestKernels[target] : kResizeKernels[target];
    job_.format = ResizedFormat(image.format, channel_count);
  }
  const bool coloured_fill = style.fill[0] != style.fill[1] || style.fill[0] != style.fill[2];
  padded_format_ =
      job_.format == PixelFormat::kGray && coloured_fill ? PixelFormat::kRGB : job_.format;
  band_rows_ = rows.size();
  if (resize_ != nullptr || columns_.Overhangs()) {
    band_rows_ = std::min(band_rows_, std::max(kBandBytes / PaddedStride(), kLeastBandRows));
  }
}

int64_t Renderer::ResizedStride() const { return job_.columns.size() * PixelBytes(job_.format); }

int64_t Renderer::PaddedStride() const {
  return columns_.window.size() * PixelBytes(padded_format_);
}

int64_t Renderer::ResizedBytes() const {
  return resize_ == nullptr ? 0 : RoundUp(band_rows_ * ResizedStride() + kResizeOverrun, 64);
}

int64_t Renderer::PaddedBytes() const {
  if (columns_.Overhangs()) return RoundUp(band_rows_ * PaddedStride(), 64);
  return rows_.Overhangs() ? RoundUp(PaddedStride(), 64) : 0;
}

size_t Renderer::ScratchBytes() const {
  const size_t resizer = resize_ == nullptr ? 0 : resize_->scratch_bytes(job_);
  return static_cast<size_t>(ResizedBytes() + PaddedBytes()) + (resizer + 63) / 64 * 64;
}

int64_t Renderer::Work() const {
  const int64_t written = rows_.window.size() * columns_.window.size();
  if (resize_ == nullptr) return written;
  const int64_t read =
      job_.Vertical().Taps(job_.rows).size() * job_.Horizontal().Taps(job_.columns).size();
  return 3 * written + read / 2;
}

ImageView Renderer::Fetch(Interval rows, const Buffers& buffers) const {
  const int64_t width = job_.columns.size();
  if (resize_ == nullptr) {
    return Cropped(job_.source, {rows.begin, job_.columns.begin, rows.size(), width});
  }
  resize_->make_rows(job_, buffers.resizer, rows, buffers.resized, ResizedStride());
  return {buffers.resized, rows.size(), width, job_.format, ResizedStride()};
}

void Renderer::PaintFill(uint8_t* to, int64_t pixels) const {
  const int64_t bytes = PixelBytes(padded_format_);
  uint8_t pixel[4] = {};
  for (int colour = 0; colour < bytes; ++colour) {
    pixel[ColourByte(padded_format_, colour)] = style_.fill[static_cast<size_t>(colour)];
  }
  PixelCopier(bytes, bytes)(pixel, 0, to, pixels);
}

ImageView Renderer::PadColumns(const ImageView& rows, uint8_t* to) const {
  const int64_t from_bytes = PixelBytes(rows.format), to_bytes = PixelBytes(padded_format_);
  const int64_t stride = PaddedStride();
  const auto copy_pixels = PixelCopier(from_bytes, to_bytes);
  for (int64_t position = columns_.window.begin; position < columns_.window.end;) {
    const Piece piece = columns_.PieceAt(position);
    uint8_t* out = to + (position - columns_.window.begin) * to_bytes;
    position += piece.length;
    const int64_t bytes = piece.length * to_bytes;
    if (piece.is_fill) {
      PaintFill(out, piece.length);
      for (int64_t row = 1; row < rows.height; ++row) CopyShort(out + row * stride, out, bytes);
      continue;
    }
    const uint8_t* from = rows.pixels + (piece.first - job_.columns.begin) * from_bytes;
    for (int64_t row = 0; row < rows.height; ++row) {
      if (piece.direction == 1 && from_bytes == to_bytes) {
        CopyShort(out + row * stride, from + row * rows.row_stride, bytes);
      } else {
        copy_pixels(from + row * rows.row_stride, piece.direction * from_bytes, out + row * stride,
                    piece.length);
      }
    }
  }
  return {to, rows.height, columns_.window.size(), padded_format_, stride};
}

void Renderer::Run(const TensorWriter& writer, uint8_t* scratch) const {
  uint8_t* const padded = scratch + ResizedBytes();
  const Buffers buffers = {padded + PaddedBytes(), scratch, padded};
  if (resize_ != nullptr) resize_->start(job_, buffers.resizer);

  for (int64_t position = rows_.window.begin; position < rows_.window.end;) {
    const Piece piece = rows_.PieceAt(position);
    const int64_t top = position - window_top_;
    position += piece.length;
    if (piece.is_fill || job_.columns.size() == 0) {
      const int64_t width = columns_.window.size();
      PaintFill(padded, width);
      writer.Write({padded, piece.length, width, padded_format_, 0}, top);
      continue;
    }
    // The source is read downward even where the piece mirrors it.
    const Interval pixels = piece.Pixels();
    for (int64_t row = pixels.begin; row < pixels.end; row += band_rows_) {
      const Interval band = {row, std::min(row + band_rows_, pixels.end)};
      ImageView rows = Fetch(band, buffers);
      if (columns_.Overhangs()) rows = PadColumns(rows, padded);
      if (piece.direction == 0) {
        writer.Write(Repeated(rows, piece.length), top);
      } else if (piece.direction == 1) {
        writer.Write(rows, top + band.begin - pixels.begin);
      } else {
        writer.Write(UpsideDown(rows), top + pixels.end - band.end);
      }
    }
  }
}

}  // namespace fusenorm::internal::image
