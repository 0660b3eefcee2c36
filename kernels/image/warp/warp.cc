// Chooses a warp's path by its filter and its matrix. Every path writes whole vectors, row after
// row: what spills past a row's end is overwritten by the next row, or lands in the margin.

#include "kernels/image/warp/warp.h"

#include "kernels/numbers.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/warp/warp.cc"
#include <hwy/foreach_target.h>

#include "kernels/image/warp/nearest-inl.h"
#include "kernels/image/warp/one_axis-inl.h"
#include "kernels/image/warp/two_axes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

using namespace warp::HWY_NAMESPACE;

void Flip(const Window& from, const Window& to) {
  const auto [height, width] = from.size;
  for (int64_t row = 0; row < height; ++row) {
    const uint8_t* last = from.Row(row) + 4 * (width - kLanes);
    uint8_t* out = to.Row(row);
    for (int64_t i = 0; i < 4 * width; i += FUSENORM_VECTOR_BYTES) {
      StorePixelLanes(hn::Reverse(DI(), LoadPixelLanes(last - i)), out + i);
    }
  }
}

// Whether every pixel's index fits a lane, and every position does with 30 good bits of fraction.
bool FitsLanes(const Mapping& mapping, const Window& window) {
  const Size size = {window.size.height, RoundUp(window.size.width, kLanes)};
  return mapping.x.Reach(size) < 0x1p22 && mapping.y.Reach(size) < 0x1p22 &&
         window.pixel_count() <= int64_t{1} << 30;
}

void WarpNearest(const Effect& effect, const Window& from, const Window& to, uint8_t* work) {
  switch (ChooseNearestRule(Mapping(effect), from.size)) {
    case NearestRule::kScaling:
      return WarpNearestByScaling(effect, from, to, work);
    case NearestRule::kFixedPoint:
      return WarpNearestInFixedPoint(effect, from, to);
    case NearestRule::kDoubles:  // each position waits for the one before it
      return kWarpReference.affine(effect, from, to, work);
  }
}

template <int kTaps, int kChannels>
void WarpChannels(const Effect& effect, const Window& from, const Window& to) {
  const Mapping mapping(effect);
  if (MovesAlongRows(mapping)) return WarpAlongRows<kTaps, kChannels>(effect, from, to);
  if (MovesAlongColumns(mapping)) return WarpAlongColumns<kTaps, kChannels>(effect, from, to);
  WarpAlongBothAxes<kTaps, kChannels>(effect, from, to);
}

template <int kTaps>
void WarpWithTaps(const Effect& effect, const Window& from, const Window& to, uint8_t* work) {
  const Mapping mapping(effect);
  // At a pixel's centre, every filter gives that pixel.
  if (mapping.x.HitsOnlyCentres() && mapping.y.HitsOnlyCentres()) {
    return WarpNearest(effect, from, to, work);
  }
  from.has_alpha ? WarpChannels<kTaps, 4>(effect, from, to)
                 : WarpChannels<kTaps, 3>(effect, from, to);
}

void Affine(const Effect& effect, const Window& from, const Window& to, uint8_t* work) {
  if (!FitsLanes(Mapping(effect), from)) return kWarpReference.affine(effect, from, to, work);
  switch (effect.filter) {
    case Filter::kNearest:
      return WarpNearest(effect, from, to, work);
    case Filter::kBilinear:
      return WarpWithTaps<2>(effect, from, to, work);
    case Filter::kBicubic:
      return WarpWithTaps<4>(effect, from, to, work);
    case Filter::kLanczos:  // refused for a warp
      return;
  }
}

constexpr WarpKernels kKernels = {&Flip, &Affine};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

// A source column for each lane of a row's vectors.
int64_t AffineWorkBytes(const Effect& /*effect*/, Size size) { return RoundUp(4 * size.width, 64); }

const PerTarget<const WarpKernels*> kWarpKernels = FUSENORM_PER_TARGET(kKernels, &kWarpReference);

}  // namespace fusenorm::internal::image
#endif
