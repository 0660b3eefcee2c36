// Views of planes that lie one after another in one buffer. They take any arguments: Run reports a
// bad size, and memory that is too short for the later planes.

#include <algorithm>

#include "dispatch/image/views.h"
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

// How a frame's planes are stored. As in the public functions, 0 is packed.
struct Storage {
  int64_t row_stride;
  int64_t height;
};

// A function that lays a frame of this size out in the memory.
using FrameLayout = YuvView (*)(ConstBuffer memory, Size size, Storage storage);

YuvView InPairs(ConstBuffer memory, Size size, Storage storage) {
  const auto stride = storage.row_stride == 0 ? std::nullopt : std::optional(storage.row_stride);
  const ConstBuffer chroma = After(memory, storage.height == 0 ? size.height : storage.height,
                                   stride.value_or(size.width));
  return {{memory, stride},
          {chroma, stride, 2},
          {After(chroma, 1, 1), stride, 2},
          size.height,
          size.width};
}

YuvView InPlanes(ConstBuffer memory, Size size, Storage storage) {
  const int64_t stride = storage.row_stride == 0 ? size.width : storage.row_stride;
  const int64_t rows = storage.height == 0 ? size.height : storage.height;
  const int64_t half_stride = HalfRoundedUp(stride);
  const ConstBuffer u = After(memory, rows, stride);
  const ConstBuffer v = After(u, HalfRoundedUp(rows), half_stride);
  return {{memory, stride}, {u, half_stride}, {v, half_stride}, size.height, size.width};
}

// Decoders pad a frame's sides to even numbers. So memory that is too small for the next even one
// is a packed frame with some bytes to spare, as it is when it has been rounded up to whole pages.
bool MayBePadded(FrameLayout layout, ConstBuffer memory, Size size, Storage storage) {
  using internal::image::CheckImage;
  if (!CheckImage(layout(memory, size, storage)).ok()) return false;
  const auto fits = [&](Storage padded) { return CheckImage(layout(memory, size, padded)).ok(); };
  return (storage.height == 0 && fits({storage.row_stride, size.height / 2 * 2 + 2})) ||
         (storage.row_stride == 0 && fits({size.width / 2 * 2 + 2, storage.height}));
}

YuvView FrameIn(FrameLayout layout, ConstBuffer memory, Size size, Storage storage) {
  YuvView view = layout(memory, size, storage);
  if ((storage.height != 0 && storage.height < size.height) ||
      MayBePadded(layout, memory, size, storage))
    view.u = view.v = {};
  return view;
}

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

YuvView YuvView::Nv12(ConstBuffer memory, int64_t height, int64_t width, int64_t row_stride,
                      int64_t stored_height) noexcept {
  return FrameIn(&InPairs, memory, {height, width}, {row_stride, stored_height});
}

YuvView YuvView::Nv21(ConstBuffer memory, int64_t height, int64_t width, int64_t row_stride,
                      int64_t stored_height) noexcept {
  YuvView view = Nv12(memory, height, width, row_stride, stored_height);
  std::swap(view.u, view.v);
  return view;
}

YuvView YuvView::I420(ConstBuffer memory, int64_t height, int64_t width, int64_t row_stride,
                      int64_t stored_height) noexcept {
  return FrameIn(&InPlanes, memory, {height, width}, {row_stride, stored_height});
}

}  // namespace fusenorm
