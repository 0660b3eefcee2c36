#include "output.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace fusenorm::python {
namespace {

// Where the rows are among an image's axes. The axes after them make up a row.
size_t RowAxis(Layout layout) { return layout == Layout::kNHWC ? 0 : 1; }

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

Output::Output(const NormalizeOptions& options, nb::handle out, Shape shape, nb::handle mask,
               bool is_batch)
    : layout_(options.layout), count_(is_batch ? shape.at(0) : 1), slot_shape_(std::move(shape)) {
  const Array array(out, "out", Use::kWrite);
  array.RequireElement(ElementOf(options.dtype));
  array.RequireShape(slot_shape_);
  array.RequireWritable();
  if (is_batch) slot_shape_.erase(slot_shape_.begin());

  const size_t row_axis = RowAxis(layout_) + (is_batch ? 1 : 0);
  has_gaps_ = !array.IsContiguous();
  view_.memory = {array.data, has_gaps_ ? CheckStrides(array, row_axis) : array.bytes()};
  view_.row_stride = StrideOf(array.axes.at(row_axis));
  if (layout_ == Layout::kNCHW) view_.plane_stride = StrideOf(array.axes[row_axis - 1]);
  if (is_batch) view_.image_stride = StrideOf(array.axes[0]);
  if (mask.is_none()) return;
  view_.padded_size = Size{array.axes[row_axis].size, array.axes[row_axis + 1].size};
  const Buffer memory = Array(mask, "mask", Use::kWrite).Destination();
  view_.mask = {static_cast<int64_t*>(memory.data), memory.bytes / sizeof(int64_t)};
}

OutputView PatchesIn(const Array& out, size_t offset, Patches patches, size_t frame_bytes) {
  const Buffer memory = out.Destination();
  if (offset > memory.bytes) RaiseValueError("out has too few patches");
  OutputView view(static_cast<std::byte*>(memory.data) + offset, memory.bytes - offset);
  view.patches = patches;
  view.image_stride = static_cast<int64_t>(frame_bytes);
  return view;
}

bool Output::Takes(Size size, int64_t channels) const {
  if (const std::optional<Size> padded = view_.padded_size) {
    size = {std::max(size.height, padded->height), std::max(size.width, padded->width)};
  }
  return ShapeOf(layout_, size, channels) == slot_shape_;
}

std::string Output::WhyNot(const Shape& shape) const {
  return "its output has the shape " + ToString(shape) + ", but must " +
         (view_.padded_size ? "fit in the padded " : "have the batch's, ") + ToString(slot_shape_);
}

OutputView Output::Slots(size_t first, size_t count) const {
  OutputView slots = SlotsFrom(view_, first);
  slots.memory.bytes -= (count_ - first - count) * static_cast<size_t>(view_.image_stride);
  return count > 0 ? slots : Buffer();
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
