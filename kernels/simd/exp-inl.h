// Powers of two, in float32 and float64: 2^t is a polynomial of t's fraction, times 2^floor(t).

#if defined(FUSENORM_KERNELS_SIMD_EXP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_EXP_INL_H_
#undef FUSENORM_KERNELS_SIMD_EXP_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_EXP_INL_H_
#endif

#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

// Polynomials for 2^f where f is from 0 to 1, highest power first.
template <int kDegree>
inline constexpr double kExp2Terms[kDegree + 1] = {};

// The relative error is below 7.5e-5, a sixth of what rounding to float16 may add.
template <>
inline constexpr double kExp2Terms<3>[4] = {0.07802452307, 0.2260671678, 0.6958335289,
                                            0.9999252205};

// Below 9.4e-8.
template <>
inline constexpr double kExp2Terms<5>[6] = {0.001867130496, 0.009017029415, 0.05579991376,
                                            0.24016445,     0.6931513118,   1};

// Below 2e-14.
template <>
inline constexpr double kExp2Terms<9>[10] = {1.4324870711922003e-07, 1.2305948975388503e-06,
                                             1.5359519041663328e-05, 0.0001539608510623125,
                                             0.0013333874973514848,  0.0096181210259928401,
                                             0.055504109822678158,   0.24022650687837055,
                                             0.69314718056186864,    1};

template <int kDegree, class V>
HWY_INLINE V Exp2OfFraction(V fraction, double factor) {
  static_assert(kExp2Terms<kDegree>[0] != 0, "there is no polynomial of this degree");
  const hn::DFromV<V> d;
  using F = hn::TFromV<V>;
  V sum = hn::Set(d, static_cast<F>(factor * kExp2Terms<kDegree>[0]));
  for (int i = 1; i <= kDegree; ++i) {
    sum = hn::MulAdd(sum, fraction, hn::Set(d, static_cast<F>(factor * kExp2Terms<kDegree>[i])));
  }
  return sum;
}

// factor * (addend + 2^t), which is infinite once 2^t overflows. A constant factor costs nothing,
// since it goes into the polynomial's terms.
template <int kDegree, class V>
HWY_INLINE V Exp2Plus(V t, double addend, double factor = 1) {
  const hn::DFromV<V> d;
  using F = hn::TFromV<V>;
  const V rest = hn::Set(d, static_cast<F>(factor * addend));
#if HWY_ARCH_X86 && FUSENORM_VECTOR_BYTES == 64
  // Two instructions that Highway does not offer take the place of six.
  if constexpr (sizeof(F) == 4) {
    const V fraction{_mm512_reduce_ps(t.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
    return rest + V{_mm512_scalef_ps(Exp2OfFraction<kDegree>(fraction, factor).raw, t.raw)};
  }
#endif
  constexpr int kFractionBits = sizeof(F) == 4 ? 23 : 52;
  constexpr F kBias = sizeof(F) == 4 ? 127 : 1023;
  t = hn::Min(hn::Max(t, hn::Set(d, -kBias)), hn::Set(d, kBias + 1));
  const V whole = hn::Floor(t);
  // This sum has the exponent field of 2^whole in its lowest bits.
  const V biased = whole + hn::Set(d, static_cast<F>(int64_t{1} << kFractionBits) + kBias);
  const auto power =
      hn::ShiftLeft<kFractionBits>(hn::BitCast(hn::RebindToSigned<decltype(d)>(), biased));
  return hn::MulAdd(Exp2OfFraction<kDegree>(t - whole, factor), hn::BitCast(d, power), rest);
}

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_EXP_INL_H_
