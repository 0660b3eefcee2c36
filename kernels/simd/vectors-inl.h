// Short names for the target's whole vectors. A D is Highway's tag, and a V is the vector.

#if defined(FUSENORM_KERNELS_SIMD_VECTORS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_VECTORS_INL_H_
#undef FUSENORM_KERNELS_SIMD_VECTORS_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_VECTORS_INL_H_
#endif

#include <cstdint>

#include "kernels/simd/config.h"

#include <hwy/highway.h>

// Arrays of vectors stay in registers only if every loop over them is unrolled.
#define FUSENORM_UNROLL _Pragma("GCC unroll 16")

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using DD = hn::ScalableTag<double>;
using DF = hn::ScalableTag<float>;
using DI = hn::ScalableTag<int32_t>;
using DU = hn::ScalableTag<uint32_t>;
using DW = hn::ScalableTag<int16_t>;  // words
using DB = hn::ScalableTag<uint8_t>;  // bytes
using VD = hn::Vec<DD>;
using VF = hn::Vec<DF>;
using VI = hn::Vec<DI>;
using VU = hn::Vec<DU>;
using VW = hn::Vec<DW>;
using VB = hn::Vec<DB>;

// How many 32-bit lanes a vector has.
inline constexpr int kLanes = FUSENORM_VECTOR_BYTES / 4;
// How many blocks of 16 bytes. Most shuffles work within each block.
inline constexpr int kBlocks = FUSENORM_VECTOR_BYTES / 16;

// Makes the compiler read an array back from memory. It would otherwise take each value out of the
// vector that was stored there, which is slower.
template <class Array>
HWY_INLINE void KeepInMemory(Array& array) {
  asm("" : "+m"(array));
}

// The same vector, but on x86 the compiler no longer knows where it came from. So it cannot load it
// anew for each use, build it anew in a loop, or simplify arithmetic with it.
template <class V>
HWY_INLINE V InRegister(V v) {
#if HWY_ARCH_X86
  asm("" : "+v"(v.raw));
#endif
  return v;
}

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_VECTORS_INL_H_
