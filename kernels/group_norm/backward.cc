// The arithmetic of GroupNorm's two backward passes.

#include "kernels/group_norm/kernels.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/group_norm/backward.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/group_norm/activation-inl.h"
#include "kernels/group_norm/map-inl.h"
#include "kernels/group_norm/select-inl.h"
#include "kernels/group_norm/sum-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {
namespace {

HWY_INLINE Wide WideGradient(Activation activation, const DoubleAffine& affine, const Wide& x,
                             const Wide& dy) {
  if (activation == Activation::kNone) return dy;
  const Wide y = affine(x);
  return {ThroughActivation(activation, y.low, dy.low),
          ThroughActivation(activation, y.high, dy.high)};
}

template <Activation kActivation>
struct ProjectInFloats {
  template <typename T>
  struct Op {
    // The sums of a float32 tensor must stay accurate when they cancel. Those of dz² only tell
    // whether float32 will do.
    static constexpr bool kWide = std::is_same_v<T, float>;
    using Element = T;
    using Sums = SumsOf<3, std::conditional_t<kWide, Wide, VF>>;
    static constexpr int kUnroll = 2;
    static constexpr bool kReadsDy = true;

    template <class Columns>
    static HWY_INLINE Op Load(const Columns& columns) {
      return {FloatAffine::Load(columns), columns.Floats(kPivot)};
    }

    template <class Access>
    HWY_INLINE void Add(Activation /*activation*/, const Access& access, const T* x, const T* dy,
                        Sums& sums) const {
      const VF value = access.Floats(x);
      const VF dz = ThroughActivation(kActivation, affine(value), access.Floats(dy));
      if constexpr (kWide) {
        const Wide wide_dz = kActivation == Activation::kNone ? access.Doubles(dy) : Promote(dz);
        sums.first = AddOnMultiplier(sums.first, wide_dz);
        sums.second = MulAdd(wide_dz, access.Doubles(x), sums.second);
      } else {
        sums.first = sums.first + dz;
        sums.second = hn::MulAdd(dz, value - pivot, sums.second);
      }
      sums.third = hn::MulAdd(dz, dz, sums.third);
    }

    FloatAffine affine;
    VF pivot;
  };
};

template <typename T>
struct ProjectInDoubles {
  using Element = T;
  using Sums = SumsOf<2, Wide>;
  static constexpr int kUnroll = 1;
  static constexpr bool kReadsDy = true;

  template <class Columns>
  static HWY_INLINE ProjectInDoubles Load(const Columns& columns) {
    return {DoubleAffine::Load(columns)};
  }

  template <class Access>
  HWY_INLINE void Add(Activation activation, const Access& access, const T* x, const T* dy,
                      Sums& sums) const {
    const Wide value = access.Doubles(x);
    const Wide dz = access.ZeroTheRest(WideGradient(activation, affine, value, access.Doubles(dy)));
    sums.first = sums.first + dz;
    sums.second = MulAdd(dz, value - affine.anchor, sums.second);
  }

  DoubleAffine affine;
};

template <Activation kActivation>
struct DxInFloats {
  template <typename T>
  struct Op {
    using Element = T;
    static constexpr bool kInFloats = true;
    static constexpr bool kReadsDy = true;

    template <class Columns>
    static HWY_INLINE Op Load(const Columns& columns) {
      return {FloatAffine::Load(columns), columns.Floats(kShift), columns.Floats(kSlope),
              columns.Floats(kPivot)};
    }

    template <class Access>
    HWY_INLINE VF operator()(Activation /*activation*/, const Access& access, const T* x,
                             const T* dy) const {
      const VF value = access.Floats(x);
      const VF dz = ThroughActivation(kActivation, affine(value), access.Floats(dy));
      return hn::MulSub(dz, affine.scale, hn::MulAdd(value - pivot, slope, shift));
    }

    FloatAffine affine;
    VF shift;
    VF slope;
    VF pivot;
  };
};

template <typename T>
struct DxInDoubles {
  using Element = T;
  static constexpr bool kInFloats = false;
  static constexpr bool kReadsDy = true;

  template <class Columns>
  static HWY_INLINE DxInDoubles Load(const Columns& columns) {
    return {DoubleAffine::Load(columns), columns.Doubles(kShift), columns.Doubles(kSlope)};
  }

  template <class Access>
  HWY_INLINE VF operator()(Activation activation, const Access& access, const T* x,
                           const T* dy) const {
    const Wide value = access.Doubles(x);
    const Wide dz = WideGradient(activation, affine, value, access.Doubles(dy));

    return Demote(dz * affine.scale - MulAdd(value - affine.anchor, slope, shift));
  }

  DoubleAffine affine;
  Wide shift;
  Wide slope;
};

constexpr BackwardKernels kKernels = {
    &ForActivationAndType<Summer, ProjectInFloats>,
    &ForType<Summer, ProjectInDoubles>,
    &SingleRowForType<Summer, ProjectInDoubles>,
    &ForActivationAndType<Mapper, DxInFloats>,
    &ForType<Mapper, DxInDoubles>,
    &SingleRowForType<Mapper, DxInDoubles>,
};

}  // namespace
}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal {
const PerTarget<const BackwardKernels*> kBackwardKernels = FUSENORM_PER_TARGET(kKernels, nullptr);
}  // namespace fusenorm::internal
#endif
