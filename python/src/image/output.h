// From a pipeline call's `out` to an OutputView.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_OUTPUT_H_
#define FUSENORM_PYTHON_SRC_IMAGE_OUTPUT_H_

#include <cstddef>
#include <cstdint>

#include "array.h"

namespace fusenorm::python {

// Of one image's output.
Shape ShapeOf(Layout layout, Size size, int64_t channels);

// `mask` is None, or an (N, H, W) array that allows smaller outputs.
OutputView ViewOf(const Array& out, Layout layout, bool is_batch, nb::handle mask);

// The tensors from `first` on, of a batch or a clip. With patches, `first` must begin one.
OutputView SlotsFrom(OutputView batch, size_t first);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_OUTPUT_H_
