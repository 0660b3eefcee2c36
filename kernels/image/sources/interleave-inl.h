// Joins planes into pixels.

#if defined(FUSENORM_KERNELS_IMAGE_SOURCES_INTERLEAVE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_SOURCES_INTERLEAVE_INL_H_
#undef FUSENORM_KERNELS_IMAGE_SOURCES_INTERLEAVE_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_SOURCES_INTERLEAVE_INL_H_
#endif

#include <algorithm>

#include "kernels/image/sources/sources.h"
#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

template <int kChannels, class D>
HWY_INLINE void InterleaveWith(D d, const Planes& planes, Size size, RowsOut to) {
  const auto pixels = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t y = 0; y < size.height; ++y) {
    const uint8_t* rows[kChannels];
    FUSENORM_UNROLL
    for (int c = 0; c < kChannels; ++c) rows[c] = planes.starts[c] + y * planes.row_strides[c];
    for (int64_t next = 0; next < size.width; next += pixels) {
      // The last vector overlaps the one before.
      const int64_t x = std::min(next, size.width - pixels);
      const auto alpha = kChannels == 4 ? hn::LoadU(d, rows[kChannels - 1] + x) : hn::Zero(d);
      hn::StoreInterleaved4(hn::LoadU(d, rows[0] + x), hn::LoadU(d, rows[1] + x),
                            hn::LoadU(d, rows[2] + x), alpha, d, to.Row(y) + 4 * x);
    }
  }
}

template <int kChannels>
void InterleaveChannels(const Planes& planes, Size size, RowsOut to) {
  if (size.width >= FUSENORM_VECTOR_BYTES) return InterleaveWith<kChannels>(DB(), planes, size, to);
  InterleaveWith<kChannels>(hn::Full128<uint8_t>(), planes, size, to);
}

inline void Interleave(const Planes& planes, Size size, RowsOut to) {
  if (size.width < 16) return kSourceReference.interleave(planes, size, to);
  planes.channels == 3 ? InterleaveChannels<3>(planes, size, to)
                       : InterleaveChannels<4>(planes, size, to);
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_SOURCES_INTERLEAVE_INL_H_
