// Between the package's dataclasses and the library's steps and draws.

#ifndef FUSENORM_PYTHON_SRC_STEPS_H_
#define FUSENORM_PYTHON_SRC_STEPS_H_

#include "arguments.h"

namespace fusenorm::python {

// `kind` is the name of the class in fusenorm._steps that `step` is an instance of.
Step ToStep(nb::handle kind, nb::handle step);

// A draw crosses as a tuple of the fields of fusenorm.Draw, in order.
Draw ToDraw(nb::handle draw);

nb::tuple FieldsOf(const Draw& draw);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_STEPS_H_
