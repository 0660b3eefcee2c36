#include "kernels/image/sources/planes.h"

#include <algorithm>

#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/sources/planes.cc"
#include <hwy/foreach_target.h>

#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

template <class D>
HWY_INLINE void InterleaveWith(D d, const PlaneRows& planes, int64_t width, uint8_t* to) {
  const auto pixels = static_cast<int64_t>(hn::Lanes(d));
  const auto [red, green, blue, alpha] = planes.starts;
  const bool has_alpha = planes.channels == 4;
  for (int64_t next = 0; next < width; next += pixels) {
    const int64_t x = std::min(next, width - pixels);  // the last vector overlaps the one before
    const auto r = hn::LoadU(d, red + x), g = hn::LoadU(d, green + x), b = hn::LoadU(d, blue + x);
    if (has_alpha) {
      hn::StoreInterleaved4(r, g, b, hn::LoadU(d, alpha + x), d, to + 4 * x);
    } else {
      hn::StoreInterleaved3(r, g, b, d, to + 3 * x);
    }
  }
}

void Interleave(const PlaneRows& planes, int64_t width, uint8_t* to) {
  const bool is_packed = std::all_of(planes.pixel_strides, planes.pixel_strides + planes.channels,
                                     [](int64_t stride) { return stride == 1; });
  if (!is_packed || planes.channels == 1 || width < 16) return kPlaneReference.interleave(planes, width, to);
  width < FUSENORM_VECTOR_BYTES ? InterleaveWith(hn::Full128<uint8_t>(), planes, width, to)
                                : InterleaveWith(DB(), planes, width, to);
}

constexpr PlaneKernels kKernels = {&Interleave};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const PlaneKernels*> kPlaneKernels = FUSENORM_PER_TARGET(kKernels, &kPlaneReference);

}  // namespace fusenorm::internal::image
#endif
