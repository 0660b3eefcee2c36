// The loops that sum a panel's columns into SlabState::sums. Their Op has:
//
//   using Sum = ...;               // VF or Wide
//   static constexpr int kUnroll;  // 1 or 2 vectors at a time
//   static constexpr Takes kTakes;
//   static constexpr Finds kFinds;
//   static constexpr bool kReadsDy;
//   void Add(access, x, dy, sums) const;
//
// The order of a column's additions depends on the panel's lines and, for a run, its length. It
// does not depend on addresses or on the other columns. A column that is skipped has no valid sums.

#if defined(FUSENORM_KERNELS_GROUP_NORM_SUM_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_SUM_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_SUM_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_SUM_INL_H_
#endif

#include "kernels/group_norm/loops-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::group_norm::HWY_NAMESPACE {

template <typename T, class Op>
class Summer {
 public:
  static void Run(const Job& job, const Panel& panel) {
    if (panel.period == Panel::kRows) return SumRows(job, panel);
    const Pass on_short = panel.period == 1 ? &SumShortRuns<1> : &SumShortRuns<kBlockChannels>;
    OnRuns(Op::kTakes, panel.length <= 16 * kLanes ? on_short : &SumRuns, job, panel);
  }

  static void RunSingleRow(const Job& job, const Panel& panel) {
    const Summer self(job, panel);
    const int64_t length = panel.length;
    SingleRowColumns columns(job.slab);
    for (int64_t i = 0; i < length; i += kLanes, columns.Advance()) {
      const Op op(columns);
      LaneSums sums = Zeros();
      if (HWY_LIKELY(i + kLanes <= length)) {
        self.Add(op, Whole(), i, sums);
      } else {
        self.Add(op, Partial(length - i, length - i), i, sums);
      }
      self.AddToColumns(i, /*first=*/true, sums);
    }
  }

 private:
  using Sum = typename Op::Sum;
  using LaneSums = Sums<Sum, VF>;
  using LineTotals = Sums<FourTotals<>, FourTotals<>, FourTotals<Larger>>;
  static constexpr bool kHasSums = HasSums(Op::kFinds);
  static constexpr bool kHasSquares = HasSquares(Op::kFinds);
  static constexpr bool kHasReach = HasReach(Op::kFinds);
  static constexpr bool kInFloats = std::is_same_v<Sum, VF>;
  static constexpr int64_t kWidth = Op::kUnroll * kLanes;
  // Rounding errors grow with the length of a sum, so a run is added up in chains of this many
  // elements, whose results go to float64 totals.
  static constexpr int64_t kChain = (kInFloats ? 32 : 128) * kWidth;
  // AVX2 turns floats into doubles twice as fast from memory as from a register. So 16-bit values
  // are first widened into a buffer, this many pairs of vectors at a time. That takes 10 to 20% off
  // the forward call (Zen 3); with one pair at a time, the loads would wait for the stores.
  static constexpr int64_t kBufferedPairs = 8;
  static constexpr bool kBuffers =
      FUSENORM_VECTOR_BYTES == 32 && sizeof(T) == 2 && !kInFloats && !Op::kReadsDy;

  HWY_INLINE Summer(const Job& job, const Panel& panel)
      : in_(job, panel),
        to_prefetch_(job.cache.prefetch_out ? static_cast<const T*>(job.out) + panel.start : in_.x),
        lead_(job.cache.prefetch_out ? 0 : job.cache.lead),
        totals_(job.slab.sums),
        first_total_(panel.sums_offset + panel.column) {}

  static HWY_INLINE LaneSums Zeros() {
    const VF zero = hn::Zero(DF());
    if constexpr (kInFloats) {
      return {zero, zero, zero, zero};
    } else {
      return {{Splat(0), Splat(0)}, {Splat(0), Splat(0)}, zero, zero};
    }
  }

  template <class Access>
  HWY_INLINE void Add(const Op& op, const Access& access, int64_t at, LaneSums& sums) const {
    op.Add(access, in_.x + at, in_.dy + at, sums);
  }

  // Adds kBufferedPairs pairs of vectors, from `at` on and `step` apart.
  HWY_INLINE void AddBuffered(const Op& left_op, const Op& right_op, int64_t at, int64_t step,
                              LaneSums& left, LaneSums& right) const {
    static_assert(Op::kUnroll == 2);
    HWY_ALIGN float floats[kBufferedPairs][2][kLanes];
    const T* x = in_.x + at;
    FUSENORM_UNROLL
    for (auto& pair : floats) {
      hn::Store(Whole().Floats(x), DF(), pair[0]);
      hn::Store(Whole().Floats(x + kLanes), DF(), pair[1]);
      x += step;
    }
    KeepInMemory(floats);
    FUSENORM_UNROLL
    for (const auto& pair : floats) {
      left_op.Add(Whole(), pair[0], /*dy=*/pair[0], left);
      right_op.Add(Whole(), pair[1], /*dy=*/pair[1], right);
    }
  }

  // `totals` are FourTotals of one line, or ManyTotals of `count` lines.
  template <class Totals>
  HWY_INLINE void Store(Totals&& totals, int64_t count, int64_t column) const {
    const int64_t at = first_total_ + column;
    if constexpr (kHasSums) {
      totals.plain.Store(count, totals_.plain + at);
      totals.times_x.Store(count, totals_.times_x + at);
    }
    if constexpr (kHasSquares) totals.squared.Store(count, totals_.squared + at);
    if constexpr (kHasReach) totals.reach.Store(count, totals_.reach + at);
  }

  static HWY_INLINE LineTotals TotalsOf(const LaneSums& sums) {
    return {FourTotals<>(sums.plain), FourTotals<>(sums.times_x), FourTotals<>(sums.squared),
            FourTotals<Larger>(sums.reach)};
  }

  HWY_INLINE LaneSums SumChain(const Op& op, const Panel& panel, int64_t line, int64_t i) const {
    const int64_t start = line * panel.stride;
    const int64_t end = HWY_MIN(i + kChain, panel.length);
    LaneSums even = Zeros();
    LaneSums odd = Zeros();
    if constexpr (kBuffers) {
      for (; i + kBufferedPairs * kWidth <= end; i += kBufferedPairs * kWidth) {
        Prefetch<kBufferedPairs * kWidth>(to_prefetch_, start + i + lead_);
        AddBuffered(op, op, start + i, kWidth, even, odd);
      }
    }
    for (; i + kWidth <= end; i += kWidth) {
      Prefetch<kWidth>(to_prefetch_, start + i + lead_);
      if constexpr (Op::kReadsDy) Prefetch<kWidth>(in_.dy, start + i + lead_);
      Add(op, Whole(), start + i, even);
      if constexpr (Op::kUnroll == 2) Add(op, Whole(), start + i + kLanes, odd);
    }
    for (; i < end; i += kLanes)
      Add(op, Partial(end - i, panel.Readable(line, i)), start + i, even);
    if constexpr (Op::kUnroll == 1) return even;
    return {even.plain + odd.plain, even.times_x + odd.times_x, even.squared + odd.squared,
            hn::Max(even.reach, odd.reach)};
  }

  static HWY_NOINLINE void SumRuns(const Job& job, const Panel& runs) {
    const Panel panel = runs;  // a copy stays in registers
    const Summer self(job, panel);
    RunColumns columns(job.slab, panel.column, panel.period);
    for (int64_t line = 0; line < panel.lines; ++line, columns.column += panel.period) {
      const Op op(columns);
      LineTotals totals = TotalsOf(Zeros());
      for (int64_t begin = 0; begin < panel.length; begin += kChain) {
        const LineTotals chain = TotalsOf(self.SumChain(op, panel, line, begin));
        totals.plain.Add(chain.plain);
        totals.times_x.Add(chain.times_x);
        totals.squared.Add(chain.squared);
        totals.reach.Add(chain.reach);
      }
      self.Store(totals, panel.period, line * panel.period);
    }
  }

  // Adding up a short line's lanes would take longer than the line, so that is done for many lines
  // at once. On Zen 5 it makes the backward call on 7x7 or 8x8 maps 1.1 to 1.5 times as fast.
  template <int64_t kPeriod>
  static HWY_NOINLINE void SumShortRuns(const Job& job, const Panel& runs) {
    const Panel panel = runs;
    const Summer self(job, panel);
    const int64_t whole = panel.length & -kLanes;
    Sums<ManyTotals<Sum>, ManyTotals<VF>, ManyTotals<VF, Larger>> totals;
    RunColumns columns(job.slab, panel.column, kPeriod);
    for (int64_t top = 0; top < panel.lines; top += kLanes) {
      const int64_t bottom = HWY_MIN(top + kLanes, panel.lines);
      for (int64_t line = top; line < bottom; ++line, columns.column += kPeriod) {
        const Op op(columns);
        const int64_t start = line * panel.stride;
        LaneSums sums = Zeros();
        for (int64_t i = start; i < start + whole; i += kLanes) {
          Prefetch<kLanes>(self.to_prefetch_, i + self.lead_);
          if constexpr (Op::kReadsDy) Prefetch<kLanes>(self.in_.dy, i + self.lead_);
          self.Add(op, Whole(), i, sums);
        }
        if (whole != panel.length) {
          self.Add(op, Partial(panel.length - whole, panel.Readable(line, whole)), start + whole,
                   sums);
        }
        if constexpr (kPeriod == 1) {
          totals.plain.Set(line - top, sums.plain);
          totals.times_x.Set(line - top, sums.times_x);
          if constexpr (kHasSquares) totals.squared.Set(line - top, sums.squared);
          if constexpr (kHasReach) totals.reach.Set(line - top, sums.reach);
        } else {
          self.Store(TotalsOf(sums), kPeriod, line * kPeriod);
        }
      }
      if constexpr (kPeriod == 1) self.Store(totals, bottom - top, top);
    }
  }

  template <class Total = Plus>
  static HWY_INLINE void AddTo(double* totals, bool first, const Wide& sum) {
    if (first) return Put(sum, totals);
    const Wide before = GetWide(totals);
    Put(Wide{Total::Of(sum.low, before.low), Total::Of(sum.high, before.high)}, totals);
  }

  // In rows, each lane is a column. The `first` sums overwrite the totals.
  HWY_INLINE void AddToColumns(int64_t column, bool first, const LaneSums& sums) const {
    const int64_t at = first_total_ + column;
    if constexpr (kHasSums) {
      AddTo(totals_.plain + at, first, Promote(sums.plain));
      AddTo(totals_.times_x + at, first, Promote(sums.times_x));
    }
    if constexpr (kHasSquares) AddTo(totals_.squared + at, first, Promote(sums.squared));
    if constexpr (kHasReach) AddTo<Larger>(totals_.reach + at, first, Promote(sums.reach));
  }

  // A strip's sums stay in registers while the loop goes down a band.
  static HWY_NOINLINE void SumRows(const Job& job, const Panel panel) {
    constexpr int64_t kBandRows = 64 / sizeof(T);
    const Summer self(job, panel);
    const Skips<Op::kTakes> skips(job.slab);
    for (int64_t top = 0; top < panel.lines; top += kBandRows) {
      const int64_t bottom = HWY_MIN(top + kBandRows, panel.lines);
      int64_t column = 0;
      for (; column + kWidth <= panel.length; column += kWidth) {
        if (skips.Strip(panel.column + column, kWidth)) continue;
        const Op left_op(RowColumns{job.slab, panel.column + column});
        const Op right_op(RowColumns{job.slab, panel.column + column + kWidth - kLanes});
        LaneSums left = Zeros();
        LaneSums right = Zeros();
        Upcoming<kWidth> next(panel, job.cache, skips.Most(), top, bottom, column);
        int64_t row = top;
        if constexpr (kBuffers) {
          for (; row + kBufferedPairs <= bottom; row += kBufferedPairs) {
            FUSENORM_UNROLL
            for (int i = 0; i < kBufferedPairs; ++i, next.index += next.per_row)
              Prefetch<kWidth>(self.in_.x, next.index);
            self.AddBuffered(left_op, right_op, row * panel.stride + column, panel.stride, left,
                             right);
          }
        }
        for (; row < bottom; ++row, next.index += next.per_row) {
          const int64_t at = row * panel.stride + column;
          Prefetch<kWidth>(self.in_.x, next.index);
          if constexpr (Op::kReadsDy) Prefetch<kWidth>(self.in_.dy, next.index);
          self.Add(left_op, Whole(), at, left);
          if constexpr (Op::kUnroll == 2) self.Add(right_op, Whole(), at + kLanes, right);
        }
        self.AddToColumns(column, top == 0, left);
        if constexpr (Op::kUnroll == 2) self.AddToColumns(column + kLanes, top == 0, right);
      }
      for (; column < panel.length; column += kLanes) {
        if (skips.Strip(panel.column + column, kLanes)) continue;
        const Op op(RowColumns{job.slab, panel.column + column});
        LaneSums sums = Zeros();
        for (int64_t row = top; row < bottom; ++row) {
          const Partial part(panel.length - column, panel.Readable(row, column));
          self.Add(op, part, row * panel.stride + column, sums);
        }
        self.AddToColumns(column, top == 0, sums);
      }
    }
  }

  Inputs<T> in_;
  // With nothing to prefetch, these name what is being read anyway, which saves a branch.
  const T* to_prefetch_;  // the output or x
  int64_t lead_;
  Sums<double*> totals_;
  int64_t first_total_;
};

}  // namespace fusenorm::internal::group_norm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_SUM_INL_H_
