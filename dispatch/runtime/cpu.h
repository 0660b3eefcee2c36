// What this CPU and its operating system can run.

#ifndef FUSENORM_DISPATCH_RUNTIME_CPU_H_
#define FUSENORM_DISPATCH_RUNTIME_CPU_H_

#include <atomic>
#include <cstdint>

namespace fusenorm::internal {

// A set of the bits below.
using CpuFeatures = uint32_t;

namespace cpu {
inline constexpr CpuFeatures kSsse3 = 1U << 0;
inline constexpr CpuFeatures kSse41 = 1U << 1;
inline constexpr CpuFeatures kSse42 = 1U << 2;
inline constexpr CpuFeatures kPopcnt = 1U << 3;
inline constexpr CpuFeatures kAvx = 1U << 4;
inline constexpr CpuFeatures kAvx2 = 1U << 5;
inline constexpr CpuFeatures kFma = 1U << 6;
inline constexpr CpuFeatures kF16c = 1U << 7;
inline constexpr CpuFeatures kBmi1 = 1U << 8;
inline constexpr CpuFeatures kBmi2 = 1U << 9;
inline constexpr CpuFeatures kAvx512F = 1U << 10;
inline constexpr CpuFeatures kAvx512Vl = 1U << 11;
inline constexpr CpuFeatures kAvx512Dq = 1U << 12;
inline constexpr CpuFeatures kAvx512Bw = 1U << 13;
inline constexpr CpuFeatures kAvx512Cd = 1U << 14;
inline constexpr CpuFeatures kNeon = 1U << 15;
// VNNI, VBMI, VBMI2, BITALG, VPOPCNTDQ, VAES, VPCLMULQDQ and GFNI, which Highway asks for together.
inline constexpr CpuFeatures kAvx512Icl = 1U << 16;

// What the x86 targets need, by the first processor that had it all.
inline constexpr CpuFeatures kNehalem = kSsse3 | kSse41 | kSse42 | kPopcnt;
inline constexpr CpuFeatures kHaswell = kNehalem | kAvx | kAvx2 | kFma | kF16c | kBmi1 | kBmi2;
inline constexpr CpuFeatures kSkylakeX =
    kHaswell | kAvx512F | kAvx512Vl | kAvx512Dq | kAvx512Bw | kAvx512Cd;
inline constexpr CpuFeatures kIceLake = kSkylakeX | kAvx512Icl;
}  // namespace cpu

CpuFeatures DetectCpuFeatures();

// CPUs that run the same code may still want different help with their caches.
enum class CpuFamily {
  kAmd,
  kSkylakeX,  // with Cascade Lake and Cooper Lake, which have its caches
  kOther,
};

// This CPU's. It changes no result, so a test may store another to run that family's code.
std::atomic<CpuFamily>& TunedFamily();

// Whether this many threads write a large output sooner through the cache than around it. A
// Skylake-X core does, by 5 to 40% for images. Many cores may use up the memory's bandwidth,
// though, and streaming saves some of that.
inline bool StreamsSlowly(int64_t workers) {
  return TunedFamily() == CpuFamily::kSkylakeX && workers < 8;
}

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_CPU_H_
