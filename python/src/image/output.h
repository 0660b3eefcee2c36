// From a pipeline call's `out` to an OutputView.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_OUTPUT_H_
#define FUSENORM_PYTHON_SRC_IMAGE_OUTPUT_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "array.h"

namespace fusenorm::python {

// Of one image's output.
Shape ShapeOf(Layout layout, Size size, int64_t channels);

class Output {
 public:
  // `out` must have `shape`. `mask` is None, or an (N, H, W) array that allows smaller outputs.
  Output(const NormalizeOptions& options, nb::handle out, Shape shape, nb::handle mask,
         bool is_batch);

  size_t count() const { return count_; }
  size_t bytes() const { return view_.memory.bytes; }
  bool has_gaps() const { return has_gaps_; }

  // Whether one image's output fits a slot, and the words for one that does not.
  bool Takes(Size size, int64_t channels) const;
  std::string WhyNot(const Shape& shape) const;

  OutputView Slots(size_t first, size_t count) const;

 private:
  Layout layout_;
  size_t count_;
  Shape slot_shape_;
  OutputView view_ = Buffer();
  bool has_gaps_;
};

// A clip's patches, from `offset` bytes into `out` on. Its image_stride is only for SlotsFrom.
OutputView PatchesIn(const Array& out, size_t offset, Patches patches, size_t frame_bytes);

// The tensors from `first` on, of one of those views. With patches, `first` must begin one.
OutputView SlotsFrom(OutputView batch, size_t first);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_OUTPUT_H_
