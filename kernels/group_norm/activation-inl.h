// The activations and their derivatives, in float32 and float64.

#if defined(FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
#endif

#include "kernels/group_norm/access-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

// A polynomial for 2^f where f is from 0 to 1, highest power first.
template <int kDegree>
struct Exp2Polynomial;

// The relative error is below 7.5e-5, a sixth of what rounding to float16 may add.
template <>
struct Exp2Polynomial<3> {
  static constexpr double kTerms[] = {0.07802452307, 0.2260671678, 0.6958335289, 0.9999252205};
};

// Below 9.4e-8.
template <>
struct Exp2Polynomial<5> {
  static constexpr double kTerms[] = {0.001867130496, 0.009017029415, 0.05579991376,
                                      0.24016445,     0.6931513118,   1};
};

// Below 2e-14.
template <>
struct Exp2Polynomial<9> {
  static constexpr double kTerms[] = {1.4324870711922003e-07, 1.2305948975388503e-06,
                                      1.5359519041663328e-05, 0.0001539608510623125,
                                      0.0013333874973514848,  0.0096181210259928401,
                                      0.055504109822678158,   0.24022650687837055,
                                      0.69314718056186864,    1};
};

template <int kDegree, class V>
HWY_INLINE V Exp2OfFraction(V fraction, double factor) {
  const hn::DFromV<V> d;
  using F = hn::TFromV<V>;
  const double* terms = Exp2Polynomial<kDegree>::kTerms;
  V sum = hn::Set(d, static_cast<F>(factor * terms[0]));
  for (int i = 1; i <= kDegree; ++i) {
    sum = hn::MulAdd(sum, fraction, hn::Set(d, static_cast<F>(factor * terms[i])));
  }
  return sum;
}

// factor * (1 + 2^t), which is infinite once 2^t overflows. The constant factor comes free.
template <int kDegree, class V>
HWY_INLINE V OnePlusExp2(V t, double factor = 1) {
  const hn::DFromV<V> d;
  using F = hn::TFromV<V>;
  const V one = hn::Set(d, static_cast<F>(factor));
#if HWY_TARGET == HWY_AVX3
  // Two instructions that Highway does not offer take the place of six.
  if constexpr (sizeof(F) == 4) {
    const V fraction{_mm512_reduce_ps(t.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
    return one + V{_mm512_scalef_ps(Exp2OfFraction<kDegree>(fraction, factor).raw, t.raw)};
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
  return hn::MulAdd(Exp2OfFraction<kDegree>(t - whole, factor), hn::BitCast(d, power), one);
}

// NaN stays NaN.
template <class V>
HWY_INLINE V Relu(V y) {
  return hn::IfThenZeroElse(y < hn::Zero(hn::DFromV<V>()), y);
}

// SiLU of y, from t = y * kToPowerOfTwo.
template <int kDegree>
HWY_INLINE VF SiluOfPower(VF t) {
  return t / OnePlusExp2<kDegree>(t, kToPowerOfTwo);
}

HWY_INLINE VF ActivateWide(Activation activation, const Wide& y) {
  const VF narrow = Demote(y);
  if (activation == Activation::kNone) return narrow;
  if (activation == Activation::kRelu) return Relu(narrow);
  // A y that has just overflowed to -Inf must still give 0.
  const VF least = hn::Set(DF(), -1000);
  const Wide to_power{Splat(kToPowerOfTwo), Splat(kToPowerOfTwo)};
  return hn::IfThenElse(narrow < least, least, narrow) / OnePlusExp2<5>(Demote(y * to_power));
}

// The gradient before the activation, from the one after it.
template <class V>
HWY_INLINE V ThroughActivation(Activation activation, V y, V gradient) {
  const hn::DFromV<V> d;
  using F = hn::TFromV<V>;
  if (activation == Activation::kNone) return gradient;
  if (activation == Activation::kRelu) return hn::IfThenZeroElse(y <= hn::Zero(d), gradient);
  const V one = hn::Set(d, 1);
  const V t = y * hn::Set(d, static_cast<F>(kToPowerOfTwo));
  const V sigmoid = one / OnePlusExp2 < sizeof(F) == 4 ? 5 : 9 > (t);
  return gradient * sigmoid * hn::MulAdd(y, one - sigmoid, one);
}

// y before the activation. In float32 the anchor is the float nearest to where y is 0, so that the
// difference is exact where y is small, and nothing cancels: y has a small relative error.
template <class V>
HWY_INLINE V Affine(V x, V anchor, V scale, V offset) {
  return hn::MulAdd(x - anchor, scale, offset);
}

// The coefficients of y, for one vector's columns.
struct FloatAffine {
  template <class Columns>
  static HWY_INLINE FloatAffine Load(const Columns& columns) {
    return {columns.Floats(kAnchor), columns.Floats(kScale), columns.Floats(kOffset)};
  }
  HWY_INLINE VF operator()(VF x) const { return Affine(x, anchor, scale, offset); }

  VF anchor;
  VF scale;
  VF offset;
};

struct DoubleAffine {
  template <class Columns>
  static HWY_INLINE DoubleAffine Load(const Columns& columns) {
    return {columns.Doubles(kAnchor), columns.Doubles(kScale), columns.Doubles(kOffset)};
  }
  HWY_INLINE Wide operator()(const Wide& x) const {
    return {Affine(x.low, anchor.low, scale.low, offset.low),
            Affine(x.high, anchor.high, scale.high, offset.high)};
  }

  Wide anchor;
  Wide scale;
  Wide offset;
};

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
