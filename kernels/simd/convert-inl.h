// Vector conversions between float32 and the 16-bit types. They round to nearest even and keep
// infinities, NaNs and subnormals, which Highway's own do not on every version and target.

#if defined(FUSENORM_KERNELS_SIMD_CONVERT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_CONVERT_INL_H_
#undef FUSENORM_KERNELS_SIMD_CONVERT_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_CONVERT_INL_H_
#endif

#include <type_traits>

#include "kernels/elements.h"
#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

// In all of these, D is a tag of float lanes.
template <class D>
using Bits16 = hn::Vec<hn::Rebind<uint16_t, D>>;

template <class D>
HWY_INLINE hn::Vec<D> Widen(D df, F16 /*type*/, Bits16<D> bits) {
#if !FUSENORM_HAS_FLOAT16
  const hn::RebindToSigned<D> di;
  const auto wide = hn::PromoteTo(di, bits);
  const auto magnitude = hn::And(wide, hn::Set(di, 0x7FFF));
  const auto sign = hn::ShiftLeft<16>(hn::Xor(wide, magnitude));
  const auto rebias = hn::Set(di, 112 << 23);
  const auto special = hn::IfThenElseZero(hn::Gt(magnitude, hn::Set(di, 0x7BFF)), rebias);
  const auto normal = hn::Add(hn::Add(hn::ShiftLeft<13>(magnitude), rebias), special);
  const auto subnormal = hn::Mul(hn::ConvertTo(df, magnitude), hn::Set(df, 0x1p-24f));
  const auto is_subnormal = hn::Lt(magnitude, hn::Set(di, 0x400));
  return hn::BitCast(
      df, hn::Or(sign, hn::IfThenElse(is_subnormal, hn::BitCast(di, subnormal), normal)));
#else
  return hn::PromoteTo(df, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), bits));
#endif
}

template <class D>
HWY_INLINE hn::Vec<D> Widen(D df, BF16 /*type*/, Bits16<D> bits) {
  return hn::BitCast(df, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToSigned<D>(), bits)));
}

template <class D>
HWY_INLINE Bits16<D> Narrow([[maybe_unused]] D df, F16 /*type*/, hn::Vec<D> v) {
  const hn::Rebind<uint16_t, D> d16;
#if !FUSENORM_HAS_FLOAT16
  // Adding a power of two 13 binades above the value makes the FPU round it to float16's
  // precision, and leaves its significand in the sum's low bits.
  const hn::RebindToSigned<D> di;
  const auto magnitude = hn::Min(hn::BitCast(di, hn::Abs(v)), hn::Set(di, 143 << 23));
  const auto binade = hn::Max(hn::And(magnitude, hn::Set(di, 0xFF << 23)), hn::Set(di, 113 << 23));
  const auto pivot = hn::Add(binade, hn::Set(di, 13 << 23));
  const auto sum = hn::BitCast(di, hn::Add(hn::BitCast(df, magnitude), hn::BitCast(df, pivot)));
  const auto exponent = hn::Sub(hn::ShiftRight<13>(binade), hn::Set(di, 113 << 10));
  const auto quiet = hn::IfThenElseZero(hn::RebindMask(di, hn::IsNaN(v)), hn::Set(di, 0x200));
  const auto sign = hn::And(hn::ShiftRight<16>(hn::BitCast(di, v)), hn::Set(di, 0x8000));
  return hn::DemoteTo(d16, hn::Or3(hn::Add(exponent, hn::Sub(sum, pivot)), quiet, sign));
#else
  return hn::BitCast(d16, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), v));
#endif
}

// The bfloat16 result in the upper half of each lane. A NaN must have zeros in its lower half, as
// the FPU's own NaNs and those from a 16-bit type do; Narrow has no such limit.
template <class D>
HWY_INLINE hn::Vec<hn::RebindToUnsigned<D>> RoundToUpperHalf(D /*df*/, hn::Vec<D> v) {
  const hn::RebindToUnsigned<D> du;
  const auto bits = hn::BitCast(du, v);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(du, 1));
  return hn::Add(hn::Add(bits, hn::Set(du, 0x7FFF)), odd);
}

template <class D>
HWY_INLINE Bits16<D> Narrow(D df, BF16 /*type*/, hn::Vec<D> v) {
  const hn::RebindToUnsigned<D> du;
  const auto rounded = hn::IfThenElse(hn::RebindMask(du, hn::IsNaN(v)), hn::Set(du, 0x7FC00000),
                                      RoundToUpperHalf(df, v));
  return hn::TruncateTo(hn::Rebind<uint16_t, D>(), hn::ShiftRight<16>(rounded));
}

// Unaligned loads and stores of one float vector's worth of any element type.
template <class D>
HWY_INLINE hn::Vec<D> LoadFloats(D df, const float* from) {
  return hn::LoadU(df, from);
}

template <class D, typename T>
HWY_INLINE hn::Vec<D> LoadFloats(D df, const T* from) {
  [[maybe_unused]] const hn::Rebind<uint16_t, D> d16;
  [[maybe_unused]] const hn::Repartition<uint16_t, D> words;
  const auto* bits = reinterpret_cast<const uint16_t*>(from);
  // Up to 32 bytes, one x86 shuffle takes the place of bfloat16's extension and shift. GroupNorm's
  // forward call takes about a tenth less time for it (Zen 3 and 5).
  constexpr bool kShuffles = HWY_ARCH_X86 && std::is_same_v<T, BF16>;
  if constexpr (kShuffles && hn::MaxLanes(D()) == 4) {
    const auto lower = hn::ZeroExtendVector(words, hn::LoadU(d16, bits));
    return hn::BitCast(df, hn::InterleaveLower(words, hn::Zero(words), lower));
  } else if constexpr (kShuffles && hn::MaxLanes(D()) == 8) {
    // Each value's two bytes go to the top of a lane. An index of 0x80 gives a zero.
    alignas(32) static constexpr uint32_t kBytes[] = {0x01008080, 0x03028080, 0x05048080,
                                                      0x07068080, 0x09088080, 0x0B0A8080,
                                                      0x0D0C8080, 0x0F0E8080};
    const auto bytes = hn::Load(hn::RebindToUnsigned<D>(), kBytes);
    return hn::BitCast(df, hn::TableLookupBytesOr0(hn::LoadDup128(words, bits), bytes));
  } else {
    return Widen(df, T{}, hn::LoadU(d16, bits));
  }
}

template <class D>
HWY_INLINE void StoreFloats(hn::Vec<D> v, D df, float* to) {
  hn::StoreU(v, df, to);
}

template <class D, typename T>
HWY_INLINE void StoreFloats(hn::Vec<D> v, D df, T* to) {
  hn::StoreU(Narrow(df, T{}, v), hn::Rebind<uint16_t, D>(), reinterpret_cast<uint16_t*>(to));
}

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_CONVERT_INL_H_
