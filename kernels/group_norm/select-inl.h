// From a job's element type and activation to the loop that was compiled for them.

#if defined(FUSENORM_KERNELS_GROUP_NORM_SELECT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_SELECT_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_SELECT_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_SELECT_INL_H_
#endif

#include "kernels/group_norm/access-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

template <template <class> class Loop, template <typename> class Op>
void ForType(const Job& job) {
  if (job.dtype == DType::kF32) return Loop<Op<float>>::Run(job);
  if (job.dtype == DType::kF16) return Loop<Op<F16>>::Run(job);
  Loop<Op<BF16>>::Run(job);
}

template <template <class> class Loop, template <typename> class Op>
void SingleRowForType(const Job& job) {
  if (job.dtype == DType::kF32) return Loop<Op<float>>::RunSingleRow(job);
  if (job.dtype == DType::kF16) return Loop<Op<F16>>::RunSingleRow(job);
  Loop<Op<BF16>>::RunSingleRow(job);
}

template <template <class> class Loop, template <Activation> class Family>
void ForActivationAndType(const Job& job) {
  if (job.activation == Activation::kNone) {
    ForType<Loop, Family<Activation::kNone>::template Op>(job);
  } else if (job.activation == Activation::kSilu) {
    ForType<Loop, Family<Activation::kSilu>::template Op>(job);
  } else {
    ForType<Loop, Family<Activation::kRelu>::template Op>(job);
  }
}

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_SELECT_INL_H_
