// Converts YUV to planes of R, G and B. The sums need 32 bits, so a vector of bytes is taken in two
// halves. In each, a lane stands for two neighbouring pixels, which usually have the same chroma.

#if defined(FUSENORM_KERNELS_IMAGE_SOURCES_YUV_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_SOURCES_YUV_INL_H_
#undef FUSENORM_KERNELS_IMAGE_SOURCES_YUV_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_SOURCES_YUV_INL_H_
#endif

#include <algorithm>

#include "kernels/image/sources/yuv_terms-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

class YuvConversion {
 public:
  static constexpr int64_t kPixels = FUSENORM_VECTOR_BYTES;

  // The rows are at least kPixels wide, and begin and end with both pixels of a lane.
  template <int kRows, int kChromaStride>
  static HWY_NOINLINE void RunShared(const YuvFormula& formula, const YuvRows& given,
                                     PlanesOut to) {
    const YuvConversion self(formula);
    const YuvRows rows = given;
    const bool is_v_first = kChromaStride == 2 && rows.v < rows.u;
    const uint8_t* const pairs = is_v_first ? rows.v : rows.u;
    const Halves u_picks = PicksOf(is_v_first ? 1 : 0);
    const Halves v_picks = PicksOf(kChromaStride == 2 && !is_v_first ? 1 : 0);
    for (int64_t next = 0; next < rows.width; next += kPixels) {
      // The last vector overlaps the one before.
      const int64_t x = std::min(next, rows.width - kPixels);
      rows.PrefetchNext<kRows, kChromaStride>(x, x * kChromaStride / 2);
      const VB u = kChromaStride == 2 ? hn::LoadU(DB(), pairs + x) : LoadAsWords(rows.u + x / 2);
      const VB v = kChromaStride == 2 ? u : LoadAsWords(rows.v + x / 2);
      const Colours both = self.FromChroma(u, u_picks, v, v_picks);
      FUSENORM_UNROLL
      for (int row = 0; row < kRows; ++row)
        self.Store(hn::LoadU(DB(), rows.y[row] + x), both, both, to, row * to.row_stride + x);
    }
  }

  // For at least kPixels columns that each have chroma of their own.
  static HWY_NOINLINE void RunUnshared(const YuvFormula& formula, const YuvRows& given,
                                       PlanesOut to) {
    const YuvConversion self(formula);
    const YuvRows rows = given;
    for (int64_t next = 0; next < rows.width; next += kPixels) {
      const int64_t x = std::min(next, rows.width - kPixels);
      VB u, v;
      if (rows.chroma_stride == 1) {
        u = hn::LoadU(DB(), rows.u + x);
        v = hn::LoadU(DB(), rows.v + x);
      } else if (rows.u < rows.v) {
        hn::LoadInterleaved2(DB(), rows.u + 2 * x, u, v);
      } else {
        hn::LoadInterleaved2(DB(), rows.v + 2 * x, v, u);
      }
      const Colours even = self.FromChroma(u, self.even_, v, self.even_);
      const Colours odd = self.FromChroma(u, self.odd_, v, self.odd_);
      for (int64_t row = 0; row < rows.count; ++row)
        self.Store(hn::LoadU(DB(), given.y[row] + x), even, odd, to, row * to.row_stride + x);
    }
  }

 private:
  struct Halves {
    HWY_INLINE VB operator[](int half) const { return half == 0 ? lower : upper; }
    VB lower, upper;
  };
  // The chroma's share of each level.
  struct Colours {
    YuvTerms::Colours halves[2];
  };

  HWY_INLINE explicit YuvConversion(const YuvFormula& formula)
      : terms_(formula), even_(PicksOf(0)), odd_(PicksOf(1)) {}

  // The shuffles that give each lane one byte of a pair, from each half of a block.
  static HWY_INLINE Halves PicksOf(uint32_t byte) {
    static constexpr uint32_t kPairs[4] = {0x80808000, 0x80808002, 0x80808004, 0x80808006};
    const VU lower = hn::LoadDup128(DU(), kPairs) + hn::Set(DU(), byte);
    return {hn::BitCast(DB(), lower), hn::BitCast(DB(), lower + hn::Set(DU(), 8))};
  }
  static HWY_INLINE VI Picked(VB bytes, VB picks) {
    return hn::BitCast(DI(), hn::TableLookupBytesOr0(bytes, picks));
  }

  static HWY_INLINE VB LoadAsWords(const uint8_t* from) {
    return hn::BitCast(DB(), hn::PromoteTo(DW(), hn::LoadU(hn::Half<DB>(), from)));
  }

  HWY_INLINE Colours FromChroma(VB us, const Halves& u_picks, VB vs, const Halves& v_picks) const {
    return {{terms_.OfChroma(Picked(us, u_picks.lower), Picked(vs, v_picks.lower)),
             terms_.OfChroma(Picked(us, u_picks.upper), Picked(vs, v_picks.upper))}};
  }

  HWY_INLINE void Store(VB y, const Colours& of_even, const Colours& of_odd, const PlanesOut& to,
                        int64_t at) const {
    y = terms_.AboveBlack(y);
    VI even[2], odd[2];
    FUSENORM_UNROLL
    for (int half = 0; half < 2; ++half) {
      even[half] = terms_.OfLuma(Picked(y, even_[half]));
      odd[half] = terms_.OfLuma(Picked(y, odd_[half]));
    }
    FUSENORM_UNROLL
    for (int c = 0; c < 3; ++c) {
      VW levels[2];
      FUSENORM_UNROLL
      for (int half = 0; half < 2; ++half) {
        const VW upper =
            EvenAndOddWords(hn::ShiftRight<16>(even[half] + of_even.halves[half].terms[c]),
                            odd[half] + of_odd.halves[half].terms[c]);
        levels[half] = hn::ShiftRight<YuvFormula::kShift - 16>(upper);
      }
      hn::StoreU(PackInBlocks(levels[0], levels[1]), DB(), to.first + c * to.plane_stride + at);
    }
  }

  YuvTerms terms_;
  Halves even_, odd_;
};

inline void YuvToRgb(const YuvFormula& formula, const YuvRows& rows, PlanesOut to) {
  const int64_t paired = (rows.width - rows.phase) & -2, end = rows.phase + paired;
  if (paired < YuvConversion::kPixels) return kSourceReference.yuv_to_rgb(formula, rows, to);
  if (rows.sharing == 1) return YuvConversion::RunUnshared(formula, rows, to);

  const auto convert = [&](auto function, int64_t first, int64_t width) {
    const int64_t chroma = (first + rows.phase) / 2 * rows.chroma_stride;
    function(formula,
             {rows.count,
              {rows.y[0] + first, rows.y[1] + first},
              rows.u + chroma,
              rows.v + chroma,
              rows.chroma_stride,
              2,
              0,
              width,
              rows.y_ahead,
              rows.chroma_ahead},
             {to.first + first, to.row_stride, to.plane_stride});
  };
  static constexpr decltype(&YuvConversion::RunUnshared) kRuns[2][2] = {
      {&YuvConversion::RunShared<1, 1>, &YuvConversion::RunShared<1, 2>},
      {&YuvConversion::RunShared<2, 1>, &YuvConversion::RunShared<2, 2>}};
  const auto run = kRuns[rows.count - 1][rows.chroma_stride - 1];
  if (paired == rows.width) return run(formula, rows, to);
  convert(run, rows.phase, paired);
  if (rows.phase == 1) convert(kSourceReference.yuv_to_rgb, 0, 1);
  if (end < rows.width) convert(kSourceReference.yuv_to_rgb, end, 1);
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_SOURCES_YUV_INL_H_
