// Makes the C API's structs and pipelines for tests that are written in C++.

#ifndef FUSENORM_TESTS_C_HARNESS_H_
#define FUSENORM_TESTS_C_HARNESS_H_

#include <fusenorm/c.h>

#include <cstring>
#include <memory>

#include "tests/image/harness.h"

namespace fusenorm::test {

inline fusenorm_error error;

inline Status StatusOf(fusenorm_status code) {
  return {static_cast<StatusCode>(code), error.message};
}

template <typename Struct>
Struct Defaults(fusenorm_status (*init)(Struct*, size_t, fusenorm_error*)) {
  Struct made;
  Must(StatusOf(init(&made, sizeof made, &error)));
  return made;
}

inline fusenorm_step CStep(int32_t kind, const std::function<void(fusenorm_step&)>& change = {}) {
  fusenorm_step step;
  Must(StatusOf(fusenorm_step_init(&step, sizeof step, kind, &error)));
  step.height = 24;
  step.width = 36;
  if (change) change(step);
  return step;
}

using CPipelinePointer = std::unique_ptr<fusenorm_pipeline, void (*)(fusenorm_pipeline*)>;

inline CPipelinePointer CPipeline(const std::vector<fusenorm_step>& steps,
                                  const fusenorm_options* options = nullptr) {
  fusenorm_pipeline* made = nullptr;
  Must(StatusOf(fusenorm_pipeline_create(steps.data(), steps.size(), options, &made, &error)));
  return {made, &fusenorm_pipeline_destroy};
}

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_C_HARNESS_H_
