// How a kernel family offers one struct of function pointers for each target.

#ifndef FUSENORM_KERNELS_PER_TARGET_H_
#define FUSENORM_KERNELS_PER_TARGET_H_

namespace fusenorm::internal {

// In the order of FUSENORM_PER_TARGET, in simd/config.h.
enum class Target { kAvx512, kAvx2, kSse4, kNeon, kScalar };
inline constexpr int kTargetCount = static_cast<int>(Target::kScalar) + 1;

template <typename T>
struct PerTarget {
  T entries[kTargetCount];

  constexpr const T& operator[](Target target) const { return entries[static_cast<int>(target)]; }
};

extern const PerTarget<bool> kCompiledTargets;

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_PER_TARGET_H_
