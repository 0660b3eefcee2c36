// The fused kernel's loop over whole steps, and the choice of its form.

#include "kernels/image/normalize.h"

#include <algorithm>

#include "kernels/image/normalize_sweep.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/normalize.cc"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>

#include "kernels/image/normalize_step-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {
namespace {

const Arithmetic& ArithmeticOf(const NormalizePlan& plan) {
  return HWY_NATIVE_FMA ? plan.fused : plan.unfused;
}

// The sweep's state is left in the caller's memory. Copied here, it would outnumber the integer
// registers and be kept in vector ones, and reading those back stalls the start of every row.
template <typename T, Formula kFormula, typename Shape>
void RunSweep(const NormalizeJob& job, Sweep& sweep) {
  using Step = NormalizeStep<T, kFormula, Shape>;
  Step step(job, ArithmeticOf(*job.plan), sweep.plane_bytes);
  ErasedRuns& erased = sweep.erased;
  uint8_t* to = sweep.to;
  for (int64_t position = sweep.begin; position < sweep.end;) {
    Stretch stretch = sweep.source.Next(position, sweep.end);
    do {
      const bool stream = Step::kCanStream && sweep.stream;
      if (HWY_LIKELY(position + kStepPixels <= erased.begin())) {
        const int64_t last = std::min(stretch.stop, erased.begin()) - kStepPixels;
        do {
          step.Queue(stretch.TakeStep(), to, stream);
          to += Step::kOutputBytes;
        } while ((position += kStepPixels) <= last);
      } else if (position >= erased.begin() && position + kStepPixels < erased.end()) {
        const int64_t last = std::min(stretch.stop, erased.end() - 1) - kStepPixels;
        do {
          stretch.TakeStep();
          step.Erase(to, stream);
          to += Step::kOutputBytes;
        } while ((position += kStepPixels) <= last);
      } else {
        step.template Convert<true>(stretch.TakeStep(), erased.TakeStep(position), to, stream);
        to += Step::kOutputBytes;
        position += kStepPixels;
      }
    } while (position < stretch.stop);
  }
  step.Flush(Step::kCanStream && sweep.stream);
}

template <typename T, Formula kFormula>
SweepFunction ForShape(const TensorFormat& format) {
  if (format.lanes == 1) return &RunSweep<T, kFormula, Planar<1>>;
  const bool three = format.channel_count == 3;
  if (format.planar) {
    return three ? &RunSweep<T, kFormula, Planar<3>> : &RunSweep<T, kFormula, Planar<4>>;
  }
#if HWY_ARCH_ARM
  if (format.channel_count == 1) return &RunSweep<T, kFormula, Zipped<1, 4>>;
  if (format.lanes == 3) return &RunSweep<T, kFormula, Zipped<3, 3>>;
  return three ? &RunSweep<T, kFormula, Zipped<3, 4>> : &RunSweep<T, kFormula, Zipped<4, 4>>;
#else
  if (format.lanes == 3) return &RunSweep<T, kFormula, Interleaved<3>>;
  // Here zipping is cheaper than computing the unused lane.
  if constexpr (HWY_TARGET == HWY_AVX3 && kFormula == Formula::kAffine) {
    if (three) return &RunSweep<T, kFormula, Zipped<3, 4>>;
  }
  return &RunSweep<T, kFormula, Interleaved<4>>;
#endif
}

SweepFunction Choose(const TensorFormat& format, Formula formula) {
  if (formula == Formula::kIdentity) return ForShape<uint8_t, Formula::kIdentity>(format);
#if HWY_NATIVE_FMA
  if (formula == Formula::kReciprocal) return ForShape<float, Formula::kReciprocal>(format);
#endif
  if (format.dtype == DType::kF32) return ForShape<float, Formula::kDivide>(format);
  if (format.dtype == DType::kF16) {
    return formula == Formula::kAffine ? ForShape<F16, Formula::kAffine>(format)
                                       : ForShape<F16, Formula::kDivide>(format);
  }
  return formula == Formula::kAffine ? ForShape<BF16, Formula::kAffine>(format)
                                     : ForShape<BF16, Formula::kDivide>(format);
}

void Normalize(const NormalizeJob& job, int64_t begin, int64_t end) {
  RunSweeps(job, begin, end, Choose(job.plan->format, ArithmeticOf(*job.plan).formula));
}

constexpr NormalizeKernels kKernels = {&Normalize};

}  // namespace
}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal {

const PerTarget<const NormalizeKernels*> kNormalizeKernels =
    FUSENORM_PER_TARGET(kKernels, &kNormalizeReference);

void FinishStreaming() { hwy::FlushStream(); }

}  // namespace fusenorm::internal
#endif
