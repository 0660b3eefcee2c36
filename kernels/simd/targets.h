// The targets: the instruction sets that kernels are compiled for.

#ifndef FUSENORM_KERNELS_SIMD_TARGETS_H_
#define FUSENORM_KERNELS_SIMD_TARGETS_H_

// The one list of the vector targets, best first. Each row has the enumerator, the name that users
// see, Highway's name, and the CPU features that it needs, from dispatch/runtime/cpu.h. The scalar
// target, which runs the references, comes after them.
#define FUSENORM_FOR_EACH_VECTOR_TARGET(ROW, argument)                     \
  ROW(kAvx512Icl, "avx512_icl", OPTIONAL_AVX3_DL, cpu::kIceLake, argument) \
  ROW(kAvx512, "avx512", AVX3, cpu::kSkylakeX, argument)                   \
  ROW(kAvx2, "avx2", AVX2, cpu::kHaswell, argument)                        \
  ROW(kSse4, "sse4", SSE4, cpu::kNehalem, argument)                        \
  ROW(kNeon, "neon", BASE_NEON, cpu::kNeon, argument)

namespace fusenorm::internal {

#define FUSENORM_ENUMERATOR(target, name, highway, needs, unused) target,
enum class Target { FUSENORM_FOR_EACH_VECTOR_TARGET(FUSENORM_ENUMERATOR, ) kScalar };
#undef FUSENORM_ENUMERATOR

inline constexpr int kTargetCount = static_cast<int>(Target::kScalar) + 1;

// A value for each target. A kernel file ends with one that points to its functions.
template <typename T>
struct PerTarget {
  T entries[kTargetCount];

  constexpr const T& operator[](Target target) const { return entries[static_cast<int>(target)]; }
};

extern const PerTarget<bool> kCompiledTargets;

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_SIMD_TARGETS_H_
