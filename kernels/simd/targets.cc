#include "kernels/simd/targets.h"

#include <cstdint>

#define FUSENORM_USES_BYTE_DOTS
#include "kernels/simd/config.h"

namespace fusenorm::internal {

constexpr int64_t kHighwayBits = HWY_TARGETS;

#define IS_COMPILED(target, name, highway, needs, unused) (kHighwayBits & HWY_##highway) != 0,
const PerTarget<bool> kCompiledTargets = {{FUSENORM_FOR_EACH_VECTOR_TARGET(IS_COMPILED, ) true}};

}  // namespace fusenorm::internal
