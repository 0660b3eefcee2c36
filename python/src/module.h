// The parts of fusenorm._core, which python/fusenorm/_core.pyi describes.

#ifndef FUSENORM_PYTHON_SRC_MODULE_H_
#define FUSENORM_PYTHON_SRC_MODULE_H_

#include "arguments.h"

namespace fusenorm::python {

void PrepareArrays();
void BindDraws(nb::module_& module);
void BindExecutors(nb::module_& module);
void BindFiles(nb::module_& module);
void BindGroupNorm(nb::module_& module);
void BindImages(nb::module_& module);
void BindJobs(nb::module_& module);
void BindPillow(nb::module_& module);
void BindYuv(nb::module_& module);
void BindPipeline(nb::module_& module);
void BindTensors(nb::module_& module);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_MODULE_H_
