// Sets Highway up. A kernel file includes this before any Highway header, and has this shape:
//
//   #include "kernels/simd/config.h"
//
//   #undef HWY_TARGET_INCLUDE
//   #define HWY_TARGET_INCLUDE "kernels/family/file.cc"
//   #include <hwy/foreach_target.h>
//   #include <hwy/highway.h>
//
//   #if FUSENORM_VECTOR_TARGET
//   HWY_BEFORE_NAMESPACE();
//   namespace fusenorm::internal::HWY_NAMESPACE { ... constexpr Kernels kKernels = {...}; }
//   HWY_AFTER_NAMESPACE();
//   #endif
//
//   #if HWY_ONCE
//   const PerTarget<const Kernels*> kFamilyKernels = FUSENORM_PER_TARGET(kKernels, &kReference);
//   #endif

#ifndef FUSENORM_KERNELS_SIMD_CONFIG_H_
#define FUSENORM_KERNELS_SIMD_CONFIG_H_

// Otherwise the SSE4 and NEON targets would need AES instructions.
#define HWY_DISABLE_PCLMUL_AES
// Otherwise -march=native would drop the targets below it.
#define HWY_COMPILE_ALL_ATTAINABLE
// Highway's assertions call into libhwy, which users do not link.
#define HWY_IS_DEBUG_BUILD 0

#if defined(__x86_64__)
#define FUSENORM_HWY_TARGETS (HWY_AVX3 | HWY_AVX2 | HWY_SSE4)
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define FUSENORM_HWY_TARGETS FUSENORM_HWY_NEON
#else
#define FUSENORM_HWY_TARGETS 0
#endif

// Highway insists on a fallback target. No kernel is compiled for it, as the references stand in.
#define HWY_DISABLED_TARGETS (~(FUSENORM_HWY_TARGETS | HWY_SCALAR | HWY_EMU128))
#define FUSENORM_VECTOR_TARGET ((HWY_TARGET & FUSENORM_HWY_TARGETS) != 0)

// Newer versions of Highway split NEON in two. Its header needs our choice before we can test for
// that, so the first definition leans on an unknown name being 0 in an #if.
#define FUSENORM_HWY_NEON (HWY_NEON_WITHOUT_AES != 0 ? HWY_NEON_WITHOUT_AES : HWY_NEON)

#include <hwy/detect_targets.h>

#undef FUSENORM_HWY_NEON
#if defined(HWY_NEON_WITHOUT_AES)
#define FUSENORM_HWY_NEON HWY_NEON_WITHOUT_AES
#define FUSENORM_CHOOSE_NEON HWY_CHOOSE_NEON_WITHOUT_AES
#else
#define FUSENORM_HWY_NEON HWY_NEON
#define FUSENORM_CHOOSE_NEON HWY_CHOOSE_NEON
// Otherwise this Highway marks its NEON functions +crypto, and GCC cannot inline them into implicit
// constructors, which carry no mark.
#if defined(__aarch64__)
#undef HWY_HAVE_RUNTIME_DISPATCH
#define HWY_HAVE_RUNTIME_DISPATCH 0
#endif
#endif

// The initializer of a PerTarget of pointers to `name`; null where a target is not compiled.
#define FUSENORM_PER_TARGET(name, reference)                               \
  {                                                                        \
    {                                                                      \
      HWY_CHOOSE_AVX3(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_SSE4(name), \
          FUSENORM_CHOOSE_NEON(name), reference                            \
    }                                                                      \
  }

#endif  // FUSENORM_KERNELS_SIMD_CONFIG_H_
