#include "output.h"

#include <algorithm>
#include <vector>

namespace fusenorm::python {
namespace {

[[noreturn]] void RaiseWrongStrides(const Array& array, const char* problem) {
  Shape strides;
  for (const Axis& axis : array.axes) strides.push_back(axis.stride);
  RaiseValueError("out has the strides " + ToString(strides) + " in bytes, " + problem);
}

// Gives the bytes from the array's first value to its last.
size_t CheckStrides(const Array& array, size_t row_axis) {
  int64_t reach = array.item_bytes;
  for (size_t i = array.rank() - 1; i > row_axis; reach *= array.axes[i--].size) {
    if (array.axes[i].size == 1 || array.axes[i].stride == reach) continue;
    RaiseWrongStrides(array,
                      "but each row must be contiguous; to fill a channels-last tensor, use "
                      "layout=\"nhwc\" and pass tensor.movedim(-3, -1)");
  }
  std::vector<Axis> outer(array.axes.data(), array.axes.data() + row_axis + 1);
  std::sort(outer.begin(), outer.end(), [](Axis a, Axis b) { return a.stride < b.stride; });
  for (const Axis& axis : outer) {
    if (axis.size == 1) continue;
    if (axis.stride < 0) RaiseWrongStrides(array, "but none may be negative");
    if (axis.stride < reach) RaiseWrongStrides(array, "which make its values overlap");
    reach += (axis.size - 1) * axis.stride;
  }
  return static_cast<size_t>(reach);
}

int64_t StrideOf(const Axis& axis) { return axis.size > 1 ? axis.stride : 0; }

}  // namespace

Shape ShapeOf(Layout layout, Size size, int64_t channels) {
  switch (layout) {
    case Layout::kNCHW:
      return {channels, size.height, size.width};
    case Layout::kNHWC:
      return {size.height, size.width, channels};
    case Layout::kNC4HW4:
      return {1, size.height, size.width, 4};
  }
  return {};
}

OutputView ViewOf(const Array& out, Layout layout, bool is_batch, nb::handle mask) {
  out.RequireWritable();
  // Where the rows are among the axes. Those after them make up a row.
  const size_t row_axis = (layout == Layout::kNHWC ? 0 : 1) + (is_batch ? 1 : 0);
  OutputView view(out.data, out.IsContiguous() ? out.bytes() : CheckStrides(out, row_axis));
  view.row_stride = StrideOf(out.axes.at(row_axis));
  if (layout == Layout::kNCHW) view.plane_stride = StrideOf(out.axes[row_axis - 1]);
  if (is_batch) view.image_stride = StrideOf(out.axes[0]);
  if (mask.is_none()) return view;
  view.padded_size = Size{out.axes[row_axis].size, out.axes[row_axis + 1].size};
  const Buffer memory = Array(mask, "mask", Use::kWrite).Destination();
  view.mask = {static_cast<int64_t*>(memory.data), memory.bytes / sizeof(int64_t)};
  return view;
}

OutputView SlotsFrom(OutputView batch, size_t first) {
  const size_t bytes = first * static_cast<size_t>(batch.image_stride);
  batch.memory = {static_cast<std::byte*>(batch.memory.data) + bytes, batch.memory.bytes - bytes};
  if (batch.patches) batch.image_stride = 0;
  if (const std::optional<Size> size = batch.padded_size) {
    const size_t values = first * static_cast<size_t>(size->height * size->width);
    batch.mask = {batch.mask.data() + values, batch.mask.size() - values};
  }
  return batch;
}

}  // namespace fusenorm::python
