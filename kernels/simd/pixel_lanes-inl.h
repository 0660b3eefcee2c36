// Vectors in which each lane is a pixel of four bytes.

#if defined(FUSENORM_KERNELS_SIMD_PIXEL_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_PIXEL_LANES_INL_H_
#undef FUSENORM_KERNELS_SIMD_PIXEL_LANES_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_PIXEL_LANES_INL_H_
#endif

#include "kernels/simd/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

HWY_INLINE VI LoadPixelLanes(const uint8_t* from) {
  return hn::BitCast(DI(), hn::LoadU(DB(), from));
}

HWY_INLINE void StorePixelLanes(VI pixels, uint8_t* to) {
  hn::StoreU(hn::BitCast(DB(), pixels), DB(), to);
}

// A constant with these four lanes in each block, for a loop that has no register to keep it in.
// On x86 it is hidden from the compiler, so that the instruction that uses it reads it from memory.
// GCC would otherwise spend two more on building it, in each round.
template <uint32_t k0, uint32_t k1 = k0, uint32_t k2 = k0, uint32_t k3 = k0>
HWY_INLINE VI StoredConstant() {
  alignas(64) static constexpr uint32_t kValues[16] = {k0, k1, k2, k3, k0, k1, k2, k3,
                                                       k0, k1, k2, k3, k0, k1, k2, k3};
  const uint32_t* values = kValues;
#if HWY_ARCH_X86
  asm("" : "+r"(values));
#endif
  return hn::BitCast(DI(), hn::Load(DU(), values));
}

// One byte of each lane, as a number. It takes one instruction if `channel` is a constant.
HWY_INLINE VI ChannelOfLanes(VI pixels, int channel) {
  if (channel == 0) return pixels & StoredConstant<0xFF>();
  if (channel == 3) return hn::BitCast(DI(), hn::ShiftRight<24>(hn::BitCast(DU(), pixels)));
  return hn::TableLookupBytesOr0(
      pixels, channel == 1 ? StoredConstant<0x80808001, 0x80808005, 0x80808009, 0x8080800D>()
                           : StoredConstant<0x80808002, 0x80808006, 0x8080800A, 0x8080800E>());
}

// Makes pixels of three or four channels, which are clamped to 0..255. With three, the fourth byte
// repeats the third.
template <size_t kChannels>
HWY_INLINE VI JoinChannelLanes(const VI (&channels)[kChannels]) {
  const VB planes = PackInBlocks(hn::ReorderDemote2To(DW(), channels[0], channels[1]),
                                 hn::ReorderDemote2To(DW(), channels[2], channels[kChannels - 1]));
  return hn::TableLookupBytes(hn::BitCast(DI(), planes),
                              StoredConstant<0x0C080400, 0x0D090501, 0x0E0A0602, 0x0F0B0703>());
}

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_PIXEL_LANES_INL_H_
