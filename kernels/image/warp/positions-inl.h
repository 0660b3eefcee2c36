// Where a vector of neighbouring output pixels lies in the source, with the reference's roundings.

#if defined(FUSENORM_KERNELS_IMAGE_WARP_POSITIONS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_WARP_POSITIONS_INL_H_
#undef FUSENORM_KERNELS_IMAGE_WARP_POSITIONS_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_WARP_POSITIONS_INL_H_
#endif

#include "kernels/image/warp/mapping.h"
#include "kernels/numbers.h"
#include "kernels/simd/truncate-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::warp::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

HWY_INLINE VI FillLanes(const Effect& effect) {
  return hn::Set(DI(), BitsAs<int32_t>(effect.fill));
}

HWY_INLINE VI SplatInt(int64_t value) { return hn::Set(DI(), static_cast<int32_t>(value)); }
HWY_INLINE VI CountFrom(int64_t first) { return hn::Iota(DI(), 0) + SplatInt(first); }
HWY_INLINE Wide SplatWide(double value) { return {Splat(value), Splat(value)}; }
HWY_INLINE Wide FloorWide(const Wide& v) { return {hn::Floor(v.low), hn::Floor(v.high)}; }

// Negative in the lanes that are not from 0 to `last`. Several of these combine with `|`.
HWY_INLINE VI Beyond(VI v, int64_t last) { return v | (SplatInt(last) - v); }
HWY_INLINE hn::Mask<DI> IsNegative(VI v) { return hn::Lt(v, hn::Zero(DI())); }

// The centres of the columns from `column` on.
HWY_INLINE Wide Centres(int64_t column) {
  alignas(64) static constexpr double kFirst[16] = {0.5, 1.5, 2.5,  3.5,  4.5,  5.5,  6.5,  7.5,
                                                    8.5, 9.5, 10.5, 11.5, 12.5, 13.5, 14.5, 15.5};
  return GetWide(kFirst) + SplatWide(static_cast<double>(column));
}

// A Coordinate along one row of the output.
class RowCoordinate {
 public:
  HWY_INLINE RowCoordinate(const Coordinate& coordinate, int64_t row)
      : per_column_(coordinate.per_column),
        of_row_(coordinate.per_row * (static_cast<double>(row) + 0.5)),
        offset_(coordinate.offset) {}

  HWY_INLINE Wide At(const Wide& centres) const {
    return SplatWide(per_column_) * centres + SplatWide(of_row_) + SplatWide(offset_);
  }

 private:
  double per_column_;
  double of_row_;
  double offset_;
};

// A position, as the last pixel whose centre is not after it and the distance from that centre.
struct Between {
  VI pixel;
  Wide fraction;
};

HWY_INLINE Between SplitPosition(const Wide& position) {
  const Wide shifted = position - SplatWide(0.5), whole = FloorWide(shifted);
  return {TruncateInRange(whole), shifted - whole};
}

// The pixel that a position lies in.
HWY_INLINE VI PixelUnder(const Wide& position) { return TruncateInRange(FloorWide(position)); }

// How many of a filter's taps come before Between's pixel.
template <int kTaps>
inline constexpr int kTapsBefore = kTaps / 2 - 1;

// Makes the taps that lie left or right of the window repeat the pixel on its edge.
template <int kTaps>
HWY_INLINE void RepeatEdges(VI pixel, int64_t width, VI (&taps)[kTaps]) {
  constexpr int kBefore = kTapsBefore<kTaps>;
  FUSENORM_UNROLL
  for (int i = kBefore; i >= 0; --i) {
    taps[i] = hn::IfThenElse(hn::Lt(pixel, SplatInt(kBefore - i)), taps[i + 1], taps[i]);
  }
  FUSENORM_UNROLL
  for (int i = kBefore + 1; i < kTaps; ++i) {
    const auto is_beyond = hn::Gt(pixel, SplatInt(width - 1 + kBefore - i));
    taps[i] = hn::IfThenElse(is_beyond, taps[i - 1], taps[i]);
  }
}

}  // namespace fusenorm::internal::image::warp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_WARP_POSITIONS_INL_H_
