// The loops that map a panel to another, element by element. An Op gives the arithmetic:
//
//   using Element = ...;
//   static constexpr bool kInFloats;  // or else in doubles
//   static constexpr bool kReadsDy;
//   static Op Load(columns);          // the coefficients of one vector
//   VF operator()(activation, access, x, dy) const;

#if defined(FUSENORM_KERNELS_GROUP_NORM_MAP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_MAP_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_MAP_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_MAP_INL_H_
#endif

#include "kernels/group_norm/access-inl.h"
#include "kernels/group_norm/columns-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

template <class Op>
class Mapper {
 public:
  static void Run(const Job& job) {
    if (job.panel.period == Panel::kRows) {
      MapRows(job);
    } else if (job.panel.length >= kLeastAlignedRun) {
      MapRuns(job, 0);
    } else {
      const int64_t plain_lines = job.panel.lines - (job.panel.unused_lanes != 0 ? 1 : 0);
      MapShortRuns(job, plain_lines);
      if (plain_lines != job.panel.lines) MapRuns(job, plain_lines);
    }
    if (job.stream) hwy::FlushStream();
  }

  static void RunSingleRow(const Job& job) {
    const Mapper self(job);
    const int64_t length = job.panel.length;
    SourceColumns columns(*job.source);
    int64_t i = 0;
    for (; i + kLanes <= length; i += kLanes, columns.Advance()) self.Single(Op::Load(columns), i);
    if (i < length) self.Finish(Op::Load(columns), Partial(length - i, length - i), i);
  }

 private:
  using T = typename Op::Element;
  static constexpr int64_t kStep = 2 * kLanes;

  HWY_INLINE explicit Mapper(const Job& job)
      : x_(static_cast<const T*>(job.x)),
        dy_(Op::kReadsDy ? static_cast<const T*>(job.dy) : x_),
        out_(static_cast<T*>(job.out)),
        activation_(job.activation) {}

  // Float32 arithmetic has itself rounded, so a tie means nothing and may go either way: away from
  // zero saves three operations. Its NaNs have zeros in their lower halves, and cannot carry.
  static constexpr bool kQuickBf16 = std::is_same_v<T, BF16> && Op::kInFloats;

  static HWY_INLINE auto RoundUpperHalves(VF v) {
    const hn::RebindToUnsigned<DF> du;
    return hn::BitCast(hn::Repartition<uint16_t, DF>(), hn::BitCast(du, v) + hn::Set(du, 0x8000));
  }

  static HWY_INLINE VRaw<T> Round(VF v) {
    if constexpr (kQuickBf16) {
      const auto halves = RoundUpperHalves(v);
      return hn::LowerHalf(hn::ConcatOdd(hn::Repartition<uint16_t, DF>(), halves, halves));
    } else {
      return ToRaw<T>(v);
    }
  }

  static HWY_INLINE void StorePair(VF first, VF second, bool stream, Raw<T>* to) {
    const hn::Repartition<Raw<T>, DF> d;
    if constexpr (std::is_same_v<T, float>) {
      if (stream) {
        hn::Stream(first, d, to);
        hn::Stream(second, d, to + kLanes);
      } else {
        hn::StoreU(first, d, to);
        hn::StoreU(second, d, to + kLanes);
      }
    } else if constexpr (kQuickBf16) {
      const auto both = hn::ConcatOdd(d, RoundUpperHalves(second), RoundUpperHalves(first));
      stream ? hn::Stream(both, d, to) : hn::StoreU(both, d, to);
    } else {
      const VRaw<T> low = Round(first);
      const VRaw<T> high = Round(second);
      if (stream) {
        hn::Stream(hn::Combine(d, high, low), d, to);
      } else {
        hn::StoreU(low, DRaw<T>(), to);
        hn::StoreU(high, DRaw<T>(), to + kLanes);
      }
    }
  }

  HWY_INLINE void Step(const Op& first, const Op& second, int64_t at, bool stream) const {
    StorePair(first(activation_, Whole(), x_ + at, dy_ + at),
              second(activation_, Whole(), x_ + at + kLanes, dy_ + at + kLanes), stream,
              reinterpret_cast<Raw<T>*>(out_ + at));
  }

  HWY_INLINE VF Compute(const Op& op, const Partial& part, int64_t at) const {
    return op(activation_, part, x_ + at, dy_ + at);
  }

  HWY_INLINE void Single(const Op& op, int64_t at) const {
    hn::StoreU(Round(op(activation_, Whole(), x_ + at, dy_ + at)), DRaw<T>(),
               reinterpret_cast<Raw<T>*>(out_ + at));
  }

  HWY_INLINE void Finish(const Op& op, const Partial& part, int64_t at) const {
    part.Store(Round(Compute(op, part, at)), out_ + at);
  }

  static HWY_INLINE VF KeptLanes(int64_t unused_lanes) {
    alignas(16) static constexpr uint32_t kMasks[kBlockChannels][kBlockChannels] = {
        {~0U, ~0U, ~0U, ~0U}, {~0U, ~0U, ~0U, 0}, {~0U, ~0U, 0, 0}, {~0U, 0, 0, 0}};
    return hn::BitCast(DF(), hn::LoadDup128(hn::RebindToUnsigned<DF>(), kMasks[unused_lanes]));
  }

  static HWY_NOINLINE void MapShortRuns(const Job& job, int64_t lines) {
    const Mapper self(job);
    const Panel panel = job.panel;
    const int64_t whole = panel.length & -kLanes;
    RunColumns columns{job.floats, job.doubles, 0, panel.period};
    for (int64_t line = 0; line < lines; ++line, columns.column += panel.period) {
      const Op op = Op::Load(columns);
      const int64_t start = line * panel.stride;
      for (int64_t i = start; i < start + whole; i += kLanes) self.Single(op, i);
      if (whole != panel.length) {
        self.Finish(op, Partial(panel.length - whole, Readable(panel, line, whole)), start + whole);
      }
    }
  }

  static HWY_NOINLINE void MapRuns(const Job& job, int64_t first_line) {
    const Mapper self(job);
    const Panel panel = job.panel;
    RunColumns columns{job.floats, job.doubles, first_line * panel.period, panel.period};
    for (int64_t line = first_line; line < panel.lines; ++line, columns.column += panel.period) {
      const Op op = Op::Load(columns);
      const int64_t start = line * panel.stride;
      const int64_t unused_lanes = line == panel.lines - 1 ? panel.unused_lanes : 0;

      // Whole steps go from `head` to `tail`. The rest is done a vector at a time.
      int64_t head = 0;
      bool stream = false;
      if (panel.length >= kLeastAlignedRun) {
        const int64_t gap = ElementsToCacheLine(self.out_ + start, sizeof(T));
        if ((gap & (panel.period - 1)) == 0) {
          head = gap;
          stream = job.stream;
        }
      }
      const int64_t tail = unused_lanes != 0 ? head : head + ((panel.length - head) & -kStep);
      for (int64_t i = head; i < tail; i += kStep) self.Step(op, op, start + i, stream);
      if (tail - head == panel.length) continue;

      const VF kept = KeptLanes(unused_lanes);
      for (int64_t i = 0;;) {
        if (i == head) i = tail;
        if (i >= panel.length) break;
        const int64_t count = HWY_MIN((i < head ? head : panel.length) - i, kLanes);
        const Partial part(count, Readable(panel, line, i));
        part.Store(Round(hn::And(self.Compute(op, part, start + i), kept)), self.out_ + start + i);
        i += count;
      }
    }
  }

  // Goes down a few rows with each strip of columns, whose coefficients stay in registers, and
  // meanwhile prefetches the next rows.
  static HWY_NOINLINE void MapRows(const Job& job) {
    constexpr int64_t kBlockRows = 8;
    const Mapper self(job);
    const Panel panel = job.panel;
    // Streaming pieces of several rows' cache lines in turn is slower than not streaming at all.
    const bool stream = job.stream && kStep * sizeof(T) >= kCacheLineBytes;
    const bool prefetch = job.prefetch_rows;
    const Table<float> floats = job.floats;
    const Table<double> doubles = job.doubles;
    for (int64_t top = 0; top < panel.lines; top += kBlockRows) {
      const int64_t bottom = HWY_MIN(top + kBlockRows, panel.lines);
      int64_t column = 0;
      for (; column + kStep <= panel.length; column += kStep) {
        const Op first = Op::Load(RowColumns{floats, doubles, column});
        const Op second = Op::Load(RowColumns{floats, doubles, column + kLanes});
        NextBlock<kStep> next(panel, top, bottom, column);
        for (int64_t row = top; row < bottom; ++row, next.Advance()) {
          if (prefetch) {
            next.Fetch(self.x_);
            if constexpr (Op::kReadsDy) next.Fetch(self.dy_);
            if (!stream) next.Fetch(self.out_);
          }
          self.Step(first, second, row * panel.stride + column, stream);
        }
      }
      for (; column < panel.length; column += kLanes) {
        const Op op = Op::Load(RowColumns{floats, doubles, column});
        for (int64_t row = top; row < bottom; ++row) {
          const Partial part(panel.length - column, Readable(panel, row, column));
          self.Finish(op, part, row * panel.stride + column);
        }
      }
    }
  }

  const T* x_;
  const T* dy_;
  T* out_;
  Activation activation_;
};

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_MAP_INL_H_
