// The table of targets, and the choice among them.

#ifndef FUSENORM_DISPATCH_RUNTIME_TARGETS_H_
#define FUSENORM_DISPATCH_RUNTIME_TARGETS_H_

#include "dispatch/runtime/cpu.h"
#include "fusenorm/status.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal {

struct TargetRow {
  const char* name;
  Target target;
  CpuFeatures needs;

  constexpr bool RunsOn(CpuFeatures features) const { return (features & needs) == needs; }
};

// Best first.
#define FUSENORM_TARGET_ROW(target, name, highway, needs, unused) {name, Target::target, needs},
inline constexpr TargetRow kTargetRows[kTargetCount] = {
    FUSENORM_FOR_EACH_VECTOR_TARGET(FUSENORM_TARGET_ROW, ){"scalar", Target::kScalar, 0}};
#undef FUSENORM_TARGET_ROW

// The best of the `compiled` targets that runs on `features`.
const TargetRow& BestTarget(CpuFeatures features, const PerTarget<bool>& compiled);

// The target for a kernel call, or the error in FUSENORM_TARGET. A call asks once.
Result<Target> TargetForCall();

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_TARGETS_H_
