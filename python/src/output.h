// From a pipeline call's `out` to an OutputView.

#ifndef FUSENORM_PYTHON_SRC_OUTPUT_H_
#define FUSENORM_PYTHON_SRC_OUTPUT_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "array.h"

namespace fusenorm::python {

// Of one image's output.
Shape ShapeOf(Layout layout, Size size, int64_t channels);

class Output {
 public:
  // `out` is an array, None for one that `allocate` makes, or a Padded around either, whose size
  // then stands for `size`. There is a batch axis if `count` is set.
  Output(const NormalizeOptions& options, nb::handle out, nb::handle allocate,
         std::optional<size_t> count, Size size, int64_t channels);

  const nb::object& array() const { return array_; }
  const OutputView& view() const { return view_; }
  // Of each image's tensor.
  Size size() const { return size_; }
  bool has_gaps() const { return has_gaps_; }

  // Copies one image's output, a contiguous array that fits, to its place. It needs the GIL.
  void Copy(size_t place, const Array& result) const;

 private:
  Layout layout_;
  uint8_t zero_byte_;
  nb::object array_;
  Size size_;
  OutputView view_ = Buffer();
  bool has_gaps_;
};

// The tensors from `first` on, of an Output's view.
OutputView SlotsFrom(OutputView batch, size_t first);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_OUTPUT_H_
