// Sets Highway up. A kernel file includes this before any Highway header, and has this shape:
//
//   #include "kernels/simd/config.h"
//
//   #undef HWY_TARGET_INCLUDE
//   #define HWY_TARGET_INCLUDE "kernels/family/file.cc"
//   #include <hwy/foreach_target.h>
//   #include <hwy/highway.h>
//
//   #include "kernels/simd/vectors-inl.h"
//
//   #if FUSENORM_VECTOR_TARGET
//   HWY_BEFORE_NAMESPACE();
//   namespace fusenorm::internal::family::HWY_NAMESPACE {
//   using namespace simd::HWY_NAMESPACE;
//   ...
//   constexpr Kernels kKernels = {...};
//   }
//   HWY_AFTER_NAMESPACE();
//   #endif
//
//   #if HWY_ONCE
//   namespace fusenorm::internal::family {
//   const PerTarget<const Kernels*> kFamilyKernels = FUSENORM_PER_TARGET(kKernels, &kReference);
//   }
//   #endif

#ifndef FUSENORM_KERNELS_SIMD_CONFIG_H_
#define FUSENORM_KERNELS_SIMD_CONFIG_H_

#include "kernels/simd/capabilities.h"
#include "kernels/simd/targets.h"

// Another compiler, such as MSVC, would name its architecture differently, and get no vector
// target.
#if !defined(__GNUC__)
#error "fusenorm needs GCC or Clang. On Windows, use MinGW-w64; MSVC can call its C API as a DLL."
#endif

// Otherwise the SSE4 and NEON targets would need AES instructions.
#define HWY_DISABLE_PCLMUL_AES
// Otherwise -march=native would drop the targets below it.
#define HWY_COMPILE_ALL_ATTAINABLE
// Highway's assertions call into libhwy, which users do not link.
#define HWY_IS_DEBUG_BUILD 0

// Most kernels gain nothing from avx512_icl, and run their avx512 code there. A file that does gain
// defines FUSENORM_USES_BYTE_DOTS before it includes this one.
#if defined(FUSENORM_USES_BYTE_DOTS)
#define HWY_WANT_AVX3_DL
#define HWY_OPTIONAL_AVX3_DL HWY_AVX3_DL
#define HWY_CHOOSE_OPTIONAL_AVX3_DL HWY_CHOOSE_AVX3_DL
#else
#define HWY_OPTIONAL_AVX3_DL 0
#define HWY_CHOOSE_OPTIONAL_AVX3_DL HWY_CHOOSE_AVX3
#endif

// Highway itself drops the targets of other architectures. The kernels assume little-endian lanes.
#if defined(__x86_64__) || (defined(__aarch64__) && defined(__AARCH64EL__))
#define FUSENORM_HWY_BIT(target, name, highway, needs, unused) HWY_##highway |
#define FUSENORM_HWY_TARGETS (FUSENORM_FOR_EACH_VECTOR_TARGET(FUSENORM_HWY_BIT, ) 0)
#else
#define FUSENORM_HWY_TARGETS 0
#endif

// Highway insists on a fallback target. No kernel is compiled for it, as the references stand in.
#define HWY_DISABLED_TARGETS (~(FUSENORM_HWY_TARGETS | HWY_SCALAR | HWY_EMU128))
#define FUSENORM_VECTOR_TARGET ((HWY_TARGET & FUSENORM_HWY_TARGETS) != 0)

// BASE_NEON is our name for the NEON that every 64-bit Arm CPU has. Highway 1.0.3 calls it NEON,
// and later versions NEON_WITHOUT_AES. Highway's header needs our choice before we can see which
// version it is, so the first definition relies on an unknown name being 0 in an #if.
#define HWY_BASE_NEON (HWY_NEON_WITHOUT_AES != 0 ? HWY_NEON_WITHOUT_AES : HWY_NEON)

#include <hwy/detect_targets.h>

#undef HWY_BASE_NEON
#if defined(HWY_NEON_WITHOUT_AES)
#define HWY_BASE_NEON HWY_NEON_WITHOUT_AES
#define HWY_CHOOSE_BASE_NEON HWY_CHOOSE_NEON_WITHOUT_AES
#else
#define HWY_BASE_NEON HWY_NEON
#define HWY_CHOOSE_BASE_NEON HWY_CHOOSE_NEON
// Otherwise this Highway marks its NEON functions +crypto, and GCC cannot inline them into implicit
// constructors, which carry no mark.
#if defined(__aarch64__)
#undef HWY_HAVE_RUNTIME_DISPATCH
#define HWY_HAVE_RUNTIME_DISPATCH 0
#endif
#endif

// The initializer of a PerTarget of pointers to `kernels`; null where a target is not compiled.
#define FUSENORM_CHOOSE(target, name, highway, needs, kernels) HWY_CHOOSE_##highway(kernels),
#define FUSENORM_PER_TARGET(kernels, reference)                             \
  {                                                                         \
    { FUSENORM_FOR_EACH_VECTOR_TARGET(FUSENORM_CHOOSE, kernels) reference } \
  }

#endif  // FUSENORM_KERNELS_SIMD_CONFIG_H_
