// Streams several planes at once, where a chunk fills only half a cache line of each.

#if defined(FUSENORM_KERNELS_IMAGE_NORMALIZE_HALF_LINES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_NORMALIZE_HALF_LINES_INL_H_
#undef FUSENORM_KERNELS_IMAGE_NORMALIZE_HALF_LINES_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_NORMALIZE_HALF_LINES_INL_H_
#endif

#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

inline constexpr int kHalfLineBytes = 32;

// Zen 3 streams 1.5 to 2.5 times as slowly if a line of each plane stays part written. So a line's
// first half waits here for its second.
template <int kPlanes>
class HalfLines {
 public:
  // `to` follows the plane's last half, unless this one `is_first`.
  HWY_INLINE void Add(int plane, VB half, uint8_t* to, bool is_first) {
    if (StartsLine(to)) {
      waiting_[plane] = half;
      return;
    }
    if (HWY_LIKELY(!is_first)) hn::Stream(waiting_[plane], DB(), to - kHalfLineBytes);
    hn::Stream(half, DB(), to);
  }

  // `end` follows the plane's last half.
  HWY_INLINE void Finish(int plane, uint8_t* end) const {
    if (!StartsLine(end)) hn::Stream(waiting_[plane], DB(), end - kHalfLineBytes);
  }

 private:
  static HWY_INLINE bool StartsLine(const uint8_t* half) {
    return (reinterpret_cast<uintptr_t>(half) & kHalfLineBytes) == 0;
  }

  VB waiting_[kPlanes] = {};
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_NORMALIZE_HALF_LINES_INL_H_
