#include "output.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "module.h"

namespace fusenorm::python {
namespace {

// What _padding.py passes as `out`, for outputs that may be smaller than their tensors.
struct Padded {
  nb::object out;
  int64_t height;
  int64_t width;
  nb::object mask;
};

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

Output::Output(const NormalizeOptions& options, nb::handle out, nb::handle allocate,
               std::optional<size_t> count, Size size, int64_t channels)
    : layout_(options.layout),
      zero_byte_(static_cast<uint8_t>(options.quantization.value_or(Quantization()).zero_point)),
      size_(size) {
  if (nb::isinstance<Padded>(out)) {
    const auto& padded = nb::cast<const Padded&>(out);
    out = padded.out;
    view_.padded_size = size_ = {padded.height, padded.width};
    const Array mask(padded.mask, "mask", Use::kWrite);
    mask.RequireElement(Element::kI64);
    const Buffer memory = mask.Destination();
    view_.mask = {static_cast<int64_t*>(memory.data), memory.bytes / sizeof(int64_t)};
  }
  Shape shape = ShapeOf(layout_, size_, channels);
  if (count) shape.insert(shape.begin(), static_cast<int64_t>(*count));
  array_ = OutputFrom(out, allocate, shape);
  const Array array(array_, "out", Use::kWrite);
  array.RequireElement(ElementOf(options.dtype));
  array.RequireShape(shape);
  array.RequireWritable();

  const size_t row_axis = RowAxis(layout_) + (count ? 1 : 0);
  has_gaps_ = !array.IsContiguous();
  view_.memory = {array.data, has_gaps_ ? CheckStrides(array, row_axis) : array.bytes()};
  view_.row_stride = StrideOf(array.axes[row_axis]);
  if (layout_ == Layout::kNCHW) view_.plane_stride = StrideOf(array.axes[row_axis - 1]);
  if (count) view_.image_stride = StrideOf(array.axes[0]);
}

void Output::Copy(size_t place, const Array& result) const {
  const OutputView to = SlotsFrom(view_, place);
  const size_t row_axis = RowAxis(layout_);
  const int64_t planes = row_axis == 0 ? 1 : result.axes[0].size;
  const int64_t height = result.axes[row_axis].size, width = result.axes[row_axis + 1].size;
  const int64_t pixel_bytes = static_cast<int64_t>(result.bytes()) / (planes * height * width);
  for (int64_t y = 0; y < size_.height; ++y) {
    const int64_t shown = y < height ? width : 0;
    for (int64_t plane = 0; plane < planes; ++plane) {
      auto* row =
          static_cast<std::byte*>(to.memory.data) + plane * to.plane_stride + y * to.row_stride;
      const std::byte* from = result.data + (plane * height + y) * shown * pixel_bytes;
      std::fill_n(std::copy_n(from, shown * pixel_bytes, row), (size_.width - shown) * pixel_bytes,
                  std::byte{zero_byte_});
    }
    if (to.mask.empty()) continue;
    std::fill_n(std::fill_n(to.mask.data() + y * size_.width, shown, 1), size_.width - shown, 0);
  }
}

OutputView SlotsFrom(OutputView batch, size_t first) {
  const size_t bytes = first * static_cast<size_t>(batch.image_stride);
  batch.memory = {static_cast<std::byte*>(batch.memory.data) + bytes, batch.memory.bytes - bytes};
  if (const std::optional<Size> size = batch.padded_size) {
    const size_t values = first * static_cast<size_t>(size->height * size->width);
    batch.mask = {batch.mask.data() + values, batch.mask.size() - values};
  }
  return batch;
}

void BindOutputs(nb::module_& module) {
  nb::class_<Padded>(module, "Padded")
      .def(nb::init<nb::object, int64_t, int64_t, nb::object>(), nb::arg().none(), nb::arg(),
           nb::arg(), nb::arg());
}

}  // namespace fusenorm::python
