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
  explicit StridedReader(const ImageView& image) : image_(image) {}

  ImageView Fetch(Interval rows, int64_t /*place*/) override {
    return Cropped(image_, {rows.begin, 0, rows.size(), image_.width});
  }

 private:
  ImageView image_;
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
  int64_t Distance(int64_t row) const {
    return static_cast<intptr_t>(reinterpret_cast<uintptr_t>(rows_[row + 1]) -
                                 reinterpret_cast<uintptr_t>(rows_[row]));
  }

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

  // For each of the format's channels in turn. `plane` gives grey rows.
  void AddPlane(RowSource& plane, int64_t pixel_stride) {
    planes_[row_.channels] = &plane;
    row_.pixel_strides[row_.channels++] = pixel_stride;
  }

  ImageView Fetch(Interval rows, int64_t place) override {
    ImageView planes[4];
    int64_t count = rows.size();
    for (int c = 0; c < row_.channels; ++c) {
      planes[c] = planes_[c]->Fetch(rows, 0);
      count = std::min(count, planes[c].height);
    }
    // Rows that lie end to end in every plane are joined as one long row.
    bool are_packed = true;
    for (int c = 0; c < row_.channels; ++c) {
      are_packed = are_packed && planes[c].row_stride == buffer_.width() * row_.pixel_strides[c];
    }
    const int64_t together = are_packed ? count : 1;
    for (int64_t y = 0; y < count; y += together) {
      for (int c = 0; c < row_.channels; ++c)
        row_.starts[c] = planes[c].pixels + y * planes[c].row_stride;
      kernels_.interleave(row_, together * buffer_.width(), buffer_.Row(place + y));
    }
    return buffer_.View(place, count);
  }

 private:
  const PlaneKernels& kernels_;
  RowBuffer buffer_;
  RowSource* planes_[4] = {};
  PlaneRows row_ = {};
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_READERS_H_
