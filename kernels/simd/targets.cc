#include "kernels/simd/targets.h"

#include <cstdint>

#define FUSENORM_USES_BYTE_DOTS
#include "kernels/simd/config.h"

namespace fusenorm::internal {

constexpr int64_t kHighwayBits = HWY_TARGETS;

// The build defines this from its own idea of the CPU, which does not depend on the compiler's
// macros.
#if defined(FUSENORM_EXPECTS_SIMD)
static_assert(
    (kHighwayBits & (HWY_AVX2 | HWY_BASE_NEON)) != 0,
    "Highway gives this compiler neither AVX2 nor NEON, which would make fusenorm many times "
    "slower. Use GCC 12 or Clang 14, or a later one.");
#endif

#define IS_COMPILED(target, name, highway, needs, unused) (kHighwayBits & HWY_##highway) != 0,
const PerTarget<bool> kCompiledTargets = {{FUSENORM_FOR_EACH_VECTOR_TARGET(IS_COMPILED, ) true}};

}  // namespace fusenorm::internal
