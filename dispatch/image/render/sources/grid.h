// A rectangle of the caller's memory: its rows, and the elements along each.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_GRID_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_GRID_H_

#include <cstdint>

#include "kernels/image/sources/sources.h"

namespace fusenorm::internal::image {

struct Grid {
  // Of the first element of a row.
  const uint8_t* Row(int64_t y) const {
    return table != nullptr ? table[y * row_stride] + offset : base + (y * row_stride + offset);
  }

  Grid Cropped(const Rect& box) const {
    Grid part = *this;
    if (table != nullptr) part.table += box.top * row_stride;
    part.offset += box.left * elements.stride + (table != nullptr ? 0 : box.top * row_stride);
    part.height = box.height;
    part.elements.count = box.width;
    return part;
  }

  Grid Flipped() const {
    Grid flipped = Cropped({0, elements.count - 1, height, elements.count});
    flipped.elements.stride = -elements.stride;
    return flipped;
  }

  Grid UpsideDown() const {
    Grid flipped = Cropped({height - 1, 0, height, elements.count});
    flipped.row_stride = -row_stride;
    return flipped;
  }

  // One of these is set. With a table of rows, `row_stride` counts its entries and not bytes.
  const uint8_t* base;
  const uint8_t* const* table;
  int64_t offset;  // in bytes
  int64_t row_stride;
  int64_t height;
  Elements elements;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_GRID_H_
