// The activations and their derivatives. Their argument is z.

#if defined(FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
#endif

#include "kernels/group_norm/problem.h"
#include "kernels/simd/doubles-inl.h"
#include "kernels/simd/exp-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// SiLU needs e^-z, which is 2^t for t = z * kToPowerOfTwo.
inline constexpr double kToPowerOfTwo = -1.4426950408889634;

// NaN stays NaN.
HWY_INLINE VF Relu(VF z) { return hn::IfThenZeroElse(z < hn::Zero(DF()), z); }

// ActivateScaled takes z times this factor. The caller builds it into the coefficients, which saves
// a multiplication for each element.
constexpr double ArgumentFactor(Activation activation) {
  switch (activation) {
    case Activation::kNone:
    case Activation::kRelu:
      return 1;
    case Activation::kSilu:
      return kToPowerOfTwo;
  }
  FUSENORM_UNREACHABLE();
}

// As accurate as a result of type T needs.
template <typename T>
HWY_INLINE VF ActivateScaled(Activation activation, VF scaled) {
  constexpr int kDegree = sizeof(T) == 4 ? 5 : 3;
  switch (activation) {
    case Activation::kNone:
      return scaled;
    case Activation::kRelu:
      return Relu(scaled);
    case Activation::kSilu:
      return scaled / Exp2Plus<kDegree>(scaled, 1, kToPowerOfTwo);
  }
  FUSENORM_UNREACHABLE();
}

HWY_INLINE VF Activate(Activation activation, const Wide& z) {
  const VF narrow = Demote(z);
  switch (activation) {
    case Activation::kNone:
      return narrow;
    case Activation::kRelu:
      return Relu(narrow);
    case Activation::kSilu:
      // A z that has just overflowed to -Inf must still give 0.
      const VF least = hn::Set(DF(), -1000);
      const VF t = Demote(z * Wide{Splat(kToPowerOfTwo), Splat(kToPowerOfTwo)});
      return hn::IfThenElse(narrow < least, least, narrow) / Exp2Plus<5>(t, 1);
  }
  FUSENORM_UNREACHABLE();
}

// dz, the gradient before the activation, from the one after it.
template <class V>
HWY_INLINE V ThroughActivation(Activation activation, V z, V dy) {
  const hn::DFromV<V> d;
  using F = hn::TFromV<V>;
  constexpr int kDegree = sizeof(F) == 4 ? 5 : 9;
  switch (activation) {
    case Activation::kNone:
      return dy;
    case Activation::kRelu:
      return hn::IfThenZeroElse(z <= hn::Zero(d), dy);
    case Activation::kSilu:
      const V one = hn::Set(d, 1);
      const V sigmoid = one / Exp2Plus<kDegree>(z * hn::Set(d, static_cast<F>(kToPowerOfTwo)), 1);
      return dy * sigmoid * hn::MulAdd(z, one - sigmoid, one);
  }
  FUSENORM_UNREACHABLE();
}

HWY_INLINE Wide ThroughActivation(Activation activation, const Wide& z, const Wide& dy) {
  if (activation == Activation::kNone) return dy;
  return {ThroughActivation(activation, z.low, dy.low),
          ThroughActivation(activation, z.high, dy.high)};
}

}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_ACTIVATION_INL_H_
