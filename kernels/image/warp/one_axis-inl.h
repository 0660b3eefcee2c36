// Bilinear and bicubic shears and shifts along one axis. On the other axis every position is a
// pixel's centre, so one line of taps is enough, and neighbouring outputs have neighbouring taps.
// The fraction is the same all along a row or a column, but for the roundings of its last bits.

#if defined(FUSENORM_KERNELS_IMAGE_WARP_ONE_AXIS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_WARP_ONE_AXIS_INL_H_
#undef FUSENORM_KERNELS_IMAGE_WARP_ONE_AXIS_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_WARP_ONE_AXIS_INL_H_
#endif

#include <algorithm>
#include <cmath>

#include "kernels/image/warp/exact-inl.h"
#include "kernels/image/warp/two_axes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::warp::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// What holds for all the positions that are a whole number of pixels from one.
struct LinePhase {
  int32_t pixel;   // Between's, of that position
  int32_t under;   // PixelUnder's
  float fraction;  // 0 if nothing here is sure
};

// `reach` is the Coordinate's, which bounds the roundings.
HWY_INLINE LinePhase PhaseOf(double position, double reach) {
  const double error = (reach + 256) * 0x1p-50;
  const double pixel = std::floor(position - 0.5), t = position - 0.5 - pixel;
  LinePhase phase = {static_cast<int32_t>(pixel), static_cast<int32_t>(std::floor(position)), 0};
  if (t <= error || t >= 1 - error || std::abs(t - 0.5) <= error) return phase;
  phase.fraction = static_cast<float>(t);
  return phase;
}

// Interpolates in doubles, given the `pixel` that the taps lie around. It fails if a position
// rounds to the other side of a centre.
template <int kChannels, int kTaps>
HWY_INLINE bool InterpolateLine(const VI (&taps)[kTaps], const Wide& position, VI pixel,
                                VI& pixels) {
  const Between between = SplitPosition(position);
  VI channels[kChannels];
  FUSENORM_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    channels[c] = TruncateInRange(InterpolateChannel(taps, c, between.fraction));
  }
  pixels = JoinChannelLanes(channels);
  return hn::AllTrue(DI(), between.pixel == pixel);
}

inline bool MovesAlongRows(const Mapping& mapping) {
  return mapping.x.per_column == 1 && mapping.y.per_column == 0 && mapping.y.HitsOnlyCentres();
}

template <int kTaps, int kChannels>
HWY_NOINLINE void WarpAlongRows(const Effect& effect, const Window& from, const Window to) {
  const Mapping mapping(effect);
  const auto [height, width] = to.size;
  const VI fill = FillLanes(effect);
  const double reach = mapping.x.Reach(to.size);
  for (int64_t row = 0; row < height; ++row) {
    const double y = mapping.y.AtCentre(0, row);
    const bool is_within = IsWithin(y, height);
    const uint8_t* line = from.Row(is_within ? static_cast<int64_t>(y) : 0);
    const RowCoordinate x(mapping.x, row);
    const LinePhase phase = PhaseOf(mapping.x.AtCentre(0, row), reach);
    const VF fraction = hn::Set(DF(), phase.fraction);
    uint8_t* out = to.Row(row);
    for (int64_t column = 0; column < width; column += kLanes, out += FUSENORM_VECTOR_BYTES) {
      const int64_t first = phase.pixel + column;
      if (!is_within || first < -kLanes - 1 || first > width) {
        StorePixelLanes(fill, out);
        continue;
      }
      VI taps[1][kTaps], pixels;
      FUSENORM_UNROLL
      for (int i = 0; i < kTaps; ++i) {
        taps[0][i] = LoadPixelLanes(line + 4 * (first + i - kTapsBefore<kTaps>));
      }
      const bool is_at_edge = first < kTapsBefore<kTaps> || first + kLanes + kTaps / 2 > width;
      if (is_at_edge) RepeatEdges(CountFrom(first), width, taps[0]);
      const bool is_estimated =
          phase.fraction != 0 && Estimate<kChannels>(taps, fraction, hn::Zero(DF()), pixels);
      if (HWY_UNLIKELY(!is_estimated) &&
          !InterpolateLine<kChannels>(taps[0], x.At(Centres(column)), CountFrom(first), pixels)) {
        WarpVectorExactly<kTaps, kChannels>(effect, from, column, row, out);
        continue;
      }
      if (is_at_edge) {
        const VI under =
            is_estimated ? CountFrom(phase.under + column) : PixelUnder(x.At(Centres(column)));
        pixels = hn::IfThenElse(IsNegative(Beyond(under, width - 1)), fill, pixels);
      }
      StorePixelLanes(pixels, out);
    }
  }
}

// A vector takes a load for each row that its lanes cross, so a steep shear is left out.
inline bool MovesAlongColumns(const Mapping& mapping) {
  return mapping.x.per_column == 1 && mapping.x.per_row == 0 && mapping.x.HitsOnlyCentres() &&
         mapping.y.per_row == 1 && std::abs(mapping.y.per_column) <= 2;
}

// The LinePhases of a vector of columns, in the output's first row.
struct ColumnPhases {
  alignas(FUSENORM_VECTOR_BYTES) int32_t pixels[kLanes];
  int32_t unders[kLanes];
  float fractions[kLanes];
  int32_t top;  // the least and the most of `pixels`
  int32_t bottom;
  bool is_sure;
};

inline void FindColumnPhases(const Coordinate& y, int64_t column, Size size, ColumnPhases& to) {
  const double reach = y.Reach(size);
  to.is_sure = true;
  for (int lane = 0; lane < kLanes; ++lane) {
    const LinePhase phase = PhaseOf(y.AtCentre(column + lane, 0), reach);
    to.pixels[lane] = phase.pixel;
    to.unders[lane] = phase.under;
    to.fractions[lane] = phase.fraction;
    to.is_sure = to.is_sure && phase.fraction != 0;
  }
  to.top = std::min(to.pixels[0], to.pixels[kLanes - 1]);
  to.bottom = std::max(to.pixels[0], to.pixels[kLanes - 1]);
}

// Loads whole vectors from each row that a lane needs, and keeps each lane's own.
template <int kTaps>
HWY_INLINE void LoadColumns(const Window& from, const ColumnPhases& phases, int64_t left,
                            int64_t row, VI (&taps)[kTaps]) {
  const auto load = [&](int64_t y) HWY_ATTR {
    return LoadPixelLanes(from.Row(std::clamp<int64_t>(y, 0, from.size.height - 1)) + 4 * left);
  };
  VI lines[kTaps];
  FUSENORM_UNROLL
  for (int i = 0; i < kTaps; ++i) {
    taps[i] = lines[i] = load(row + phases.top + i - kTapsBefore<kTaps>);
  }
  VI to_go = hn::Load(DI(), phases.pixels) - hn::Set(DI(), phases.top);
  for (int64_t y = row + phases.top + 1; y <= row + phases.bottom; ++y) {
    to_go -= hn::Set(DI(), 1);
    FUSENORM_UNROLL
    for (int i = 0; i < kTaps; ++i) {
      lines[i] = i + 1 < kTaps ? lines[i + 1] : load(y + kTaps / 2);
      taps[i] = hn::IfThenElse(to_go == hn::Zero(DI()), lines[i], taps[i]);
    }
  }
}

template <int kTaps, int kChannels>
HWY_INLINE bool WarpColumns(const Mapping& mapping, const Window& from, const ColumnPhases& phases,
                            int64_t column, int64_t row, VI fill, VI& pixels) {
  const auto [height, width] = from.size;
  const int64_t left = column + static_cast<int64_t>(mapping.x.offset);
  const int64_t top = row + phases.top, bottom = row + phases.bottom;
  pixels = fill;
  if (bottom < -2 || top > height || left <= -kLanes || left >= width) return true;

  VI taps[1][kTaps];
  LoadColumns(from, phases, left, row, taps[0]);
  const auto position = [&]()
                            HWY_ATTR { return RowCoordinate(mapping.y, row).At(Centres(column)); };
  const bool is_estimated =
      phases.is_sure &&
      Estimate<kChannels>(taps, hn::Load(DF(), phases.fractions), hn::Zero(DF()), pixels);
  if (HWY_UNLIKELY(!is_estimated) &&
      !InterpolateLine<kChannels>(taps[0], position(),
                                  hn::Load(DI(), phases.pixels) + SplatInt(row), pixels)) {
    return false;
  }
  if (top < 0 || bottom >= height - 1 || left < 0 || left + kLanes > width) {
    const VI under =
        is_estimated ? hn::Load(DI(), phases.unders) + SplatInt(row) : PixelUnder(position());
    const VI beyond = Beyond(under, height - 1) | Beyond(CountFrom(left), width - 1);
    pixels = hn::IfThenElse(IsNegative(beyond), fill, pixels);
  }
  return true;
}

// The last run's vectors spill into the next row's start, so the runs go from right to left.
template <int kTaps, int kChannels>
HWY_NOINLINE void WarpAlongColumns(const Effect& effect, const Window& source, const Window to) {
  const Window from = source;  // a copy, which the compiler knows that no store changes
  const Mapping mapping(effect);
  const VI fill = FillLanes(effect);
  ColumnPhases run[kRunColumns / kLanes];
  for (int64_t begin = RoundUp(to.size.width, kRunColumns) - kRunColumns; begin >= 0;
       begin -= kRunColumns) {
    const int64_t count = DivideUp(std::min(kRunColumns, to.size.width - begin), kLanes);
    for (int64_t i = 0; i < count; ++i) {
      FindColumnPhases(mapping.y, begin + i * kLanes, to.size, run[i]);
    }
    for (int64_t row = 0; row < to.size.height; ++row) {
      uint8_t* out = to.Row(row) + 4 * begin;
      for (int64_t i = 0; i < count; ++i, out += FUSENORM_VECTOR_BYTES) {
        const int64_t column = begin + i * kLanes;
        VI pixels;
        if (WarpColumns<kTaps, kChannels>(mapping, from, run[i], column, row, fill, pixels)) {
          StorePixelLanes(pixels, out);
        } else {
          WarpVectorExactly<kTaps, kChannels>(effect, source, column, row, out);
        }
      }
    }
  }
}

}  // namespace fusenorm::internal::image::warp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_WARP_ONE_AXIS_INL_H_
