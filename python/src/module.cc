#include "module.h"

#include <cstring>

namespace fusenorm::python {
namespace {

nb::list SupportedTargets() {
  nb::list names;
  for (const TargetInfo& target : Targets()) {
    if (target.supported) names.append(target.name);
  }
  return names;
}

void SetTargetByName(nb::handle name) {
  const char* text = nullptr;
  if (!nb::try_cast(name, text) || text == nullptr)
    RaiseTypeError(Mismatch("name", name, "one of targets()"));
  if (std::strlen(text) < nb::len(name))
    RaiseValueError(Mismatch("name", name, "one of targets()"));
  Check(SetTarget(text));
}

void Bind(nb::module_& module) {
  // Daemon threads and tracebacks may rightly hold a pipeline when the interpreter exits.
  nb::set_leak_warnings(false);
  module.attr("__version__") = Version();
  module.def("targets", &SupportedTargets,
             "The names of the targets that this CPU can run, best first.");
  module.def("active_target", &ActiveTarget,
             "The name of the target in use; empty while FUSENORM_TARGET holds a bad one.");
  module.def("set_target", &SetTargetByName, nb::arg("name").none(),
             "Makes every later call in this process use the target of that name.");
  PrepareArrays();
  BindTensors(module);
  BindDraws(module);
  BindExecutors(module);
  BindImages(module);
  BindPillow(module);
  BindYuv(module);
  BindFiles(module);
  BindJobs(module);
  BindPipeline(module);
  BindGroupNorm(module);
}

}  // namespace
}  // namespace fusenorm::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature
NB_MODULE(_core, module) { fusenorm::python::Bind(module); }
