// Nearest warps. A lane is an output pixel.

#if defined(FUSENORM_KERNELS_IMAGE_WARP_NEAREST_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_WARP_NEAREST_INL_H_
#undef FUSENORM_KERNELS_IMAGE_WARP_NEAREST_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_WARP_NEAREST_INL_H_
#endif

#include <cstring>

#include "kernels/image/warp/nearest_rule.h"
#include "kernels/image/warp/positions-inl.h"
#include "kernels/image/window.h"
#include "kernels/simd/pixel_lanes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::warp::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// Writes the pixels at `indexes`, and the fill in the lanes where `beyond` is negative.
HWY_INLINE void PickPixels(const uint8_t* pixels, VI indexes, VI beyond, VI fill, uint8_t* to) {
  const auto is_filled = IsNegative(beyond);
  if (hn::AllTrue(DI(), is_filled)) return StorePixelLanes(fill, to);
  const int64_t first = hn::GetLane(indexes);
  if (hn::AllTrue(DI(), indexes == CountFrom(first))) {
    return StorePixelLanes(hn::IfThenElse(is_filled, fill, LoadPixelLanes(pixels + 4 * first)), to);
  }
  // Single loads and stores are quicker than the gather instructions of AMD's CPUs.
  alignas(64) uint32_t stored[kLanes];
  hn::Store(hn::BitCast(DU(), hn::IfThenZeroElse(is_filled, indexes)), DU(), stored);
  KeepInMemory(stored);
  FUSENORM_UNROLL
  for (size_t lane = 0; lane < kLanes; ++lane) {
    std::memcpy(to + 4 * lane, pixels + size_t{4} * stored[lane], 4);
  }
  if (!hn::AllFalse(DI(), is_filled)) {
    StorePixelLanes(hn::IfThenElse(is_filled, fill, LoadPixelLanes(to)), to);
  }
}

// Every row takes the same columns, which `work` holds.
inline void WarpNearestByScaling(const Effect& effect, const Window from, const Window to,
                                 uint8_t* work) {
  const Mapping mapping(effect);
  const auto [height, width] = from.size;
  auto* columns = reinterpret_cast<int32_t*>(work);
  double x = mapping.x.offset + mapping.x.per_column / 2;
  for (int64_t column = 0; column < RoundUp(width, kLanes); ++column, x += mapping.x.per_column) {
    columns[column] = IsWithin(x, width) ? static_cast<int32_t>(x) : -1;
  }
  const VI fill = FillLanes(effect);
  double y = mapping.y.offset + mapping.y.per_row / 2;
  for (int64_t row = 0; row < height; ++row, y += mapping.y.per_row) {
    const bool is_within = IsWithin(y, height);
    const uint8_t* line = from.Row(is_within ? static_cast<int64_t>(y) : 0);
    for (int64_t column = 0; column < width; column += kLanes) {
      const VI indexes = hn::Load(DI(), columns + column);
      PickPixels(line, indexes, is_within ? indexes : SplatInt(-1), fill, to.Row(row) + 4 * column);
    }
  }
}

inline void WarpNearestInFixedPoint(const Effect& effect, const Window from, const Window to) {
  const Mapping mapping(effect);
  const FixedCoordinate x(mapping.x), y(mapping.y);
  const auto [height, width] = from.size;
  const VI fill = FillLanes(effect);
  const VU lanes_x = hn::Iota(DU(), 0) * hn::Set(DU(), x.per_column);
  const VU lanes_y = hn::Iota(DU(), 0) * hn::Set(DU(), y.per_column);
  for (int64_t row = 0; row < height; ++row) {
    VU position_x = lanes_x + hn::Set(DU(), x.At(0, row));
    VU position_y = lanes_y + hn::Set(DU(), y.At(0, row));
    for (int64_t column = 0; column < width; column += kLanes) {
      const VI pixel_x = hn::ShiftRight<16>(hn::BitCast(DI(), position_x));
      const VI pixel_y = hn::ShiftRight<16>(hn::BitCast(DI(), position_y));
      PickPixels(from.pixels, pixel_y * SplatInt(width) + pixel_x,
                 Beyond(pixel_x, width - 1) | Beyond(pixel_y, height - 1), fill,
                 to.Row(row) + 4 * column);
      position_x += hn::Set(DU(), x.per_column * kLanes);
      position_y += hn::Set(DU(), y.per_column * kLanes);
    }
  }
}

}  // namespace fusenorm::internal::image::warp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_WARP_NEAREST_INL_H_
