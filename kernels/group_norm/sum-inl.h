// The loops that sum a panel's columns. An Op gives the terms:
//
//   using Element = ...;
//   using Sums = SumsOf<...>;
//   static constexpr int kUnroll;  // vectors at a time
//   static constexpr bool kReadsDy;
//   static Op Load(columns);       // the coefficients of one vector
//   void Add(activation, access, x, dy, sums) const;
//
// The order of a column's additions depends on the panel's lines and, for a run, its length. It
// does not depend on addresses or on the other columns.

#if defined(FUSENORM_KERNELS_GROUP_NORM_SUM_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_SUM_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_SUM_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_SUM_INL_H_
#endif

#include "kernels/group_norm/access-inl.h"
#include "kernels/group_norm/columns-inl.h"
#include "kernels/simd/totals-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

// Two or three running sums, each a VF or a Wide.
template <int kSums, class FirstTwo, class Third = VF>
struct SumsOf {
  static constexpr int kCount = kSums;
  // How many terms a lane takes before they go to a float64 total. Rounding errors grow with it.
  static constexpr int64_t kChain = std::is_same_v<FirstTwo, VF> ? 32 : 128;

  FirstTwo first;
  FirstTwo second;
  Third third;
};

HWY_INLINE void Clear(VF& v) { v = hn::Zero(DF()); }
HWY_INLINE void Clear(Wide& v) { v = {hn::Zero(DD()), hn::Zero(DD())}; }
template <class Op>
class Summer {
 public:
  static void Run(const Job& job) {
    if (job.panel.period == Panel::kRows) {
      SumRows(job);
    } else if (job.panel.length <= kLongestShortRun) {
      SumShortRuns(job);
    } else {
      SumRuns(job);
    }
  }

  static void RunSingleRow(const Job& job) {
    const Summer self(job);
    const int64_t length = job.panel.length;
    const Table<double> totals = job.sums;
    SourceColumns columns(*job.source);
    for (int64_t i = 0; i < length; i += kLanes, columns.Advance()) {
      const Op op = Op::Load(columns);
      Sums sums = Zeros();
      if (HWY_LIKELY(i + kLanes <= length)) {
        self.Add(op, Whole(), i, sums);
      } else {
        self.Add(op, Partial(length - i, length - i), i, sums);
      }
      AddTo(totals, i, /*fresh=*/true, sums);
    }
  }

 private:
  using T = typename Op::Element;
  using Sums = typename Op::Sums;
  static constexpr int64_t kStep = Op::kUnroll * kLanes;
  static constexpr int64_t kLongestShortRun = 16 * kLanes;

  HWY_INLINE explicit Summer(const Job& job)
      : x_(static_cast<const T*>(job.x)),
        dy_(Op::kReadsDy ? static_cast<const T*>(job.dy) : x_),
        activation_(job.activation) {}

  static HWY_INLINE Sums Zeros() {
    Sums sums;
    Clear(sums.first);
    Clear(sums.second);
    Clear(sums.third);
    return sums;
  }

  template <class Access>
  HWY_INLINE void Add(const Op& op, const Access& access, int64_t at, Sums& sums) const {
    op.Add(activation_, access, x_ + at, dy_ + at, sums);
  }

  HWY_INLINE Sums SumChain(const Op& op, const Panel& panel, int64_t line, int64_t begin,
                           const T* to_prefetch) const {
    const int64_t start = line * panel.stride;
    const int64_t end = HWY_MIN(begin + Sums::kChain * kStep, panel.length);
    Sums even = Zeros();
    Sums odd = Zeros();
    int64_t i = begin;
    for (; i + kStep <= end; i += kStep) {
      Prefetch<kStep>(to_prefetch, start + i);
      Add(op, Whole(), start + i, even);
      if constexpr (Op::kUnroll == 2) Add(op, Whole(), start + i + kLanes, odd);
    }
    for (; i < end; i += kLanes)
      Add(op, Partial(end - i, Readable(panel, line, i)), start + i, even);
    if constexpr (Op::kUnroll == 1) return even;
    return {even.first + odd.first, even.second + odd.second, even.third + odd.third};
  }

  static HWY_INLINE void StoreQuads(const FourTotals& first, const FourTotals& second,
                                    const FourTotals& third, const Table<double>& totals,
                                    const RunColumns& columns) {
    first.Store(columns.period, totals[0] + columns.column);
    second.Store(columns.period, totals[1] + columns.column);
    if constexpr (Sums::kCount == 3) third.Store(columns.period, totals[2] + columns.column);
  }

  static HWY_NOINLINE void SumRuns(const Job& job) {
    const Summer self(job);
    const Panel panel = job.panel;
    const Table<double> totals = job.sums;
    const T* to_prefetch = job.prefetch_out ? static_cast<const T*>(job.out) : self.x_;
    RunColumns columns{job.floats, job.doubles, 0, panel.period};
    for (int64_t line = 0; line < panel.lines; ++line, columns.column += panel.period) {
      const Op op = Op::Load(columns);
      FourTotals first(hn::Zero(DF()));
      FourTotals second = first;
      FourTotals third = first;
      for (int64_t begin = 0; begin < panel.length; begin += Sums::kChain * kStep) {
        const Sums sums = self.SumChain(op, panel, line, begin, to_prefetch);
        first.Add(FourTotals(sums.first));
        second.Add(FourTotals(sums.second));
        third.Add(FourTotals(sums.third));
      }
      StoreQuads(first, second, third, totals, columns);
    }
  }

  // Adding up a line's lanes would take longer than the line, so many lines' are added together.
  static HWY_NOINLINE void SumShortRuns(const Job& job) {
    const Summer self(job);
    const Panel panel = job.panel;
    const Table<double> totals = job.sums;
    const T* to_prefetch = job.prefetch_out ? static_cast<const T*>(job.out) : self.x_;
    const int64_t whole = panel.length & -kLanes;
    RunColumns columns{job.floats, job.doubles, 0, panel.period};
    ManyTotals<decltype(Sums::first)> first;
    ManyTotals<decltype(Sums::second)> second;
    ManyTotals<decltype(Sums::third)> third;
    for (int64_t top = 0; top < panel.lines; top += kLanes) {
      const int64_t lines = HWY_MIN(kLanes, panel.lines - top);
      for (int64_t line = 0; line < lines; ++line, columns.column += panel.period) {
        const Op op = Op::Load(columns);
        const int64_t start = (top + line) * panel.stride;
        Sums sums = Zeros();
        for (int64_t i = start; i < start + whole; i += kLanes) {
          Prefetch<kLanes>(to_prefetch, i);
          self.Add(op, Whole(), i, sums);
        }
        if (whole != panel.length) {
          const Partial part(panel.length - whole, Readable(panel, top + line, whole));
          self.Add(op, part, start + whole, sums);
        }
        if (panel.period == 1) {
          first.Set(line, sums.first);
          second.Set(line, sums.second);
          if constexpr (Sums::kCount == 3) third.Set(line, sums.third);
        } else {
          StoreQuads(FourTotals(sums.first), FourTotals(sums.second), FourTotals(sums.third),
                     totals, columns);
        }
      }
      if (panel.period == 1) {
        first.Store(lines, totals[0] + top);
        second.Store(lines, totals[1] + top);
        if constexpr (Sums::kCount == 3) third.Store(lines, totals[2] + top);
      }
    }
  }

  static HWY_INLINE void AddTo(double* totals, bool fresh, const Wide& sum) {
    Put(fresh ? sum : sum + GetWide(totals), totals);
  }

  static HWY_INLINE void AddTo(double* totals, bool fresh, VF sum) {
    AddTo(totals, fresh, Promote(sum));
  }

  static HWY_INLINE void AddTo(const Table<double>& totals, int64_t column, bool fresh,
                               const Sums& sums) {
    AddTo(totals[0] + column, fresh, sums.first);
    AddTo(totals[1] + column, fresh, sums.second);
    if constexpr (Sums::kCount == 3) AddTo(totals[2] + column, fresh, sums.third);
  }

  // Goes down a block of rows with each strip of columns, whose sums stay in registers, and
  // meanwhile prefetches the next block.
  static HWY_NOINLINE void SumRows(const Job& job) {
    constexpr int64_t kBlockRows = 64 / sizeof(T);
    const Summer self(job);
    const Panel panel = job.panel;
    const Table<double> totals = job.sums;
    const Table<float> floats = job.floats;
    const Table<double> doubles = job.doubles;
    for (int64_t top = 0; top < panel.lines; top += kBlockRows) {
      const int64_t bottom = HWY_MIN(top + kBlockRows, panel.lines);
      int64_t column = 0;
      for (; column + kStep <= panel.length; column += kStep) {
        const Op even_op = Op::Load(RowColumns{floats, doubles, column});
        const Op odd_op = Op::Load(RowColumns{floats, doubles, column + kStep - kLanes});
        Sums even = Zeros();
        Sums odd = Zeros();
        NextBlock<kStep> next(panel, top, bottom, column);
        for (int64_t row = top; row < bottom; ++row, next.Advance()) {
          const int64_t at = row * panel.stride + column;
          next.Fetch(self.x_);
          if constexpr (Op::kReadsDy) next.Fetch(self.dy_);
          self.Add(even_op, Whole(), at, even);
          if constexpr (Op::kUnroll == 2) self.Add(odd_op, Whole(), at + kLanes, odd);
        }
        AddTo(totals, column, top == 0, even);
        if constexpr (Op::kUnroll == 2) AddTo(totals, column + kLanes, top == 0, odd);
      }
      for (; column < panel.length; column += kLanes) {
        const Op op = Op::Load(RowColumns{floats, doubles, column});
        Sums sums = Zeros();
        for (int64_t row = top; row < bottom; ++row) {
          const Partial part(panel.length - column, Readable(panel, row, column));
          self.Add(op, part, row * panel.stride + column, sums);
        }
        AddTo(totals, column, top == 0, sums);
      }
    }
  }

  const T* x_;
  const T* dy_;
  Activation activation_;
};

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_SUM_INL_H_
