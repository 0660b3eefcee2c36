// Between fusenorm.Draw and the library's Draw.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_DRAW_H_
#define FUSENORM_PYTHON_SRC_IMAGE_DRAW_H_

#include "arguments.h"

namespace fusenorm::python {

// `draw` is a fusenorm.Draw.
Draw ToDraw(nb::handle draw);

// The fields of a fusenorm.Draw in order, with a tuple of fields for each of its effects.
nb::tuple FieldsOf(const Draw& draw);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_DRAW_H_
