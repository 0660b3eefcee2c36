// From the dataclasses of fusenorm._effect_steps to the library's steps.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_STEPS_EFFECT_STEPS_H_
#define FUSENORM_PYTHON_SRC_IMAGE_STEPS_EFFECT_STEPS_H_

#include "attributes.h"

namespace fusenorm::python {

Step ToEffectStep(nb::handle kind, const Attributes& from);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_STEPS_EFFECT_STEPS_H_
