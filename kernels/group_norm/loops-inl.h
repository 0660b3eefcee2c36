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

#include <algorithm>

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

// Which columns of a mixed slab an Op is for; see SlabState::marks. In any other slab, it is all.
enum class Takes { kAll, kMarked, kUnmarked };

// Tells a loop over rows which strips to leave out. One that has columns of both kinds counts as
// marked.
template <Takes kTakes>
class Skips {
 public:
  HWY_INLINE explicit Skips(const SlabState& slab)
      : marks_(kTakes != Takes::kAll && slab.IsMixed() ? slab.marks : nullptr),
        most_(kTakes == Takes::kMarked && marks_ != nullptr &&
              slab.marked_groups * HWY_MAX(slab.problem.group_channels, 2 * kLanes) * 2 <
                  slab.channels) {}

  // Whether the marked groups are too few to reach half of the strips.
  HWY_INLINE bool Most() const { return most_; }

  // Of one or two vectors.
  HWY_INLINE bool Strip(int64_t column, int64_t width) const {
    if (HWY_LIKELY(marks_ == nullptr)) return false;
    const float* first = marks_ + column;
    const VF either = hn::Or(hn::LoadU(DF(), first), hn::LoadU(DF(), first + width - kLanes));
    return hn::AllTrue(DF(), either == hn::Zero(DF())) == (kTakes == Takes::kMarked);
  }

 private:
  const float* marks_;
  bool most_;
};

// Calls `loop` on each stretch of a panel's runs that it takes. Here too, a run that has columns of
// both kinds counts as marked.
inline HWY_NOINLINE void OnRuns(Takes takes, Pass loop, const Job& job, const Panel& panel) {
  if (takes == Takes::kAll || !job.slab.IsMixed()) return loop(job, panel);
  const auto is_taken = [&](int64_t line) {
    const float* marks = job.slab.marks + panel.column + line * panel.period;
    const bool marked = std::any_of(marks, marks + panel.period, [](float m) { return m != 0; });
    return marked == (takes == Takes::kMarked);
  };
  for (int64_t begin = 0, end = 0; begin < panel.lines; begin = ++end) {
    while (end < panel.lines && is_taken(end)) ++end;
    if (end != begin) loop(job, panel.Lines(begin, end));
  }
}

// A loop over rows takes a band of a few rows at a time, and goes down it once for each strip of
// kWidth columns. The CPU cannot predict that order, so the loop prefetches. This says where, while
// it is on the strip at `column`.
template <int64_t kWidth>
struct Upcoming {
  HWY_INLINE Upcoming(const Panel& panel, const CacheHints& cache, bool skips_most, int64_t top,
                      int64_t bottom, int64_t column) {
    if (cache.by_bands && panel.stride == panel.length && !skips_most) {
      index = bottom * panel.stride + column * (bottom - top);
      per_row = kWidth;
      return;
    }
    // A strip that soon follows, in this band or the next. A whole band might not fit the
    // first-level cache, and the memory between the rows may be another thread's.
    constexpr int64_t kColumnsAhead = 128;
    const bool same_strip = cache.by_bands || skips_most || panel.length < kColumnsAhead;
    const int64_t next = column + (same_strip ? panel.length : kColumnsAhead);
    index = next < panel.length ? top * panel.stride + next
                                : bottom * panel.stride + next - panel.length;
    per_row = panel.stride;
  }

  int64_t index;  // of the kWidth elements to prefetch
  int64_t per_row;
};

// Calls `function` with a value of the type that `dtype` names. The checks have refused bytes.
template <typename Function>
void WithFloatType(DType dtype, const Function& function) {
  WithElementType(dtype, [&](auto element) {
    if constexpr (sizeof(element) > 1) function(element);
  });
}

// The passes in floats do most of the work, and are compiled for each activation.
template <typename T, template <typename, class> class Loop,
          template <typename, Activation> class Op>
void PassInFloatsOn(const Job& job, const Panel& panel) {
  switch (job.slab.problem.activation) {
    case Activation::kNone:
      return Loop<T, Op<T, Activation::kNone>>::Run(job, panel);
    case Activation::kSilu:
      return Loop<T, Op<T, Activation::kSilu>>::Run(job, panel);
    case Activation::kRelu:
      return Loop<T, Op<T, Activation::kRelu>>::Run(job, panel);
  }
}

template <template <typename, class> class Loop, template <typename, Activation> class Op>
void PassInFloats(const Job& job, const Panel& panel) {
  WithFloatType(job.slab.problem.dtype,
                [&](auto element) { PassInFloatsOn<decltype(element), Loop, Op>(job, panel); });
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
