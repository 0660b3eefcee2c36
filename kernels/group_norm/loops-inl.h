// What the loops of sum-inl.h and map-inl.h share, and the choice of the one to run.
//
// A loop is compiled for an element type T and an Op, which gives the arithmetic. It makes an Op
// from the coefficients of one vector (columns-inl.h), and uses it on every vector that has the
// same.

#if defined(FUSENORM_KERNELS_GROUP_NORM_LOOPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_LOOPS_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_LOOPS_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_LOOPS_INL_H_
#endif

#include "kernels/group_norm/columns-inl.h"
#include "kernels/simd/access-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {

// A panel's inputs, from its first element on.
template <typename T>
struct Inputs {
  HWY_INLINE Inputs(const Job& job, const Panel& panel)
      : x(static_cast<const T*>(job.x) + panel.start),
        dy(static_cast<const T*>(job.dy) + panel.start) {}

  const T* x;
  const T* dy;
};

// A loop over rows takes a band of a few rows at a time, and goes down it once for each strip of
// kWidth columns. The CPU cannot predict that order, so the loop prefetches the next band
// meanwhile: from end to end if the rows are contiguous, or else the same strip, since the memory
// between the rows may be another thread's.
template <int64_t kWidth>
struct NextBand {
  HWY_INLINE NextBand(const Panel& panel, int64_t top, int64_t bottom, int64_t column)
      : index(bottom * panel.stride + column * (panel.stride == panel.length ? bottom - top : 1)),
        per_row(panel.stride == panel.length ? kWidth : panel.stride) {}

  int64_t index;  // of the kWidth elements to prefetch
  int64_t per_row;
};

// Calls `function` with a value of the type that `dtype` names. The checks have refused kU8.
template <typename Function>
void WithFloatType(DType dtype, const Function& function) {
  WithElementType(dtype, [&](auto element) {
    if constexpr (!std::is_same_v<decltype(element), uint8_t>) function(element);
  });
}

// The passes in floats do most of the work, and are compiled for each activation.
template <template <typename, class> class Loop, template <typename, Activation> class Op>
void PassInFloats(const Job& job, const Panel& panel) {
  WithFloatType(job.slab.problem.dtype, [&](auto element) {
    using T = decltype(element);
    switch (job.slab.problem.activation) {
      case Activation::kNone:
        return Loop<T, Op<T, Activation::kNone>>::Run(job, panel);
      case Activation::kSilu:
        return Loop<T, Op<T, Activation::kSilu>>::Run(job, panel);
      case Activation::kRelu:
        return Loop<T, Op<T, Activation::kRelu>>::Run(job, panel);
    }
  });
}

// Those in doubles look the activation up as they go, which keeps the code small.
template <template <typename, class> class Loop, class Op>
void PassInDoubles(const Job& job, const Panel& panel) {
  WithFloatType(job.slab.problem.dtype, [&](auto element) {
    using Typed = Loop<decltype(element), Op>;
    job.slab.IsSingleRow() ? Typed::RunSingleRow(job, panel) : Typed::Run(job, panel);
  });
}

}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_LOOPS_INL_H_
