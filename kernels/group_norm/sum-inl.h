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
HWY_INLINE Wide operator+(const Wide& a, const Wide& b) { return {a.low + b.low, a.high + b.high}; }
HWY_INLINE Wide operator-(const Wide& a, const Wide& b) { return {a.low - b.low, a.high - b.high}; }
HWY_INLINE Wide MulAdd(const Wide& a, const Wide& b, const Wide& c) {
  return {hn::MulAdd(a.low, b.low, c.low), hn::MulAdd(a.high, b.high, c.high)};
}

// Four totals, each of the lanes whose numbers agree modulo 4.
class Quad {
 public:
  HWY_INLINE explicit Quad(VF v) {
    const auto four = FoldToFour(DF(), v);
    const hn::Full64<float> two;
    low_ = hn::PromoteTo(D2(), hn::LowerHalf(two, four));
    high_ = hn::PromoteTo(D2(), hn::UpperHalf(two, four));
  }

  HWY_INLINE explicit Quad(const Wide& v) { SetFrom(DD(), v.low, v.high); }

  HWY_INLINE void Add(const Quad& other) {
    low_ = low_ + other.low_;
    high_ = high_ + other.high_;
  }

  HWY_INLINE void Store(int64_t period, double* to) const {
    if (period == 1) {
      *to = hn::GetLane(hn::SumOfLanes(D2(), low_ + high_));
    } else {
      hn::StoreU(low_, D2(), to);
      hn::StoreU(high_, D2(), to + 2);
    }
  }

 private:
  using D2 = hn::Full128<double>;

  template <class D>
  static HWY_INLINE hn::Vec<hn::Full128<float>> FoldToFour(D /*d*/, hn::Vec<D> v) {
    if constexpr (hn::MaxLanes(D()) == 4) {
      return v;
    } else {
      const hn::Half<D> half;
      return FoldToFour(half, hn::LowerHalf(half, v) + hn::UpperHalf(half, v));
    }
  }

  template <class D>
  HWY_INLINE void SetFrom(D /*d*/, hn::Vec<D> low, hn::Vec<D> high) {
    if constexpr (hn::MaxLanes(D()) == 2) {
      low_ = low;
      high_ = high;
    } else {
      const hn::Half<D> half;
      const auto sum = low + high;
      SetFrom(half, hn::LowerHalf(half, sum), hn::UpperHalf(half, sum));
    }
  }

  hn::Vec<D2> low_;
  hn::Vec<D2> high_;
};

template <class Op>
class Summer {
 public:
  static void Run(const Job& job) {
    if (job.panel.period == Panel::kRows) {
      SumRows(job);
    } else {
      SumRuns(job);
    }
  }

 private:
  using T = typename Op::Element;
  using Sums = typename Op::Sums;
  static constexpr int64_t kStep = Op::kUnroll * kLanes;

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

  static HWY_NOINLINE void SumRuns(const Job& job) {
    const Summer self(job);
    const Panel panel = job.panel;
    const Table<double> totals = job.sums;
    const T* to_prefetch = job.prefetch_out ? static_cast<const T*>(job.out) : self.x_;
    RunColumns columns{job.floats, job.doubles, 0, panel.period};
    for (int64_t line = 0; line < panel.lines; ++line, columns.column += panel.period) {
      const Op op = Op::Load(columns);
      Quad first(hn::Zero(DF()));
      Quad second = first;
      Quad third = first;
      for (int64_t begin = 0; begin < panel.length; begin += Sums::kChain * kStep) {
        const Sums sums = self.SumChain(op, panel, line, begin, to_prefetch);
        first.Add(Quad(sums.first));
        second.Add(Quad(sums.second));
        third.Add(Quad(sums.third));
      }
      first.Store(panel.period, totals[0] + columns.column);
      second.Store(panel.period, totals[1] + columns.column);
      if constexpr (Sums::kCount == 3) third.Store(panel.period, totals[2] + columns.column);
    }
  }

  static HWY_INLINE void AddTo(double* totals, bool fresh, Wide sum) {
    if (!fresh) sum = sum + Wide{hn::LoadU(DD(), totals), hn::LoadU(DD(), totals + kDoubleLanes)};
    hn::StoreU(sum.low, DD(), totals);
    hn::StoreU(sum.high, DD(), totals + kDoubleLanes);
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
  // meanwhile prefetches the next block in order.
  static HWY_NOINLINE void SumRows(const Job& job) {
    constexpr int64_t kBlockRows = 64 / sizeof(T);
    const Summer self(job);
    const Panel panel = job.panel;
    const Table<double> totals = job.sums;
    const Table<float> floats = job.floats;
    const Table<double> doubles = job.doubles;
    for (int64_t top = 0; top < panel.lines; top += kBlockRows) {
      const int64_t bottom = HWY_MIN(top + kBlockRows, panel.lines);
      int64_t next = bottom * panel.stride;
      int64_t column = 0;
      for (; column + kStep <= panel.length; column += kStep) {
        const Op even_op = Op::Load(RowColumns{floats, doubles, column});
        const Op odd_op = Op::Load(RowColumns{floats, doubles, column + kStep - kLanes});
        Sums even = Zeros();
        Sums odd = Zeros();
        for (int64_t row = top; row < bottom; ++row, next += kStep) {
          const int64_t at = row * panel.stride + column;
          Prefetch<kStep>(self.x_, next);
          if constexpr (Op::kReadsDy) Prefetch<kStep>(self.dy_, next);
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
