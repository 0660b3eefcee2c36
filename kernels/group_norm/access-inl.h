// How the GroupNorm loops read and write a tensor: a float vector's worth of elements at a time.

#if defined(FUSENORM_KERNELS_GROUP_NORM_ACCESS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_ACCESS_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_ACCESS_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_ACCESS_INL_H_
#endif

#include "kernels/group_norm/kernels.h"
#include "kernels/group_norm/lanes-inl.h"
#include "kernels/simd/access-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

// While a loop goes down a block of rows strip by strip, this goes through the next block: in order
// if the rows are contiguous, and otherwise in step, to keep off the columns of other threads.
template <int64_t kStep>
class NextBlock {
 public:
  HWY_INLINE NextBlock(const Panel& panel, int64_t top, int64_t bottom, int64_t column)
      : index_(bottom * panel.stride + column * (panel.stride == panel.length ? bottom - top : 1)),
        step_(panel.stride == panel.length ? kStep : panel.stride) {}

  template <typename T>
  HWY_INLINE void Fetch(const T* tensor) const {
    Prefetch<kStep>(tensor, index_);
  }
  HWY_INLINE void Advance() { index_ += step_; }

 private:
  int64_t index_;
  int64_t step_;
};

// How many elements may be read from `index` in a line. Other threads may be writing between the
// lines of a panel, and after it.
HWY_INLINE int64_t Readable(const Panel& panel, int64_t line, int64_t index) {
  return (panel.stride == panel.length ? panel.lines - line : 1) * panel.length - index;
}

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_ACCESS_INL_H_
