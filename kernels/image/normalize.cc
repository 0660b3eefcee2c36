// The fused kernel's loop over whole steps, and the choice of its form.

#include "kernels/image/normalize.h"

#include <algorithm>
#include <cstring>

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

// Walks the source in stretches of steps whose pixels lie end to end: the body of a row, and then
// the one step that straddles it and the next, from a copy of the two rows' ends.
class Stretches {
 public:
  HWY_INLINE Stretches(const NormalizeJob& job, const Sweep& sweep, uint8_t* seam)
      : row_(sweep.row),
        stride_(sweep.stride),
        width_(sweep.width),
        row_end_(sweep.row_begin + sweep.width),
        end_(sweep.end),
        seam_(seam) {
    const int64_t pixel_bytes = PixelBytes(job.rows.format);
    step_bytes_ = kStepPixels * pixel_bytes;
    direction_ = job.flip ? -pixel_bytes : pixel_bytes;
    const int64_t last_step = (width_ - kStepPixels) * pixel_bytes;
    first_step_ = job.flip ? last_step : 0;
    last_step_ = last_step - first_step_;
  }

  int64_t advance() const { return kStepPixels * direction_; }

  // Gives the address of the step at `position`, and where its stretch stops.
  HWY_INLINE uintptr_t Next(int64_t position, int64_t& stop) {
    if (position >= row_end_) {
      row_ += stride_;
      row_end_ += width_;
      seam_ready_ = false;
    }
    const int64_t left = row_end_ - position;
    // Copying well before the step is due lets the copy's stores finish first.
    if ((left & (kStepPixels - 1)) != 0 && !seam_ready_ && row_end_ < end_) CopySeam();
    if (left < kStepPixels) {
      stop = position + kStepPixels;
      return reinterpret_cast<uintptr_t>(seam_ + kSeamMiddle - (direction_ > 0 ? 0 : step_bytes_) -
                                         left * direction_);
    }
    stop = std::min(position + (left & -kStepPixels), end_);
    return reinterpret_cast<uintptr_t>(row_ + first_step_ + (width_ - left) * direction_);
  }

  static constexpr int64_t kSeamMiddle = 4 * kStepPixels;

 private:
  HWY_INLINE void CopySeam() {
    const uint8_t* ending = row_ + last_step_;
    const uint8_t* starting = row_ + stride_ + first_step_;
    const uint8_t* lower = direction_ > 0 ? ending : starting;
    const uint8_t* upper = direction_ > 0 ? starting : ending;
    FUSENORM_UNROLL
    for (int64_t i = 0; i < kSeamMiddle; i += 16) {
      if (i == step_bytes_) break;
      std::memcpy(seam_ + kSeamMiddle - 16 - i, lower + step_bytes_ - 16 - i, 16);
      std::memcpy(seam_ + kSeamMiddle + i, upper + i, 16);
    }
    seam_ready_ = true;
  }

  const uint8_t* row_;
  int64_t stride_, width_, row_end_, end_;
  int64_t step_bytes_, direction_;
  int64_t first_step_, last_step_;  // their offsets in a row
  uint8_t* seam_;
  bool seam_ready_ = false;
};

// Some rows ahead, or further along a sweep that has only one.
HWY_INLINE uintptr_t PrefetchDistance(const Sweep& sweep) {
  constexpr int64_t kBytes = 2048;
  if (sweep.stride == 0) return kBytes;
  int64_t distance = sweep.stride;
  for (int64_t pixels = sweep.width; pixels < kBytes / 4; pixels *= 2) distance *= 2;
  return static_cast<uintptr_t>(distance);
}

template <typename T, Formula kFormula, typename Shape>
void RunSweep(const NormalizeJob& job, const Sweep& sweep) {
  using Step = NormalizeStep<T, kFormula, Shape>;
  const Step step(job, ArithmeticOf(*job.plan), sweep.first_lane, sweep.plane_bytes);
  ErasedRuns erased(job.erase, job.tensor.size.width, sweep.begin);
  alignas(64) uint8_t seam[2 * Stretches::kSeamMiddle];
  Stretches stretches(job, sweep, seam);
  // Addresses are integers here, as they pass the ends of the rows.
  const auto advance = static_cast<uintptr_t>(stretches.advance());
  const uintptr_t ahead = PrefetchDistance(sweep);
  const bool stream = Step::kCanStream && sweep.stream;
  const int64_t end = sweep.end;

  uint8_t* to = sweep.to;
  for (int64_t position = sweep.begin, stop = 0; position < end;) {
    uintptr_t from = stretches.Next(position, stop);
    for (;;) {
      const int64_t last_clear = std::min(stop, erased.begin()) - kStepPixels;
      for (; position <= last_clear; position += kStepPixels) {
        hwy::Prefetch(reinterpret_cast<const uint8_t*>(from + ahead));
        step.template Convert<false>(reinterpret_cast<const uint8_t*>(from), 0, to, stream);
        from += advance;
        to += Step::kOutputBytes;
      }
      if (position == stop) break;
      hwy::Prefetch(reinterpret_cast<const uint8_t*>(from + ahead));
      if (position >= erased.begin() && position + kStepPixels < erased.end()) {
        step.Erase(to, stream);
      } else {
        step.template Convert<true>(reinterpret_cast<const uint8_t*>(from),
                                    erased.TakeStep(position), to, stream);
      }
      position += kStepPixels;
      from += advance;
      to += Step::kOutputBytes;
    }
  }
}

template <typename T, Formula kFormula>
SweepFunction AllLanes(const TensorFormat& format) {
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

template <typename T, Formula kFormula>
SweepFunctions Functions(const TensorFormat& format) {
  constexpr bool kCanStream = NormalizeStep<T, kFormula, Planar<1>>::kCanStream;
  return {AllLanes<T, kFormula>(format), kCanStream ? &RunSweep<T, kFormula, Planar<1>> : nullptr};
}

SweepFunctions Choose(const TensorFormat& format, Formula formula) {
  if (formula == Formula::kIdentity) return Functions<uint8_t, Formula::kIdentity>(format);
#if HWY_NATIVE_FMA
  if (formula == Formula::kReciprocal) return Functions<float, Formula::kReciprocal>(format);
#endif
  if (format.dtype == DType::kF32) return Functions<float, Formula::kDivide>(format);
  if (format.dtype == DType::kF16) {
    return formula == Formula::kAffine ? Functions<F16, Formula::kAffine>(format)
                                       : Functions<F16, Formula::kDivide>(format);
  }
  return formula == Formula::kAffine ? Functions<BF16, Formula::kAffine>(format)
                                     : Functions<BF16, Formula::kDivide>(format);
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
