#include "kernels/image/sources/planes.h"

#include <algorithm>
#include <cstring>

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

// With any strides, a pixel is put together in an integer, and stored at once.
template <int kChannels>
void InterleaveStrided(const Planes& given, Size size, uint8_t* to, int64_t stride) {
  const Planes planes = given;
  for (int64_t y = 0; y < size.height; ++y, to += stride) {
    for (int64_t x = 0; x < size.width; ++x) {
      uint32_t pixel = 0;
      FUSENORM_UNROLL
      for (int c = 0; c < kChannels; ++c) {
        pixel |= uint32_t{planes.starts[c][y * planes.row_strides[c] + x * planes.pixel_strides[c]]}
                 << 8 * c;
      }
      std::memcpy(to + 4 * x, &pixel, 4);
    }
  }
}

template <int kChannels>
void InterleaveColour(const Planes& planes, Size size, uint8_t* to, int64_t stride) {
  const bool is_packed = std::all_of(planes.pixel_strides, planes.pixel_strides + kChannels,
                                     [](int64_t pixel_stride) { return pixel_stride == 1; });
  if (!is_packed || size.width < 16) return InterleaveStrided<kChannels>(planes, size, to, stride);
  if (size.width >= FUSENORM_VECTOR_BYTES)
    return InterleaveWith<kChannels>(DB(), planes, size, to, stride);
  InterleaveWith<kChannels>(hn::Full128<uint8_t>(), planes, size, to, stride);
}

// Pillow holds grey with alpha in four bytes a pixel.
void TakeEveryFourth(const Planes& plane, Size size, uint8_t* to, int64_t stride) {
  const hn::Rebind<uint8_t, DU> narrow;
  for (int64_t y = 0; y < size.height; ++y, to += stride) {
    const uint8_t* row = plane.starts[0] + y * plane.row_strides[0];
    int64_t x = 0;
    // The bytes after the last pixel's own may not exist.
    for (; x + kLanes < size.width; x += kLanes) {
      hn::StoreU(hn::TruncateTo(narrow, hn::BitCast(DU(), hn::LoadU(DB(), row + 4 * x))), narrow,
                 to + x);
    }
    for (; x < size.width; ++x) to[x] = row[4 * x];
  }
}

void Interleave(const Planes& planes, Size size, uint8_t* to, int64_t stride) {
  if (planes.channels == 3) return InterleaveColour<3>(planes, size, to, stride);
  if (planes.channels == 4) return InterleaveColour<4>(planes, size, to, stride);
  if (planes.pixel_strides[0] == 4) return TakeEveryFourth(planes, size, to, stride);
  kPlaneReference.interleave(planes, size, to, stride);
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
