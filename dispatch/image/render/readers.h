// The row sources that read the caller's memory.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_READERS_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_READERS_H_

#include <algorithm>
#include <cstdint>

#include "dispatch/image/render/row_source.h"
#include "kernels/image/sources/planes.h"

namespace fusenorm::internal::image {

// Rows that are a fixed distance apart, where they lie.
class StridedReader final : public RowSource {
 public:
  // The image's top row has the number `first_row`.
  explicit StridedReader(const ImageView& image, int64_t first_row = 0)
      : image_(image), first_row_(first_row) {}

  ImageView Fetch(Interval rows, int64_t /*place*/) override {
    return Cropped(image_, {rows.begin - first_row_, 0, rows.size(), image_.width});
  }

 private:
  ImageView image_;
  int64_t first_row_;
};

// Rows that have a pointer each, where they lie. It gives as many at once as are evenly spaced.
class PointerReader final : public RowSource {
 public:
  PointerReader(const uint8_t* const* rows, int64_t first_byte, int64_t width, PixelFormat format)
      : rows_(rows), first_byte_(first_byte), width_(width), format_(format) {}

  ImageView Fetch(Interval rows, int64_t /*place*/) override {
    const int64_t stride = rows.size() > 1 ? Distance(rows.begin) : 0;
    // Kernels take it that rows do not overlap, unless they are all the same one.
    const bool can_stride = stride == 0 || std::abs(stride) >= width_ * PixelBytes(format_);
    int64_t end = rows.begin + 1;
    while (can_stride && end < rows.end && Distance(end - 1) == stride) ++end;
    return {rows_[rows.begin] + first_byte_, end - rows.begin, width_, format_, stride};
  }

 private:
  int64_t Distance(int64_t row) const { return BytesFrom(rows_[row], rows_[row + 1]); }

  const uint8_t* const* rows_;
  int64_t first_byte_;
  int64_t width_;
  PixelFormat format_;
};

// Joins planes into interleaved pixels.
class Interleaver final : public RowSource {
 public:
  Interleaver(Target target, int64_t width, PixelFormat format, int64_t held_rows, Arena& arena)
      : kernels_(*kPlaneKernels[target]), buffer_(held_rows, width, format, arena) {}

  // For each channel in turn. `plane` gives grey rows where they lie.
  void AddPlane(RowSource& plane, int64_t pixel_stride) {
    sources_[planes_.channels] = &plane;
    planes_.pixel_strides[planes_.channels++] = pixel_stride;
  }

  ImageView Fetch(Interval rows, int64_t place) override {
    int64_t count = rows.size();
    for (int c = 0; c < planes_.channels; ++c) {
      const ImageView plane = sources_[c]->Fetch(rows, 0);
      planes_.starts[c] = plane.pixels;
      planes_.row_strides[c] = plane.row_stride;
      count = std::min(count, plane.height);
    }
    kernels_.interleave(planes_, {count, buffer_.width()}, buffer_.Row(place), buffer_.stride());
    return buffer_.View(place, count);
  }

 private:
  const PlaneKernels& kernels_;
  RowBuffer buffer_;
  RowSource* sources_[4] = {};
  Planes planes_ = {};
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_READERS_H_
