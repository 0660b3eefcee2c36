// The fused kernel's loop over whole chunks, and the choice of its form.

#include "kernels/image/normalize/normalize.h"

#include <algorithm>

#include "kernels/image/normalize/sweep.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/normalize/normalize.cc"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>

#include "kernels/image/normalize/chunk-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

const Arithmetic& ArithmeticOf(const NormalizePlan& plan) {
  static_assert(FUSENORM_HAS_FMA == FUSENORM_HAS_FLOAT16,
                "a target with only one needs an Arithmetic of its own");
  return FUSENORM_HAS_FMA ? plan.modern : plan.basic;
}

// Moves on by a chunk, in a way that the compiler cannot follow. GCC would otherwise work out anew
// where a loop has left each pointer, which takes 40 instructions a row, and up to 6% of the time.
HWY_INLINE int64_t Step(int64_t& position) {
  position += kChunkPixels;
  asm("" : "+r"(position));
  return position;
}

// The sweep's state is left in the caller's memory. Copied here, it would outnumber the integer
// registers and be kept in vector ones, and reading those back stalls the start of every row.
template <typename T, Formula kFormula, typename Shape>
void RunSweep(const NormalizeJob& job, Sweep& sweep) {
  using Writer = ChunkWriter<T, kFormula, Shape>;
  Writer chunk(job, ArithmeticOf(*job.plan), sweep.to, sweep.plane_bytes);
  ErasedRuns& erased = sweep.erased;
  uint8_t* to = sweep.to;
  for (int64_t position = sweep.begin; position < sweep.end;) {
    Stretch stretch = sweep.source.Next(position, sweep.end);
    do {
      const bool stream = Writer::kCanStream && sweep.stream;
      if (HWY_LIKELY(position + kChunkPixels <= erased.begin())) {
        const int64_t last = std::min(stretch.stop, erased.begin()) - kChunkPixels;
        do {
          chunk.Queue(stretch.TakeChunk(), to, stream);
          to += Writer::kOutputBytes;
        } while (Step(position) <= last);
        // Erased chunks skip the queue. If they overtook it, they would leave streamed cache lines
        // part written, which costs a large 16-bit batch 15 to 25% more time on Zen 4.
        if constexpr (Writer::kOutputBytes % 64 != 0) {
          if (stream && position + kChunkPixels > erased.begin()) chunk.Flush(/*stream=*/true);
        }
      } else if (position >= erased.begin() && position + kChunkPixels < erased.end()) {
        const int64_t last = std::min(stretch.stop, erased.end() - 1) - kChunkPixels;
        do {
          stretch.TakeChunk();
          chunk.Erase(to, stream);
          to += Writer::kOutputBytes;
        } while (Step(position) <= last);
      } else {
        chunk.template Convert<true>(stretch.TakeChunk(), erased.TakeChunk(position), to, stream);
        to += Writer::kOutputBytes;
        position += kChunkPixels;
      }
    } while (position < stretch.stop);
  }
  chunk.Close(to, Writer::kCanStream && sweep.stream);
}

template <typename T, Formula kFormula>
SweepFunction ForShape(const TensorFormat& format) {
  if (format.values_per_pixel == 1) return &RunSweep<T, kFormula, PlanesOf<T, 1>>;
  const bool three = format.channel_count == 3;
  if (format.planar) {
    return three ? &RunSweep<T, kFormula, PlanesOf<T, 3>> : &RunSweep<T, kFormula, PlanesOf<T, 4>>;
  }
#if FUSENORM_HAS_INTERLEAVING
  if (format.channel_count == 1) return &RunSweep<T, kFormula, Zipped<1, 4>>;
  if (format.values_per_pixel == 3) return &RunSweep<T, kFormula, Zipped<3, 3>>;
  return three ? &RunSweep<T, kFormula, Zipped<3, 4>> : &RunSweep<T, kFormula, Zipped<4, 4>>;
#else
  if (format.values_per_pixel == 3) return &RunSweep<T, kFormula, Interleaved<3>>;
  // Here zipping is cheaper than computing the unused value, by 10% on Zen 4.
  if constexpr (FUSENORM_HAS_WORD_PERMUTES && kFormula == Formula::kAffine && sizeof(T) == 2) {
    if (three) return &RunSweep<T, kFormula, Zipped<3, 4>>;
  }
  return &RunSweep<T, kFormula, Interleaved<4>>;
#endif
}

// `formula` is kCheap, or else kDivide.
template <typename T, Formula kCheap>
SweepFunction ForFormula(const TensorFormat& format, [[maybe_unused]] Formula formula) {
  if constexpr (kCheap != Formula::kReciprocal || FUSENORM_HAS_FMA) {
    if (formula == kCheap) return ForShape<T, kCheap>(format);
  }
  return ForShape<T, Formula::kDivide>(format);
}

SweepFunction Choose(const TensorFormat& format, Formula formula) {
  switch (format.dtype) {
    case DType::kF32:
      return ForFormula<float, Formula::kReciprocal>(format, formula);
    case DType::kF16:
      return ForFormula<F16, Formula::kAffine>(format, formula);
    case DType::kBF16:
      return ForFormula<BF16, Formula::kAffine>(format, formula);
    case DType::kU8:
    case DType::kI8:
      if (formula == Formula::kIdentity) return ForShape<uint8_t, Formula::kIdentity>(format);
      if (formula == Formula::kAffine) return ForShape<uint8_t, Formula::kAffine>(format);
      return ForFormula<uint8_t, Formula::kReciprocal>(format, formula);
  }
  FUSENORM_UNREACHABLE();
}

void Normalize(const NormalizeJob& job, int64_t begin, int64_t end) {
  RunSweeps(job, begin, end, Choose(job.plan->format, ArithmeticOf(*job.plan).formula));
}

constexpr NormalizeKernels kKernels = {&Normalize};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const NormalizeKernels*> kNormalizeKernels =
    FUSENORM_PER_TARGET(kKernels, &kNormalizeReference);

void FinishStreaming() { hwy::FlushStream(); }

}  // namespace fusenorm::internal::image
#endif
