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

// A polynomial for e^-r where |r| <= ln(2) / 2, highest power first.
template <int kDegree>
struct ExpPolynomial;

// The relative error is below 7.5e-5, a sixth of what rounding to float16 may add.
template <>
struct ExpPolynomial<3> {
  static constexpr double kTerms[] = {-0.16566743, 0.5049682, -1.0001645, 0.99992794};
};

// Below 9.4e-8.
template <>
struct ExpPolynomial<5> {
  static constexpr double kTerms[] = {-0.008290272, 0.04189816, -0.16667639,
                                      0.49999148,   -0.9999997, 1.0};
};

// Below 2e-14.
template <>
struct ExpPolynomial<9> {
  static constexpr double kTerms[] = {-2.74816942217526e-06,   2.488204727349363e-05,
                                      -0.00019841595748681687, 0.0013888808082096469,
                                      -0.008333333007756884,   0.041666666985998774,
                                      -0.16666666667773705,    0.4999999999960789,
                                      -0.9999999999999069,     1.0};
};

// 1 + e^-y, which is +Inf once e^-y is near overflow.
template <int kDegree, class V>
HWY_INLINE V OnePlusExpOfMinus(V y) {
  const hn::DFromV<V> d;
  using F = hn::TFromV<V>;
  constexpr bool kIsFloat = sizeof(F) == 4;
  constexpr int kFractionBits = kIsFloat ? 23 : 52;
  constexpr double kBias = kIsFloat ? 127 : 1023;
  constexpr double kLn2 = 0.6931471805599453;

  // e^-y = 2^n * e^-r. Adding `magic` rounds n, and leaves its exponent field in the low bits.
  const V magic = hn::Set(d, static_cast<F>((int64_t{3} << (kFractionBits - 1)) + kBias));
  y = hn::Min(hn::Max(y, hn::Set(d, static_cast<F>(-(kBias + 1) * kLn2))),
              hn::Set(d, static_cast<F>(kBias * kLn2)));
  const V rounded = hn::MulAdd(y, hn::Set(d, static_cast<F>(-1 / kLn2)), magic);
  const V r = hn::MulAdd(rounded - magic, hn::Set(d, static_cast<F>(kLn2)), y);
  const V power = hn::BitCast(
      d, hn::ShiftLeft<kFractionBits>(hn::BitCast(hn::RebindToSigned<decltype(d)>(), rounded)));

  V polynomial = hn::Set(d, static_cast<F>(ExpPolynomial<kDegree>::kTerms[0]));
  for (int i = 1; i <= kDegree; ++i) {
    polynomial =
        hn::MulAdd(polynomial, r, hn::Set(d, static_cast<F>(ExpPolynomial<kDegree>::kTerms[i])));
  }
  return hn::MulAdd(polynomial, power, hn::Set(d, F{1}));
}

// NaN stays NaN.
template <int kDegree, class V>
HWY_INLINE V Activate(Activation activation, V y) {
  if (activation == Activation::kNone) return y;
  if (activation == Activation::kSilu) return y / OnePlusExpOfMinus<kDegree>(y);
  return hn::IfThenZeroElse(y < hn::Zero(hn::DFromV<V>()), y);
}

// Rounds y to float32 first, which is accurate enough where the exponential's argument is reduced
// with a fused multiply-add.
HWY_INLINE VF ActivateWide(Activation activation, const Wide& y) {
  if constexpr (HWY_NATIVE_FMA) {
    VF narrow = Demote(y);
    // A y that has just overflowed to -Inf must still give 0.
    const VF least = hn::Set(DF(), -1000);
    if (activation == Activation::kSilu) narrow = hn::IfThenElse(narrow < least, least, narrow);
    return Activate<5>(activation, narrow);
  }
  return Demote({Activate<5>(activation, y.low), Activate<5>(activation, y.high)});
}

// The gradient before the activation, from the one after it.
template <class V>
HWY_INLINE V ThroughActivation(Activation activation, V y, V gradient) {
  const hn::DFromV<V> d;
  if (activation == Activation::kNone) return gradient;
  if (activation == Activation::kRelu) return hn::IfThenZeroElse(y <= hn::Zero(d), gradient);
  constexpr int kDegree = sizeof(hn::TFromV<V>) == 4 ? 5 : 9;
  const V one = hn::Set(d, 1);
  const V sigmoid = one / OnePlusExpOfMinus<kDegree>(y);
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
