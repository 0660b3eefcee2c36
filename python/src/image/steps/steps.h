// From the package's dataclasses to the library's steps.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_STEPS_STEPS_H_
#define FUSENORM_PYTHON_SRC_IMAGE_STEPS_STEPS_H_

#include "arguments.h"

namespace fusenorm::python {

// `kind` is the name of the package's class that `step` is an instance of.
Step ToStep(nb::handle kind, nb::handle step);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_STEPS_STEPS_H_
