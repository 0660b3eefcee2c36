// The loops that map a panel to the output, element by element. Their Op has:
//
//   static constexpr bool kReadsDy, kInFloats;
//   VF operator()(access, x, dy) const;
//
// A mixed slab is mapped twice, and each run or strip is written by one of the two passes. The pass
// in doubles takes those with a marked column, and gives their other columns the bits that they
// would have had from the pass in floats. For that, an Op in doubles also has:
//
//   template <typename T> static VF InFloats(columns, x, dy);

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

// Counts through `count` values, `size` apart from `least` on, upwards or downwards.
struct Steps {
  HWY_INLINE Steps(int64_t least, int64_t count, int64_t size, bool descends)
      : first(descends ? least + (count - 1) * size : least),
        step(descends ? -size : size),
        end(first + count * step) {}

  int64_t first;
  int64_t step;
  int64_t end;  // one step past the last
};

template <typename T, class Op>
class Mapper {
 public:
  static void Run(const Job& job, const Panel& panel) {
    if (panel.period == Panel::kRows) return MapRows(job, panel);
    OnRuns(kTakes, &MapAnyRuns, job, panel);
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
  static constexpr Takes kTakes = Op::kInFloats ? Takes::kUnmarked : Takes::kMarked;

  HWY_INLINE Mapper(const Job& job, const Panel& panel)
      : in_(job, panel), out_(static_cast<T*>(job.out) + panel.start) {}

  HWY_INLINE void Advance(int64_t elements) {
    in_.x += elements;
    in_.dy += elements;
    out_ += elements;
  }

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

  // An Op in doubles, for a vector that may have unmarked lanes.
  class Blended {
   public:
    template <class Columns>
    HWY_INLINE Blended(const SlabState& slab, const Columns& at)
        : in_doubles_(at), slab_(slab), column_(at.column), period_(at.period) {
      if (!slab.IsMixed()) return;
      const auto unmarked = at.Load(slab.marks) == hn::Zero(DF());
      any_in_floats_ = !hn::AllFalse(DF(), unmarked);
      any_in_doubles_ = !hn::AllTrue(DF(), unmarked);
    }

    template <class Access>
    HWY_INLINE VF operator()(const Access& access, const T* x, const T* dy) const {
      const VF result = any_in_doubles_ ? in_doubles_(access, x, dy) : hn::Zero(DF());
      if (HWY_LIKELY(!any_in_floats_)) return result;
      return WithFloats(slab_, column_, period_, result, access.Floats(x), access.Floats(dy));
    }

   private:
    static HWY_NOINLINE VF WithFloats(const SlabState& slab, int64_t column, int64_t period,
                                      VF in_doubles, VF x, VF dy) {
      const AnyColumns at(slab, column, period);
      VF in_floats = Op::template InFloats<T>(at, x, dy);
      if constexpr (std::is_same_v<T, BF16>) {  // see kTiesAway
        const VU bits = hn::BitCast(DU(), in_floats) + hn::Set(DU(), 0x8000);
        in_floats = hn::BitCast(DF(), hn::And(bits, hn::Set(DU(), 0xFFFF0000)));
      }
      return hn::IfThenElse(at.Load(slab.marks) == hn::Zero(DF()), in_floats, in_doubles);
    }

    Op in_doubles_;
    const SlabState& slab_;
    int64_t column_;
    int64_t period_;
    bool any_in_floats_ = false;
    bool any_in_doubles_ = true;
  };

  template <class Columns>
  static HWY_INLINE auto OpFor(const Job& job, const Columns& at) {
    if constexpr (Op::kInFloats) {
      return Op(at);
    } else {
      return Blended(job.slab, at);
    }
  }

  template <class AnyOp, class Access>
  HWY_INLINE void MapOne(const AnyOp& op, const Access& access, int64_t at) const {
    access.Store(Round(op(access, in_.x + at, in_.dy + at)), out_ + at);
  }

  // Two vectors of floats make a whole vector of a 16-bit type, as a streaming store needs.
  template <class AnyOp>
  HWY_INLINE void MapTwo(const AnyOp& first_op, const AnyOp& second_op, int64_t at,
                         bool stream) const {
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

  static void MapAnyRuns(const Job& job, const Panel& panel) {
    const int64_t unpadded_lines = panel.lines - (panel.padding_channels != 0 ? 1 : 0);
    const int64_t short_lines = panel.length < kLeastAlignedRun ? unpadded_lines : 0;
    if (short_lines != 0) {
      const bool usual = panel.period == 1 && panel.length >= kLanes;
      (usual ? MapShortRuns<Op::kInFloats> : MapShortRuns<false>)(job, panel, short_lines);
    }
    if (short_lines != panel.lines) MapRuns(job, panel, short_lines);
  }

  template <bool kWhole>
  static HWY_INLINE auto AccessToLast(const Panel& panel, int64_t line, int64_t last) {
    if constexpr (kWhole) {
      return Whole();
    } else {
      return Partial(panel.length, panel.Readable(line, last));
    }
  }

  // Spends less on each line than MapRuns. On Zen 5, 7x7 maps are 1.3 to 1.5 times as fast for it
  // with AVX-512, and up to 1.15 times with AVX2.
  //
  // A usual run is one channel, and at least a vector long. The loops in floats are compiled apart
  // for those, which saves up to 6% with AVX-512 and 22% with AVX2 (Zen 4).
  template <bool kUsual>
  static HWY_NOINLINE void MapShortRuns(const Job& job, const Panel panel, int64_t lines) {
    const int64_t period = kUsual ? 1 : panel.period;
    Mapper self(job, panel);  // it moves to the start of each line
    const int64_t last = HWY_MAX(panel.length - kLanes, 0);
    const int64_t lead = job.cache.map_lead;
    const Steps each_line(0, lines, 1, job.cache.descends);
    const Steps along(0, DivideUp(last, kLanes), kLanes, job.cache.descends);
    RunColumns columns(job.slab, panel.column + each_line.first * period, period);
    self.Advance(each_line.first * panel.stride);
    for (int64_t line = each_line.first;;) {
      const auto op = OpFor(job, columns);
      // The last vector ends with the line, and may overlap the one before. Its inputs are read
      // first, since the output may be one of them.
      const auto part = AccessToLast<kUsual>(panel, line, last);
      const VF result = op(part, self.in_.x + last, self.in_.dy + last);
      if (lead != 0) Prefetch<kLanes>(self.out_, last + lead);
      for (int64_t i = along.first; i != along.end; i += along.step) {
        if (lead != 0) Prefetch<kLanes>(self.out_, i + lead);
        self.MapOne(op, Whole(), i);
      }
      part.Store(Round(result), self.out_ + last);
      line += each_line.step;
      if (line == each_line.end) return;  // before the pointers leave the tensor
      columns.column += each_line.step * period;
      self.Advance(each_line.step * panel.stride);
    }
  }

  static HWY_NOINLINE void MapRuns(const Job& job, const Panel panel, int64_t first_line) {
    const Mapper self(job, panel);
    const int64_t out_lead = job.cache.map_lead;
    const int64_t in_lead =
        job.cache.prefetch_slab ? job.slab.channels * job.slab.problem.spatial : out_lead;
    const Steps each_line(first_line, panel.lines - first_line, 1, job.cache.descends);
    RunColumns columns(job.slab, panel.column, panel.period);
    for (int64_t line = each_line.first; line != each_line.end; line += each_line.step) {
      columns.column = panel.column + line * panel.period;
      const auto op = OpFor(job, columns);
      const int64_t start = line * panel.stride;
      const int64_t padding = line == panel.lines - 1 ? panel.padding_channels : 0;

      // Pairs of vectors go from `head` to `tail`. They begin on a cache line, unless that would
      // split a block's channels.
      const int64_t gap = ElementsToCacheLine(self.out_ + start, sizeof(T));
      const bool aligns = panel.length >= kLeastAlignedRun && (gap & (panel.period - 1)) == 0;
      const bool stream = aligns && job.cache.stream;
      const int64_t head = aligns ? gap : 0;
      const int64_t tail = padding != 0 ? head : head + ((panel.length - head) & -kWidth);
      const Steps pairs(start + head, (tail - head) / kWidth, kWidth, job.cache.descends);
      for (int64_t i = pairs.first; i != pairs.end; i += pairs.step) {
        if (in_lead != 0) {
          Prefetch<kWidth>(self.in_.x, i + in_lead);
          if constexpr (Op::kReadsDy) Prefetch<kWidth>(self.in_.dy, i + in_lead);
          if (out_lead != 0) Prefetch<kWidth>(self.out_, i + out_lead);
        }
        self.MapTwo(op, op, i, stream);
      }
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
    const CacheHints cache = job.cache;  // a copy stays in registers
    const Skips<kTakes> skips(job.slab);
    const Mapper self(job, panel);
    // If a strip is narrower than a cache line, streaming it is slower than not streaming at all.
    const bool stream =
        cache.stream && panel.rows_are_aligned && kWidth * sizeof(T) >= kCacheLineBytes;
    const bool prefetch = cache.prefetch_rows || skips.Most();
    for (int64_t top = 0; top < panel.lines; top += kBandRows) {
      const int64_t bottom = HWY_MIN(top + kBandRows, panel.lines);
      int64_t column = 0;
      for (; column + kWidth <= panel.length; column += kWidth) {
        if (skips.Strip(panel.column + column, kWidth)) continue;
        const auto left = OpFor(job, RowColumns{job.slab, panel.column + column});
        const auto right = OpFor(job, RowColumns{job.slab, panel.column + column + kLanes});
        Upcoming<kWidth> next(panel, cache, skips.Most(), top, bottom, column);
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
        if (skips.Strip(panel.column + column, kLanes)) continue;
        const auto op = OpFor(job, RowColumns{job.slab, panel.column + column});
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
