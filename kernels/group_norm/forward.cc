// The arithmetic of GroupNorm's two forward passes.

#include "kernels/group_norm/kernels.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/group_norm/forward.cc"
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

using MomentSums = SumsOf<2, Wide>;

HWY_INLINE void AddMoments(const Wide& x, MomentSums& sums) {
  sums.first = AddOnMultiplier(sums.first, x);
  sums.second = MulAdd(x, x, sums.second);
}

template <typename T>
struct Powers {
  using Element = T;
  using Sums = MomentSums;
  static constexpr int kUnroll = 2;
  static constexpr bool kReadsDy = false;

  template <class Columns>
  static HWY_INLINE Powers Load(const Columns& /*columns*/) {
    return {};
  }

  template <class Access>
  HWY_INLINE void Add(Activation /*activation*/, const Access& access, const T* x, const T* /*dy*/,
                      Sums& sums) const {
    AddMoments(access.Doubles(x), sums);
  }
};

template <typename T>
struct PowersAboutAnchor {
  using Element = T;
  using Sums = MomentSums;
  static constexpr int kUnroll = 2;
  static constexpr bool kReadsDy = false;

  template <class Columns>
  static HWY_INLINE PowersAboutAnchor Load(const Columns& columns) {
    return {columns.Doubles(kAnchor)};
  }

  template <class Access>
  HWY_INLINE void Add(Activation /*activation*/, const Access& access, const T* x, const T* /*dy*/,
                      Sums& sums) const {
    AddMoments(access.ZeroTheRest(access.Doubles(x) - anchor), sums);
  }

  Wide anchor;
};

template <Activation kActivation>
struct NormalizeInFloats {
  template <typename T>
  struct Op {
    using Element = T;
    static constexpr bool kInFloats = true;
    static constexpr bool kReadsDy = false;

    template <class Columns>
    static HWY_INLINE Op Load(const Columns& columns) {
      return {FloatAffine::Load(columns)};
    }

    template <class Access>
    HWY_INLINE VF operator()(Activation /*activation*/, const Access& access, const T* x,
                             const T* /*dy*/) const {
      constexpr int kDegree = sizeof(T) == 4 ? 5 : 3;
      const VF y = affine(access.Floats(x));
      if (kActivation == Activation::kSilu) return SiluOfPower<kDegree>(y);
      return kActivation == Activation::kRelu ? Relu(y) : y;
    }

    FloatAffine affine;
  };
};

template <typename T>
struct NormalizeInDoubles {
  using Element = T;
  static constexpr bool kInFloats = false;
  static constexpr bool kReadsDy = false;

  template <class Columns>
  static HWY_INLINE NormalizeInDoubles Load(const Columns& columns) {
    return {DoubleAffine::Load(columns)};
  }

  template <class Access>
  HWY_INLINE VF operator()(Activation activation, const Access& access, const T* x,
                           const T* /*dy*/) const {
    return ActivateWide(activation, affine(access.Doubles(x)));
  }

  DoubleAffine affine;
};

constexpr ForwardKernels kKernels = {
    &ForType<Summer, Powers>,
    &ForType<Summer, PowersAboutAnchor>,
    &ForActivationAndType<Mapper, NormalizeInFloats>,
    &ForType<Mapper, NormalizeInDoubles>,
    &SingleRowForType<Mapper, NormalizeInDoubles>,
};

}  // namespace
}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal {
const PerTarget<const ForwardKernels*> kForwardKernels = FUSENORM_PER_TARGET(kKernels, nullptr);
}  // namespace fusenorm::internal
#endif
