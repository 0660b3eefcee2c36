// The quick way to read an ordinary PyTorch tensor. It takes a tenth of the time of export_tensor
// in python/fusenorm/_arrays.py, which deals with every other tensor and has the error messages.

#ifndef FUSENORM_PYTHON_SRC_TENSORS_H_
#define FUSENORM_PYTHON_SRC_TENSORS_H_

#include <nanobind/ndarray.h>

#include <optional>

#include "arguments.h"

namespace fusenorm::python {

// Nothing unless `object` is a plain, dense tensor on the CPU whose values are in its memory.
// The result's shape and strides last until Python code next runs.
// A glance, which is enough for a new tensor, checks only its type and its device.
std::optional<nb::dlpack::dltensor> DescribeOrdinaryTensor(nb::handle object, bool is_glance);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_TENSORS_H_
