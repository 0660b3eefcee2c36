// What the target that is being compiled can do. Kernels ask these questions, and never for a
// target's name, so that a new target takes the right paths without a change to them.
//
// Each is a macro that expands where it is used, so it serves in #if and in C++ alike.

#ifndef FUSENORM_KERNELS_SIMD_CAPABILITIES_H_
#define FUSENORM_KERNELS_SIMD_CAPABILITIES_H_

// 16, 32 or 64.
#define FUSENORM_VECTOR_BYTES HWY_MAX_BYTES

// MulAdd rounds once, not twice.
#define FUSENORM_HAS_FMA HWY_NATIVE_FMA

// Instructions convert between float16 and float32.
#define FUSENORM_HAS_FLOAT16 ((HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || HWY_ARCH_ARM_A64)

// A load or a store can leave lanes out at no cost, and does not fault on them.
#define FUSENORM_HAS_MASKS (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

// One instruction permutes the 16-bit lanes of a whole vector, or of two.
#define FUSENORM_HAS_WORD_PERMUTES (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

// One instruction permutes the bytes of a whole vector, and one multiplies four pairs of bytes in
// each lane and adds them up. See FUSENORM_USES_BYTE_DOTS in config.h.
#define FUSENORM_HAS_BYTE_DOTS (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL)

// Loads can split interleaved channels, and stores can join them.
#define FUSENORM_HAS_INTERLEAVING HWY_ARCH_ARM_A64

// Stores can go around the cache.
#define FUSENORM_HAS_STREAMING_STORES HWY_ARCH_X86

#endif  // FUSENORM_KERNELS_SIMD_CAPABILITIES_H_
