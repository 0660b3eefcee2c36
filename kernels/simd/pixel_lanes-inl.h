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

// Makes the compiler read an array back from memory. It would otherwise take each value out of the
// vector that was stored there, which is slower.
template <class Array>
HWY_INLINE void KeepInMemory(Array& array) {
  asm("" : "+m"(array));
}

// One byte of each lane, as a number. It takes one instruction if `channel` is a constant.
HWY_INLINE VI ChannelOfLanes(VI pixels, int channel) {
  if (channel == 0) return pixels & hn::Set(DI(), 0xFF);
  if (channel == 3) return hn::BitCast(DI(), hn::ShiftRight<24>(hn::BitCast(DU(), pixels)));
  alignas(16) static constexpr uint32_t kPicks[2][4] = {
      {0x80808001, 0x80808005, 0x80808009, 0x8080800D},
      {0x80808002, 0x80808006, 0x8080800A, 0x8080800E}};
  const VI picks = hn::BitCast(DI(), hn::LoadDup128(DU(), kPicks[channel - 1]));
  return hn::TableLookupBytesOr0(pixels, picks);
}

// Makes pixels of three or four channels, which are clamped to 0..255. With three, the fourth byte
// repeats the third.
template <size_t kChannels>
HWY_INLINE VI JoinChannelLanes(const VI (&channels)[kChannels]) {
  alignas(16) static constexpr uint8_t kOrder[16] = {0, 4, 8,  12, 1, 5, 9,  13,
                                                     2, 6, 10, 14, 3, 7, 11, 15};
  const VB planes = PackInBlocks(hn::ReorderDemote2To(DW(), channels[0], channels[1]),
                                 hn::ReorderDemote2To(DW(), channels[2], channels[kChannels - 1]));
  return hn::BitCast(DI(), hn::TableLookupBytes(planes, hn::LoadDup128(DB(), kOrder)));
}

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_PIXEL_LANES_INL_H_
