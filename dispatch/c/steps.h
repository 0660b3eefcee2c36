// From the C API's steps to those of C++.

#ifndef FUSENORM_DISPATCH_C_STEPS_H_
#define FUSENORM_DISPATCH_C_STEPS_H_

#include "dispatch/c/calls.h"

namespace fusenorm::internal::c {

// `channels` are the output's.
Result<Step> StepOf(const fusenorm_step& step, int channels);

}  // namespace fusenorm::internal::c

#endif  // FUSENORM_DISPATCH_C_STEPS_H_
