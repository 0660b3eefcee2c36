// Adding up the lanes of vectors.

#if defined(FUSENORM_KERNELS_GROUP_NORM_FOLD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_FOLD_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_FOLD_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_FOLD_INL_H_
#endif

#include <type_traits>

#include "kernels/group_norm/lanes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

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

// The sums of adjacent lanes: those of `low`, then those of `high`.
template <class V>
HWY_INLINE V AddNeighbours(V low, V high) {
  const hn::DFromV<V> d;
  return hn::ConcatEven(d, high, low) + hn::ConcatOdd(d, high, low);
}

// Of as many vectors as one has lanes. Lane i of the result is the total of vector i.
template <class V, size_t kCount = hn::MaxLanes(hn::DFromV<V>())>
HWY_INLINE V TotalOfEach(const V* vectors) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    return AddNeighbours(TotalOfEach<V, kCount / 2>(vectors),
                         TotalOfEach<V, kCount / 2>(vectors + kCount / 2));
  }
}

// Holds the lanes of up to kLanes lines' sums, each a VF or a Wide, to add them up together.
template <class Sum>
class LineSums {
 public:
  HWY_INLINE void Set(int64_t line, VF sum) { lanes_[line] = sum; }
  HWY_INLINE void Set(int64_t line, const Wide& sum) { lanes_[line] = sum.low + sum.high; }

  HWY_NOINLINE void StoreTotals(int64_t lines, double* totals) {
    if (lines == kLanes) return Put(Totals(), totals);
    for (int64_t line = lines; line < kLanes; ++line) lanes_[line] = hn::Zero(hn::DFromV<V>());
    // Another thread may have the lines that follow.
    double all[kLanes];
    Put(Totals(), all);
    for (int64_t line = 0; line < lines; ++line) totals[line] = all[line];
  }

 private:
  using V = std::conditional_t<std::is_same_v<Sum, VF>, VF, VD>;

  HWY_INLINE Wide Totals() const {
    if constexpr (std::is_same_v<V, VF>) {
      return Promote(TotalOfEach(lanes_));
    } else {
      return {TotalOfEach(lanes_), TotalOfEach(lanes_ + kDoubleLanes)};
    }
  }

  V lanes_[kLanes];
};

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_FOLD_INL_H_
