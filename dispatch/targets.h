// The table of targets, and the choice among them.

#ifndef FUSENORM_DISPATCH_TARGETS_H_
#define FUSENORM_DISPATCH_TARGETS_H_

#include "dispatch/cpu.h"
#include "fusenorm/status.h"
#include "kernels/per_target.h"

namespace fusenorm::internal {

struct TargetRow {
  const char* name;
  Target target;
  CpuFeatures needs;

  constexpr bool RunsOn(CpuFeatures features) const { return (features & needs) == needs; }
};

inline constexpr CpuFeatures kSse4Needs = cpu::kSsse3 | cpu::kSse41 | cpu::kSse42 | cpu::kPopcnt;
inline constexpr CpuFeatures kAvx2Needs =
    kSse4Needs | cpu::kAvx | cpu::kAvx2 | cpu::kFma | cpu::kF16c | cpu::kBmi1 | cpu::kBmi2;
inline constexpr CpuFeatures kAvx512Needs =
    kAvx2Needs | cpu::kAvx512F | cpu::kAvx512Vl | cpu::kAvx512Dq | cpu::kAvx512Bw | cpu::kAvx512Cd;

// Best first.
inline constexpr TargetRow kTargetRows[kTargetCount] = {
    {"avx512", Target::kAvx512, kAvx512Needs},
    {"avx2", Target::kAvx2, kAvx2Needs},
    {"sse4", Target::kSse4, kSse4Needs},
    {"neon", Target::kNeon, cpu::kNeon},
    {"scalar", Target::kScalar, 0},
};

// The best of the `compiled` targets that runs on `features`.
const TargetRow& BestTarget(CpuFeatures features, const PerTarget<bool>& compiled);

// The target for a kernel call, or the error in FUSENORM_TARGET. A call asks once.
Result<Target> TargetForCall();

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_TARGETS_H_
