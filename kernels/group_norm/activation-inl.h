// The activations and their derivatives, in float32 and float64.

#if defined(FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
#endif

#include "kernels/group_norm/access-inl.h"
#include "kernels/simd/exp-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

// NaN stays NaN.
template <class V>
HWY_INLINE V Relu(V y) {
  return hn::IfThenZeroElse(y < hn::Zero(hn::DFromV<V>()), y);
}

// SiLU of y, from t = y * kToPowerOfTwo.
template <int kDegree>
HWY_INLINE VF SiluOfPower(VF t) {
  return t / Exp2Plus<kDegree>(t, 1, kToPowerOfTwo);
}

HWY_INLINE VF ActivateWide(Activation activation, const Wide& y) {
  const VF narrow = Demote(y);
  if (activation == Activation::kNone) return narrow;
  if (activation == Activation::kRelu) return Relu(narrow);
  // A y that has just overflowed to -Inf must still give 0.
  const VF least = hn::Set(DF(), -1000);
  const Wide to_power{Splat(kToPowerOfTwo), Splat(kToPowerOfTwo)};
  return hn::IfThenElse(narrow < least, least, narrow) / Exp2Plus<5>(Demote(y * to_power), 1);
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
  constexpr int kDegree = sizeof(F) == 4 ? 5 : 9;
  const V sigmoid = one / Exp2Plus<kDegree>(t, 1);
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
