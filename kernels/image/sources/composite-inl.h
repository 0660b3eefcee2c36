// Lays pixels with alpha over a colour.

#if defined(FUSENORM_KERNELS_IMAGE_SOURCES_COMPOSITE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_SOURCES_COMPOSITE_INL_H_
#undef FUSENORM_KERNELS_IMAGE_SOURCES_COMPOSITE_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_SOURCES_COMPOSITE_INL_H_
#endif

#include <algorithm>

#include "kernels/image/sources/sources.h"
#include "kernels/simd/bytes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

inline void Composite(const ImageView& from, const uint8_t* background, RowsOut to) {
  if (from.width < kLanes) return kSourceReference.composite(from, background, to);
  const BytesAndWords convert;
  const uint32_t colour = background[0] | background[1] << 8 | background[2] << 16;
  const Words below = convert.Widen(hn::BitCast(DB(), hn::Set(DU(), colour)));
  const VUW full = hn::Set(DUW(), 255);
  const VB opaque = hn::BitCast(DB(), hn::Set(DU(), 0xFF000000));
  // Each high byte is the mix over 255, rounded: 1/255 is 1/256 + 1/65536 and a little more.
  const auto mixed = [&](VUW above, VUW under, VUW alpha) HWY_ATTR {
    const VUW sum = above * alpha + under * (full - alpha) + hn::Set(DUW(), 128);
    return sum + hn::ShiftRight<8>(sum);
  };
  for (int64_t y = 0; y < from.height; ++y) {
    for (int64_t next = 0; next < from.width; next += kLanes) {
      // The last vector overlaps the one before.
      const int64_t at = 4 * std::min<int64_t>(next, from.width - kLanes);
      const VB pixels = hn::LoadU(DB(), from.pixels + y * from.row_stride + at);
      const VU once = hn::ShiftRight<24>(hn::BitCast(DU(), pixels));
      const VUW alpha = hn::BitCast(DUW(), once | hn::ShiftLeft<16>(once));
      const Words above = convert.Widen(pixels);
      const VB result = convert.HighBytes(
          {mixed(above.even, below.even, alpha), mixed(above.odd, below.odd, alpha)});
      hn::StoreU(result | opaque, DB(), to.Row(y) + at);
    }
  }
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_SOURCES_COMPOSITE_INL_H_
