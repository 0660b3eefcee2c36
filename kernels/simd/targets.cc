#include "kernels/simd/targets.h"

#include "kernels/simd/config.h"

namespace fusenorm::internal {

#define IS_COMPILED(target, name, highway, needs, unused) (HWY_TARGETS & HWY_##highway) != 0,
const PerTarget<bool> kCompiledTargets = {{FUSENORM_FOR_EACH_VECTOR_TARGET(IS_COMPILED, ) true}};

}  // namespace fusenorm::internal
