#include "kernels/per_target.h"

#include "kernels/simd/config.h"

namespace fusenorm::internal {

const PerTarget<bool> kCompiledTargets = {
    {(HWY_TARGETS & HWY_AVX3) != 0, (HWY_TARGETS & HWY_AVX2) != 0, (HWY_TARGETS & HWY_SSE4) != 0,
     (HWY_TARGETS & FUSENORM_HWY_NEON) != 0, true}};

}  // namespace fusenorm::internal
