// Views of planes that lie one after another in one buffer. They take any arguments: Run reports a
// bad size, and memory that is too short for the later planes.

#include <algorithm>

#include "fusenorm/source.h"

namespace fusenorm {
namespace {

// What is left of `memory` after that many rows.
ConstBuffer After(ConstBuffer memory, int64_t rows, int64_t row_bytes) {
  if (memory.data == nullptr) return memory;
  size_t bytes = 0;
  if (rows < 0 || row_bytes < 0 || __builtin_mul_overflow(rows, row_bytes, &bytes))
    bytes = memory.bytes;
  bytes = std::min(bytes, memory.bytes);
  return {static_cast<const uint8_t*>(memory.data) + bytes, memory.bytes - bytes};
}

int64_t HalfRoundedUp(int64_t length) { return length - length / 2; }

}  // namespace

PlanarView PlanarView::Contiguous(ConstBuffer memory, int64_t height, int64_t width,
                                  PixelFormat format) noexcept {
  PlanarView view = {{}, height, width, format};
  for (Plane& plane : view.planes) {
    plane.memory = memory;
    memory = After(memory, height, width);
  }
  return view;
}

YuvView YuvView::Nv12(ConstBuffer memory, int64_t height, int64_t width,
                      int64_t row_stride) noexcept {
  const ConstBuffer chroma = After(memory, height, row_stride == 0 ? width : row_stride);
  const auto stride = row_stride == 0 ? std::nullopt : std::optional(row_stride);
  return {{memory, stride}, {chroma, stride, 2}, {After(chroma, 1, 1), stride, 2}, height, width};
}

YuvView YuvView::Nv21(ConstBuffer memory, int64_t height, int64_t width,
                      int64_t row_stride) noexcept {
  YuvView view = Nv12(memory, height, width, row_stride);
  std::swap(view.u, view.v);
  return view;
}

YuvView YuvView::I420(ConstBuffer memory, int64_t height, int64_t width,
                      int64_t row_stride) noexcept {
  if (row_stride == 0) row_stride = width;
  const int64_t half_stride = HalfRoundedUp(row_stride);
  const ConstBuffer u = After(memory, height, row_stride);
  const ConstBuffer v = After(u, HalfRoundedUp(height), half_stride);
  return {{memory, row_stride}, {u, half_stride}, {v, half_stride}, height, width};
}

}  // namespace fusenorm
