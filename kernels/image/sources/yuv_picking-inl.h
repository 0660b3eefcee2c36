// Converts only some columns of a frame's rows, for a resize that would skip the others.
//
// The formula needs each value in a 32-bit lane, so it costs a shuffle in any case. Here each block
// loads the stretch of the row under four of the columns, and that shuffle picks them out. Where
// they lie too far apart for one load, two or four loads share them out.

#if defined(FUSENORM_KERNELS_IMAGE_SOURCES_YUV_PICKING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_SOURCES_YUV_PICKING_INL_H_
#undef FUSENORM_KERNELS_IMAGE_SOURCES_YUV_PICKING_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_SOURCES_YUV_PICKING_INL_H_
#endif

#include <algorithm>
#include <cstring>

#include "kernels/image/sources/yuv_terms-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

class YuvPicking {
 public:
  static void Run(const YuvFormula& formula, const YuvRows& rows, YuvPicks& picks, PlanesOut to) {
    // As at most half of the columns are picked, 32 mean that a row of chroma holds a whole load.
    if (picks.count < std::max<int64_t>(kPixels, 32))
      return kSourceReference.pick_yuv_to_rgb(formula, rows, picks, to);
    if (picks.loads == 0) Start(rows, picks);
    static constexpr decltype(&RunWith<1, 1>) kRuns[2][2] = {{&RunWith<1, 1>, &RunWith<1, 2>},
                                                             {&RunWith<2, 1>, &RunWith<2, 2>}};
    kRuns[rows.count - 1][rows.chroma_stride - 1](formula, rows, picks, to);
  }

 private:
  // They make a vector of bytes, in four quarters. A quarter has a pixel in each lane.
  static constexpr int64_t kPixels = FUSENORM_VECTOR_BYTES;

  // One load for each block of a quarter, and the shuffle that follows it.
  struct Pick {
    uint8_t shuffle[kPixels];
    int32_t offsets[kBlocks];
  };
  struct Picks {
    Pick luma, chroma;
  };
  static_assert(4 * sizeof(Picks) == YuvPicks::kWorkBytes * kLanes);

  // The last vector overlaps the one before.
  static int64_t FirstOfVector(int64_t next, const YuvPicks& picks) {
    return std::min(next, picks.count - kPixels);
  }

  // 16 bytes of pairs hold the chroma of 15 pixels, whichever the first is.
  static bool LoadsReach(const YuvPicks& picks, int64_t columns_each) {
    for (int64_t next = 0; next < picks.count; next += kPixels) {
      const int32_t* columns = picks.columns + FirstOfVector(next, picks);
      for (int64_t i = 0; i < kPixels; i += columns_each) {
        if (columns[i + columns_each - 1] - columns[i] >= 15) return false;
      }
    }
    return true;
  }

  static void Start(const YuvRows& rows, YuvPicks& picks) {
    picks.loads = LoadsReach(picks, 4) ? 1 : LoadsReach(picks, 2) ? 2 : 4;
    const int64_t lanes_each = 4 / picks.loads;
    const auto chroma_of = [&](int64_t x) { return (x + rows.phase) / 2 * rows.chroma_stride; };
    const int64_t last_luma = rows.width - 16;
    const int64_t last_chroma = chroma_of(rows.width - 1) + rows.chroma_stride - 16;
    auto* made = reinterpret_cast<Picks*>(picks.work);
    for (int64_t next = 0; next < picks.count; next += kPixels) {
      for (int64_t quarter = 0; quarter < 4; ++quarter) {
        for (int64_t lane = 0; lane < 4; lane += lanes_each, ++made) {
          // An index with its top bit set gives a zero.
          std::memset(made, 0x80, sizeof(Picks));
          for (int64_t block = 0; block < kBlocks; ++block) {
            // Packing the quarters puts the pixels in order.
            const int32_t* x =
                picks.columns + FirstOfVector(next, picks) + 16 * block + 4 * quarter;
            const int64_t luma = std::min<int64_t>(x[lane], last_luma);
            const int64_t chroma = std::min(chroma_of(x[lane]), last_chroma);
            made->luma.offsets[block] = static_cast<int32_t>(luma);
            made->chroma.offsets[block] = static_cast<int32_t>(chroma);
            for (int64_t i = lane; i < lane + lanes_each; ++i) {
              const int64_t byte = 16 * block + 4 * i;
              made->luma.shuffle[byte] = static_cast<uint8_t>(x[i] - luma);
              made->chroma.shuffle[byte] = static_cast<uint8_t>(chroma_of(x[i]) - chroma);
            }
          }
        }
      }
    }
  }

  static HWY_INLINE VB Loaded(const uint8_t* row, const Pick& pick) {
    const uint8_t* blocks[kBlocks];
    FUSENORM_UNROLL
    for (int i = 0; i < kBlocks; ++i) blocks[i] = row + pick.offsets[i];
    return LoadBlocks(blocks, 0);
  }

  // Of one quarter. The chroma is in the order in which it is stored.
  template <int kRows>
  struct Values {
    VB luma[kRows], chroma[2];
  };

  template <int kRows, int kChromaStride>
  static HWY_INLINE Values<kRows> Picked(const YuvRows& rows, const Picks& picks) {
    Values<kRows> values;
    FUSENORM_UNROLL
    for (int row = 0; row < kRows; ++row) {
      values.luma[row] = hn::TableLookupBytesOr0(Loaded(rows.y[row], picks.luma),
                                                 hn::LoadU(DB(), picks.luma.shuffle));
    }
    const VB shuffle = hn::LoadU(DB(), picks.chroma.shuffle);
    const VB first = Loaded(rows.u, picks.chroma);
    values.chroma[0] = hn::TableLookupBytesOr0(first, shuffle);
    values.chroma[1] = kChromaStride == 2
                           ? hn::TableLookupBytesOr0(first, shuffle + hn::Set(DB(), 1))
                           : hn::TableLookupBytesOr0(Loaded(rows.v, picks.chroma), shuffle);
    return values;
  }

  template <int kRows, int kChromaStride>
  static HWY_NOINLINE void RunWith(YuvFormula formula, YuvRows rows, YuvPicks picks, PlanesOut to) {
    // Pairs with V first are converted as if U were, with red and blue exchanged.
    if (kChromaStride == 2 && rows.v < rows.u) {
      std::swap(rows.u, rows.v);
      std::swap(formula.red_from_v, formula.blue_from_u);
      std::swap(formula.green_from_u, formula.green_from_v);
      to = {to.first + 2 * to.plane_stride, to.row_stride, -to.plane_stride};
    }
    const YuvTerms terms(formula);
    const auto* next_picks = reinterpret_cast<const Picks*>(picks.work);
    for (int64_t next = 0; next < picks.count; next += kPixels) {
      VI levels[kRows][3][4];
      FUSENORM_UNROLL
      for (int quarter = 0; quarter < 4; ++quarter) {
        const int block = quarter * kBlocks / 4;  // this spreads the four along the vector
        rows.PrefetchNext<kRows, kChromaStride>(next_picks->luma.offsets[block],
                                                next_picks->chroma.offsets[block]);
        Values<kRows> values = Picked<kRows, kChromaStride>(rows, *next_picks++);
        for (int64_t load = 1; load < picks.loads; ++load) {
          const Values<kRows> more = Picked<kRows, kChromaStride>(rows, *next_picks++);
          FUSENORM_UNROLL
          for (int row = 0; row < kRows; ++row) values.luma[row] |= more.luma[row];
          FUSENORM_UNROLL
          for (int i = 0; i < 2; ++i) values.chroma[i] |= more.chroma[i];
        }
        const YuvTerms::Colours colours = terms.OfChroma(hn::BitCast(DI(), values.chroma[0]),
                                                         hn::BitCast(DI(), values.chroma[1]));
        FUSENORM_UNROLL
        for (int row = 0; row < kRows; ++row) {
          const VI luma = terms.OfLuma(hn::BitCast(DI(), terms.AboveBlack(values.luma[row])));
          FUSENORM_UNROLL
          for (int c = 0; c < 3; ++c)
            levels[row][c][quarter] = hn::ShiftRight<YuvFormula::kShift>(luma + colours.terms[c]);
        }
      }
      FUSENORM_UNROLL
      for (int row = 0; row < kRows; ++row) {
        FUSENORM_UNROLL
        for (int c = 0; c < 3; ++c) {
          const VI* v = levels[row][c];
          hn::StoreU(
              PackInBlocks(PackInBlocks(v[0], v[1]), PackInBlocks(v[2], v[3])), DB(),
              to.first + row * to.row_stride + c * to.plane_stride + FirstOfVector(next, picks));
        }
      }
    }
  }
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_SOURCES_YUV_PICKING_INL_H_
