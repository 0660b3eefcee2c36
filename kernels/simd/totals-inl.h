// Adding up arrays and the lanes of vectors, in an order that is fixed for each vector size.

#if defined(FUSENORM_KERNELS_SIMD_TOTALS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_TOTALS_INL_H_
#undef FUSENORM_KERNELS_SIMD_TOTALS_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_TOTALS_INL_H_
#endif

#include <type_traits>

#include "kernels/simd/doubles-inl.h"
#include "kernels/simd/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

// How two values make a total. With Larger, a "total" is the largest value.
struct Plus {
  template <class V>
  static HWY_INLINE V Of(V a, V b) {
    return a + b;
  }
};

struct Larger {
  static HWY_INLINE double Of(double a, double b) { return HWY_MAX(a, b); }
  template <class V>
  static HWY_INLINE V Of(V a, V b) {
    return hn::Max(a, b);
  }
};

// Adds each value to its total, and touches nothing after the `count`.
template <class Total = Plus>
HWY_INLINE void AddArray(const double* values, int64_t count, double* totals) {
  int64_t i = 0;
  for (; i + kDoubleLanes <= count; i += kDoubleLanes)
    Put(Total::Of(Get(totals + i), Get(values + i)), totals + i);
  for (; i < count; ++i) totals[i] = Total::Of(totals[i], values[i]);
}

// Four float64 totals. Total i is of the lanes whose number is i modulo 4.
template <class Total = Plus>
class FourTotals {
 public:
  HWY_INLINE explicit FourTotals(VF v) { SetFromFloats(v); }
  HWY_INLINE explicit FourTotals(const Wide& v) { SetFromDoubles(v.low, v.high); }

  HWY_INLINE void Add(const FourTotals& other) {
    low_ = Total::Of(low_, other.low_);
    high_ = Total::Of(high_, other.high_);
  }

  // Stores all four totals, or if `count` is 1 their sum.
  HWY_INLINE void Store(int64_t count, double* to) const {
    if (count == 1) {
      const hn::Vec<D2> two = Total::Of(low_, high_);
      *to = hn::GetLane(Total::Of(two, hn::Shuffle01(two)));
    } else {
      hn::StoreU(low_, D2(), to);
      hn::StoreU(high_, D2(), to + 2);
    }
  }

 private:
  using D2 = hn::Full128<double>;

  template <class V>
  HWY_INLINE void SetFromFloats(V v) {
    const hn::Half<hn::DFromV<V>> half;
    if constexpr (sizeof(V) == 16) {
      low_ = hn::PromoteTo(D2(), hn::LowerHalf(half, v));
      high_ = hn::PromoteTo(D2(), hn::UpperHalf(half, v));
    } else {
      SetFromFloats(Total::Of(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
    }
  }

  template <class V>
  HWY_INLINE void SetFromDoubles(V low, V high) {
    if constexpr (sizeof(V) == 16) {
      low_ = low;
      high_ = high;
    } else {
      const hn::Half<hn::DFromV<V>> half;
      const V both = Total::Of(low, high);
      SetFromDoubles(hn::LowerHalf(half, both), hn::UpperHalf(half, both));
    }
  }

  hn::Vec<D2> low_;
  hn::Vec<D2> high_;
};

// The sums of adjacent lanes: those of `low`, then those of `high`.
template <class Total = Plus, class V>
HWY_INLINE V AddNeighbours(V low, V high) {
  const hn::DFromV<V> d;
  return Total::Of(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
}

// Takes as many vectors as one has lanes. Lane i of the result is the total of vector i. Values
// stay within their blocks for as long as they can, since moving them across is slower.
template <class Total = Plus, class V, size_t kCount = hn::MaxLanes(hn::DFromV<V>())>
HWY_INLINE V TotalOfEach(const V* vectors) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    const hn::DFromV<V> d;
    const V low = TotalOfEach<Total, V, kCount / 2>(vectors);
    const V high = TotalOfEach<Total, V, kCount / 2>(vectors + kCount / 2);
    if constexpr (kBlocks == 1) {
      return AddNeighbours<Total>(low, high);
    } else if constexpr (std::is_same_v<V, VD> && kCount == 2) {
      return Total::Of(hn::InterleaveLower(d, low, high), hn::InterleaveUpper(d, low, high));
    } else {
      VI even = hn::BitCast(DI(), low), odd = hn::BitCast(DI(), high);
      if constexpr (kCount <= hn::MaxLanes(d) / kBlocks) {
        SplitEvenAndOddInBlocks(even, odd);
      } else {
        SplitEvenAndOddBlocks(even, odd);
      }
      return Total::Of(hn::BitCast(d, even), hn::BitCast(d, odd));
    }
  }
}

// Collects up to kLanes vectors, each a VF or a Wide, and then finds all their totals at once. That
// takes far fewer shuffles than one vector at a time.
template <class Vector, class Total = Plus>
class ManyTotals {
 public:
  HWY_INLINE void Set(int64_t i, VF v) { vectors_[i] = v; }
  HWY_INLINE void Set(int64_t i, const Wide& v) { vectors_[i] = Total::Of(v.low, v.high); }

  // Stores the totals of the first `count` vectors, and nothing after them.
  HWY_NOINLINE void Store(int64_t count, double* totals) {
    if (count == kLanes) return Put(Totals(), totals);
    for (int64_t i = count; i < kLanes; ++i) vectors_[i] = hn::Zero(hn::DFromV<V>());
    double all[kLanes];
    Put(Totals(), all);
    for (int64_t i = 0; i < count; ++i) totals[i] = all[i];
  }

 private:
  using V = std::conditional_t<std::is_same_v<Vector, VF>, VF, VD>;

  HWY_INLINE Wide Totals() const {
    if constexpr (std::is_same_v<V, VF>) {
      return Promote(TotalOfEach<Total>(vectors_));
    } else {
      return {TotalOfEach<Total>(vectors_), TotalOfEach<Total>(vectors_ + kDoubleLanes)};
    }
  }

  V vectors_[kLanes];
};

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_TOTALS_INL_H_
