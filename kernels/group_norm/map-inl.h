// The loops that map a panel to the output, element by element. Their Op has:
//
//   static constexpr bool kReadsDy, kInFloats;
//   VF operator()(access, x, dy) const;

#if defined(FUSENORM_KERNELS_GROUP_NORM_MAP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_MAP_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_MAP_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_MAP_INL_H_
#endif

#include "kernels/group_norm/loops-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {

template <typename T, class Op>
class Mapper {
 public:
  static void Run(const Job& job, const Panel& panel) {
    if (panel.period == Panel::kRows) return MapRows(job, panel);
    const int64_t unpadded_lines = panel.lines - (panel.padding_channels != 0 ? 1 : 0);
    const int64_t short_lines = panel.length < kLeastAlignedRun ? unpadded_lines : 0;
    if (short_lines != 0) MapShortRuns(job, panel, short_lines);
    if (short_lines != panel.lines) MapRuns(job, panel, short_lines);
  }

  static void RunSingleRow(const Job& job, const Panel& panel) {
    const Mapper self(job, panel);
    const int64_t length = panel.length;
    SingleRowColumns columns(job.slab);
    int64_t i = 0;
    for (; i + kLanes <= length; i += kLanes, columns.Advance())
      self.MapOne(Op(columns), Whole(), i);
    if (i < length) self.MapOne(Op(columns), Partial(length - i, length - i), i);
  }

 private:
  static constexpr int64_t kWidth = 2 * kLanes;

  HWY_INLINE Mapper(const Job& job, const Panel& panel)
      : in_(job, panel), out_(static_cast<T*>(job.out) + panel.start) {}

  // A result of float32 arithmetic has already been rounded, so if it lies halfway between two
  // bfloat16 values, either is as good. Rounding such ties away from zero takes one addition. It
  // keeps a NaN, because the NaNs that arise here have zeros in their lower 16 bits.
  static constexpr bool kTiesAway = std::is_same_v<T, BF16> && Op::kInFloats;

  static HWY_INLINE auto RoundPairTiesAway(VF first, VF second) {
    const hn::Repartition<uint16_t, DF> d;
    const VU half = hn::Set(DU(), 0x8000);
    return hn::ConcatOdd(d, hn::BitCast(d, hn::BitCast(DU(), second) + half),
                         hn::BitCast(d, hn::BitCast(DU(), first) + half));
  }

  static HWY_INLINE VRaw<T> Round(VF v) {
    if constexpr (kTiesAway) {
      return hn::LowerHalf(RoundPairTiesAway(v, v));
    } else {
      return ToRaw<T>(v);
    }
  }

  template <class Access>
  HWY_INLINE void MapOne(const Op& op, const Access& access, int64_t at) const {
    access.Store(Round(op(access, in_.x + at, in_.dy + at)), out_ + at);
  }

  // Two vectors of floats make a whole vector of a 16-bit type, as a streaming store needs.
  HWY_INLINE void MapTwo(const Op& first_op, const Op& second_op, int64_t at, bool stream) const {
    const VF first = first_op(Whole(), in_.x + at, in_.dy + at);
    const VF second = second_op(Whole(), in_.x + at + kLanes, in_.dy + at + kLanes);
    const hn::Repartition<Raw<T>, DF> d;
    auto* to = reinterpret_cast<Raw<T>*>(out_ + at);
    if constexpr (kTiesAway) {
      const auto both = RoundPairTiesAway(first, second);
      stream ? hn::Stream(both, d, to) : hn::StoreU(both, d, to);
    } else {
      const VRaw<T> low = Round(first);
      const VRaw<T> high = Round(second);
      if (!stream) {
        Whole().Store(low, out_ + at);
        Whole().Store(high, out_ + at + kLanes);
      } else if constexpr (std::is_same_v<T, float>) {
        hn::Stream(low, d, to);
        hn::Stream(high, d, to + kLanes);
      } else {
        hn::Stream(hn::Combine(d, high, low), d, to);
      }
    }
  }

  // All ones, but zeros in the lanes of a block's padding channels.
  static HWY_INLINE VF KeptLanes(int64_t padding_channels) {
    alignas(16) static constexpr uint32_t kMasks[kBlockChannels][kBlockChannels] = {
        {~0U, ~0U, ~0U, ~0U}, {~0U, ~0U, ~0U, 0}, {~0U, ~0U, 0, 0}, {~0U, 0, 0, 0}};
    return hn::BitCast(DF(), hn::LoadDup128(DU(), kMasks[padding_channels]));
  }

  // Spends less on each line than MapRuns. On Zen 5, 7x7 maps are 1.3 to 1.5 times as fast for it
  // with AVX-512, and up to 1.15 times with AVX2.
  static HWY_NOINLINE void MapShortRuns(const Job& job, const Panel panel, int64_t lines) {
    const Mapper self(job, panel);
    const int64_t whole = panel.length & -kLanes;
    RunColumns columns(job.slab, panel.column, panel.period);
    for (int64_t line = 0; line < lines; ++line, columns.column += panel.period) {
      const Op op(columns);
      const int64_t start = line * panel.stride;
      for (int64_t i = start; i < start + whole; i += kLanes) self.MapOne(op, Whole(), i);
      if (whole != panel.length) {
        self.MapOne(op, Partial(panel.length - whole, panel.Readable(line, whole)), start + whole);
      }
    }
  }

  static HWY_NOINLINE void MapRuns(const Job& job, const Panel panel, int64_t first_line) {
    const Mapper self(job, panel);
    RunColumns columns(job.slab, panel.column + first_line * panel.period, panel.period);
    for (int64_t line = first_line; line < panel.lines; ++line, columns.column += panel.period) {
      const Op op(columns);
      const int64_t start = line * panel.stride;
      const int64_t padding = line == panel.lines - 1 ? panel.padding_channels : 0;

      // Pairs of vectors go from `head` to `tail`. They begin on a cache line, unless that would
      // split a block's channels.
      const int64_t gap = ElementsToCacheLine(self.out_ + start, sizeof(T));
      const bool aligns = panel.length >= kLeastAlignedRun && (gap & (panel.period - 1)) == 0;
      const bool stream = aligns && job.cache.stream;
      const int64_t head = aligns ? gap : 0;
      const int64_t tail = padding != 0 ? head : head + ((panel.length - head) & -kWidth);
      for (int64_t i = head; i < tail; i += kWidth) self.MapTwo(op, op, start + i, stream);
      if (tail - head == panel.length) continue;

      // What lies before and after them, and all of a line with padding, goes a vector at a time.
      const VF kept = KeptLanes(padding);
      for (int64_t i = 0;;) {
        if (i == head) i = tail;
        if (i >= panel.length) break;
        const int64_t count = HWY_MIN((i < head ? head : panel.length) - i, kLanes);
        const Partial part(count, panel.Readable(line, i));
        const VF result = op(part, self.in_.x + start + i, self.in_.dy + start + i);
        part.Store(Round(hn::And(result, kept)), self.out_ + start + i);
        i += count;
      }
    }
    if (job.cache.stream) hwy::FlushStream();
  }

  // A strip's coefficients stay in registers while the loop goes down a band.
  static HWY_NOINLINE void MapRows(const Job& job, const Panel panel) {
    constexpr int64_t kBandRows = 8;
    const Mapper self(job, panel);
    // If a strip is narrower than a cache line, streaming it is slower than not streaming at all.
    const bool stream =
        job.cache.stream && panel.rows_are_aligned && kWidth * sizeof(T) >= kCacheLineBytes;
    const bool prefetch = job.cache.prefetch_rows;
    for (int64_t top = 0; top < panel.lines; top += kBandRows) {
      const int64_t bottom = HWY_MIN(top + kBandRows, panel.lines);
      int64_t column = 0;
      for (; column + kWidth <= panel.length; column += kWidth) {
        const Op left(RowColumns{job.slab, panel.column + column});
        const Op right(RowColumns{job.slab, panel.column + column + kLanes});
        NextBand<kWidth> next(panel, top, bottom, column);
        for (int64_t row = top; row < bottom; ++row, next.index += next.per_row) {
          if (prefetch) {
            Prefetch<kWidth>(self.in_.x, next.index);
            if constexpr (Op::kReadsDy) Prefetch<kWidth>(self.in_.dy, next.index);
            if (!stream) Prefetch<kWidth>(self.out_, next.index);
          }
          self.MapTwo(left, right, row * panel.stride + column, stream);
        }
      }
      for (; column < panel.length; column += kLanes) {
        const Op op(RowColumns{job.slab, panel.column + column});
        for (int64_t row = top; row < bottom; ++row) {
          const Partial part(panel.length - column, panel.Readable(row, column));
          self.MapOne(op, part, row * panel.stride + column);
        }
      }
    }
    if (stream) hwy::FlushStream();
  }

  Inputs<T> in_;
  T* out_;
};

}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_MAP_INL_H_
