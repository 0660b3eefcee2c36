// Which instruction set the kernels use: "avx512_icl", "avx512", "avx2", "sse4", "neon" or
// "scalar".

#ifndef FUSENORM_INCLUDE_FUSENORM_TARGETS_H_
#define FUSENORM_INCLUDE_FUSENORM_TARGETS_H_

#include "fusenorm/status.h"
#include "fusenorm/types.h"

namespace fusenorm {

struct TargetInfo {
  const char* name;
  bool supported;  // by this CPU and its operating system
};

// The targets compiled in, best first.
Span<const TargetInfo> Targets() noexcept;

// The name of the target in use: the best supported one, unless SetTarget or the environment
// variable FUSENORM_TARGET chose another. While that variable holds a bad name, this is "" and
// every kernel call fails.
const char* ActiveTarget() noexcept;

// Applies to the whole process, objects that already exist included. Calls under way finish on
// the target they began with.
Status SetTarget(const char* name) noexcept;

}  // namespace fusenorm

#endif  // FUSENORM_INCLUDE_FUSENORM_TARGETS_H_
