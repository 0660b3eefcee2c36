// Between the package's dataclasses and the library's steps and draws.

#ifndef FUSENORM_PYTHON_SRC_STEPS_H_
#define FUSENORM_PYTHON_SRC_STEPS_H_

#include "arguments.h"

namespace fusenorm::python {

// `kind` is the name of the class in fusenorm._steps that `step` is an instance of.
Step ToStep(nb::handle kind, nb::handle step);

// `draw` is a fusenorm.Draw.
Draw ToDraw(nb::handle draw);

// The fields of a fusenorm.Draw, in order.
nb::tuple FieldsOf(const Draw& draw);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_STEPS_H_
