// Positions in fixed point, for estimates. They cost a third of the reference's doubles, and stray
// from those by less than kCursorError over a run of columns.

#if defined(FUSENORM_KERNELS_IMAGE_WARP_CURSOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_WARP_CURSOR_INL_H_
#undef FUSENORM_KERNELS_IMAGE_WARP_CURSOR_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_WARP_CURSOR_INL_H_
#endif

#include <cmath>

#include "kernels/image/warp/positions-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::warp::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// A row is taken in runs of this many columns, and each starts afresh from the doubles.
inline constexpr int64_t kRunColumns = 256;

// A fraction has 31 bits, so that a sum of two carries into the sign.
inline constexpr int kCursorBits = 31;
inline constexpr int64_t kOnePixel = int64_t{1} << kCursorBits;

// Half a unit for each of up to 64 increments, and a few for the doubles' own roundings. A cursor
// runs this far ahead, so the reference's pixel is another only where the fraction is tiny.
inline constexpr int32_t kCursorError = 44;

// Like Between, in each lane.
struct FixedBetween {
  VI pixel;
  VI fraction;
};

HWY_INLINE VF FloatFraction(const FixedBetween& position) {
  return hn::ConvertTo(DF(), position.fraction) * hn::Set(DF(), 1.0f / kOnePixel);
}

// Moves a Coordinate along a row, a vector at a time.
class Cursor {
 public:
  HWY_INLINE explicit Cursor(const Coordinate& coordinate)
      : coordinate_(coordinate), increment_(Spread(ToFixed(coordinate.per_column * kLanes))) {
    alignas(64) int32_t pixels[kLanes], fractions[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) {
      const int64_t distance = ToFixed(coordinate.per_column * lane);
      pixels[lane] = static_cast<int32_t>(distance >> kCursorBits);
      fractions[lane] = static_cast<int32_t>(distance & (kOnePixel - 1));
    }
    from_first_ = {hn::Load(DI(), pixels), hn::Load(DI(), fractions)};
    lanes_ = from_first_;
  }

  HWY_INLINE void MoveTo(int64_t column, int64_t row) {
    const int64_t first = ToFixed(coordinate_.AtCentre(column, row) - 0.5) + kCursorError;
    lanes_ = Sum(from_first_, Spread(first));
  }

  HWY_INLINE void Advance() { lanes_ = Sum(lanes_, increment_); }

  HWY_INLINE const FixedBetween& lanes() const { return lanes_; }

 private:
  static HWY_INLINE int64_t ToFixed(double value) {
    return static_cast<int64_t>(std::floor(value * kOnePixel + 0.5));
  }
  static HWY_INLINE FixedBetween Spread(int64_t value) {
    return {SplatInt(value >> kCursorBits), SplatInt(value & (kOnePixel - 1))};
  }
  static HWY_INLINE FixedBetween Sum(const FixedBetween& a, const FixedBetween& b) {
    const VI fraction = a.fraction + b.fraction;
    return {a.pixel + b.pixel - hn::BroadcastSignBit(fraction), fraction & SplatInt(kOnePixel - 1)};
  }

  Coordinate coordinate_;
  FixedBetween increment_;
  FixedBetween from_first_;  // each lane's distance from the first
  FixedBetween lanes_;
};

}  // namespace fusenorm::internal::image::warp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_WARP_CURSOR_INL_H_
