// Bilinear and bicubic warps by any matrix. A lane is an output pixel. Each row of its taps is one
// load of 16 bytes, and a transposition turns those into a vector for each tap. A vector is first
// estimated in floats, and is done again in doubles if a lane is in doubt.

#if defined(FUSENORM_KERNELS_IMAGE_WARP_TWO_AXES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_WARP_TWO_AXES_INL_H_
#undef FUSENORM_KERNELS_IMAGE_WARP_TWO_AXES_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_WARP_TWO_AXES_INL_H_
#endif

#include <algorithm>

#include "kernels/image/warp/cursor-inl.h"
#include "kernels/image/warp/estimate-inl.h"
#include "kernels/image/warp/exact-inl.h"
#include "kernels/image/warp/positions-inl.h"
#include "kernels/image/window.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::warp::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// `address(lane, i)` is where row i of a lane's taps starts.
template <int kTaps, class Address>
HWY_INLINE void GatherTaps(const Address& address, VI (&taps)[kTaps][kTaps]) {
  VI rows[kTaps][4];
  FUSENORM_UNROLL
  for (int lane = 0; lane < 4; ++lane) {
    FUSENORM_UNROLL
    for (int i = 0; i < kTaps; ++i) {
      const uint8_t* blocks[kBlocks];
      FUSENORM_UNROLL
      for (int block = 0; block < kBlocks; ++block) blocks[block] = address(4 * block + lane, i);
      rows[i][lane] = hn::BitCast(DI(), LoadBlocks(blocks, 0));
    }
  }
  FUSENORM_UNROLL
  for (int i = 0; i < kTaps; ++i) {
    TransposeInBlocks(rows[i]);
    FUSENORM_UNROLL
    for (int j = 0; j < kTaps; ++j) taps[i][j] = rows[i][j];
  }
}

// The taps around any pixels. Those beyond an edge repeat the pixel on it.
template <int kTaps>
HWY_INLINE void GatherTapsAnywhere(const Window& from, VI x, VI y, VI (&taps)[kTaps][kTaps]) {
  const auto [height, width] = from.size;
  const VI left = hn::Clamp(x, SplatInt(-1), SplatInt(width - 1)) - SplatInt(kTapsBefore<kTaps>);
  alignas(64) int32_t starts[kTaps][kLanes];
  FUSENORM_UNROLL
  for (int i = 0; i < kTaps; ++i) {
    const VI row =
        hn::Clamp(y + SplatInt(i - kTapsBefore<kTaps>), hn::Zero(DI()), SplatInt(height - 1));
    hn::Store(row * SplatInt(width) + left, DI(), starts[i]);
  }
  KeepInMemory(starts);
  GatherTaps([&](int lane, int i) { return from.pixels + 4 * int64_t{starts[i][lane]}; }, taps);
  FUSENORM_UNROLL
  for (int i = 0; i < kTaps; ++i) RepeatEdges(x, width, taps[i]);
}

// Writes one vector of any warp.
template <int kTaps, int kChannels>
HWY_NOINLINE void WarpVectorExactly(const Effect& effect, const Window& from, int64_t column,
                                    int64_t row, uint8_t* to) {
  const Mapping mapping(effect);
  const Wide position_x = RowCoordinate(mapping.x, row).At(Centres(column));
  const Wide position_y = RowCoordinate(mapping.y, row).At(Centres(column));
  const Between x = SplitPosition(position_x), y = SplitPosition(position_y);
  VI taps[kTaps][kTaps], channels[kChannels];
  GatherTapsAnywhere(from, x.pixel, y.pixel, taps);
  FUSENORM_UNROLL
  for (int c = 0; c < kChannels; ++c) {
    Wide rows[kTaps];
    FUSENORM_UNROLL
    for (int i = 0; i < kTaps; ++i) rows[i] = InterpolateChannel(taps[i], c, x.fraction);
    channels[c] = TruncateInRange(InterpolateRows(rows, y.fraction));
  }
  const VI beyond = Beyond(PixelUnder(position_x), from.size.width - 1) |
                    Beyond(PixelUnder(position_y), from.size.height - 1);
  StorePixelLanes(hn::IfThenElse(IsNegative(beyond), FillLanes(effect), JoinChannelLanes(channels)),
                  to);
}

// Where a vector's taps lie.
struct Located {
  enum class Place {
    kInside,    // every tap is surely the reference's, and in the window
    kOutside,   // every lane takes the fill
    kAnywhere,  // neither is sure
  };

  FixedBetween x;
  FixedBetween y;
  int32_t starts[kLanes];  // for kInside, the index of each lane's first tap
  Place place;
};

// Negative where a fraction is so small that the reference's position may lie before its start.
HWY_INLINE VI PastStart(VI fraction_x, VI fraction_y) {
  return hn::Min(fraction_x, fraction_y) - SplatInt(2 * kCursorError);
}

template <int kTaps>
HWY_INLINE void Locate(const FixedBetween& x, const FixedBetween& y, Size size, Located& to) {
  to.x = x;
  to.y = y;
  const VI left = x.pixel - SplatInt(kTapsBefore<kTaps>);
  const VI top = y.pixel - SplatInt(kTapsBefore<kTaps>);
  const VI beyond = Beyond(left, size.width - kTaps) | Beyond(top, size.height - kTaps);
  if (HWY_LIKELY(hn::AllFalse(DI(), IsNegative(beyond | PastStart(x.fraction, y.fraction))))) {
    to.place = Located::Place::kInside;
    hn::Store(top * SplatInt(size.width) + left, DI(), to.starts);
    return;
  }
  const VI far_beyond =
      Beyond(x.pixel + SplatInt(1), size.width) | Beyond(y.pixel + SplatInt(1), size.height);
  to.place = hn::AllTrue(DI(), IsNegative(far_beyond)) ? Located::Place::kOutside
                                                       : Located::Place::kAnywhere;
}

template <int kTaps, int kChannels>
HWY_INLINE bool EstimateInside(const Window& from, const Located& located, VI& pixels) {
  VI taps[kTaps][kTaps];
  GatherTaps([&](int lane, int i) { return from.Row(i) + 4 * int64_t{located.starts[lane]}; },
             taps);
  return Estimate<kChannels>(taps, FloatFraction(located.x), FloatFraction(located.y), pixels);
}

// The fill starts halfway between two centres, so here a fraction just past a half is in doubt too.
template <int kTaps, int kChannels>
HWY_INLINE bool EstimateAnywhere(const Window& from, const Located& located, VI fill, VI& pixels) {
  const FixedBetween &x = located.x, &y = located.y;
  const VI in_half = SplatInt(kOnePixel / 2 - 1);
  if (!hn::AllFalse(DI(), IsNegative(PastStart(x.fraction & in_half, y.fraction & in_half)))) {
    return false;
  }
  VI taps[kTaps][kTaps];
  GatherTapsAnywhere(from, x.pixel, y.pixel, taps);
  if (!Estimate<kChannels>(taps, FloatFraction(x), FloatFraction(y), pixels)) return false;
  const VI beyond =
      Beyond(x.pixel + hn::ShiftRight<kCursorBits - 1>(x.fraction), from.size.width - 1) |
      Beyond(y.pixel + hn::ShiftRight<kCursorBits - 1>(y.fraction), from.size.height - 1);
  pixels = hn::IfThenElse(IsNegative(beyond), fill, pixels);
  return true;
}

template <int kTaps, int kChannels>
HWY_INLINE bool EstimateVector(const Window& from, const Located& located, VI fill, VI& pixels) {
  switch (located.place) {
    case Located::Place::kInside:
      return EstimateInside<kTaps, kChannels>(from, located, pixels);
    case Located::Place::kAnywhere:
      return EstimateAnywhere<kTaps, kChannels>(from, located, fill, pixels);
    case Located::Place::kOutside:
      pixels = fill;
      return true;
  }
  FUSENORM_UNREACHABLE();
}

// A run of vectors is located before any is loaded, so that the loads need not wait for addresses.
template <int kTaps, int kChannels>
HWY_NOINLINE void WarpAlongBothAxes(const Effect& effect, const Window& source, const Window to) {
  const Window from = source;  // a copy, which the compiler knows that no store changes
  const Mapping mapping(effect);
  const VI fill = FillLanes(effect);
  Cursor x(mapping.x), y(mapping.y);
  Located run[kRunColumns / kLanes];
  for (int64_t row = 0; row < to.size.height; ++row) {
    for (int64_t begin = 0; begin < to.size.width; begin += kRunColumns) {
      const int64_t count = DivideUp(std::min(kRunColumns, to.size.width - begin), kLanes);
      x.MoveTo(begin, row);
      y.MoveTo(begin, row);
      for (int64_t i = 0; i < count; ++i, x.Advance(), y.Advance()) {
        Locate<kTaps>(x.lanes(), y.lanes(), to.size, run[i]);
      }
      uint8_t* out = to.Row(row) + 4 * begin;
      for (int64_t i = 0; i < count; ++i, out += FUSENORM_VECTOR_BYTES) {
        VI pixels;
        if (HWY_LIKELY((EstimateVector<kTaps, kChannels>(from, run[i], fill, pixels)))) {
          StorePixelLanes(pixels, out);
        } else {
          WarpVectorExactly<kTaps, kChannels>(effect, source, begin + i * kLanes, row, out);
        }
      }
    }
  }
}

}  // namespace fusenorm::internal::image::warp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_WARP_TWO_AXES_INL_H_
