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

template <int kChannels, class D>
HWY_INLINE void InterleaveWith(D d, const Planes& planes, Size size, uint8_t* to, int64_t stride) {
  const auto pixels = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t y = 0; y < size.height; ++y, to += stride) {
    const uint8_t* rows[kChannels];
    FUSENORM_UNROLL
    for (int c = 0; c < kChannels; ++c) rows[c] = planes.starts[c] + y * planes.row_strides[c];
    for (int64_t next = 0; next < size.width; next += pixels) {
      const int64_t x =
          std::min(next, size.width - pixels);  // the last vector overlaps the one before
      const auto alpha = kChannels == 4 ? hn::LoadU(d, rows[kChannels - 1] + x) : hn::Zero(d);
      hn::StoreInterleaved4(hn::LoadU(d, rows[0] + x), hn::LoadU(d, rows[1] + x),
                            hn::LoadU(d, rows[2] + x), alpha, d, to + 4 * x);
    }
  }
}

template <int kChannels>
void InterleavePacked(const Planes& planes, Size size, uint8_t* to, int64_t stride) {
  if (size.width >= FUSENORM_VECTOR_BYTES)
    return InterleaveWith<kChannels>(DB(), planes, size, to, stride);
  InterleaveWith<kChannels>(hn::Full128<uint8_t>(), planes, size, to, stride);
}

void Interleave(const Planes& planes, Size size, uint8_t* to, int64_t stride) {
  const bool is_packed = std::all_of(planes.pixel_strides, planes.pixel_strides + planes.channels,
                                     [](int64_t pixel_stride) { return pixel_stride == 1; });
  if (!is_packed || planes.channels == 1 || size.width < 16) {
    return kPlaneReference.interleave(planes, size, to, stride);
  }
  planes.channels == 3 ? InterleavePacked<3>(planes, size, to, stride)
                       : InterleavePacked<4>(planes, size, to, stride);
}

constexpr PlaneKernels kKernels = {&Interleave};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const PlaneKernels*> kPlaneKernels =
    FUSENORM_PER_TARGET(kKernels, &kPlaneReference);

}  // namespace fusenorm::internal::image
#endif
