#include "kernels/group_norm/column_kernels.h"
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/group_norm/column_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/group_norm/access-inl.h"
#include "kernels/group_norm/columns-inl.h"
#include "kernels/simd/totals-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {
namespace {

// Clears the lanes from `remaining` on.
HWY_INLINE VD Within(int64_t remaining, VD v) {
  return hn::IfThenElseZero(hn::FirstN(DD(), HWY_MIN(remaining, kDoubleLanes)), v);
}

HWY_INLINE double Total(VD v) { return hn::GetLane(hn::SumOfLanes(DD(), v)); }

HWY_INLINE VD OneIf(hn::Mask<DD> mask) { return hn::IfThenElseZero(mask, Splat(1)); }

template <typename T>
bool WidenFrom(const T* from, int64_t count, double* to) {
  auto moderate = hn::FirstN(DF(), kLanes);
  for (int64_t i = 0; i < count; i += kLanes) {
    const VF values = count - i >= kLanes ? Whole().Floats(from + i)
                                          : Partial(count - i, count - i).Floats(from + i);
    moderate = hn::And(moderate, hn::Abs(values) < hn::Set(DF(), 0x1p60f));
    Put(Promote(values), to + i);
  }
  return hn::AllTrue(DF(), moderate);
}

bool WidenAny(DType dtype, const void* from, int64_t count, double* to) {
  if (dtype == DType::kF32) return WidenFrom(static_cast<const float*>(from), count, to);
  if (dtype == DType::kF16) return WidenFrom(static_cast<const F16*>(from), count, to);
  return WidenFrom(static_cast<const BF16*>(from), count, to);
}

template <typename T>
void NarrowTo(const double* from, int64_t count, T* to) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const VF values = Demote(GetWide(from + i));
    Partial(count - i, 0).Store(ToRaw<T>(values), to + i);
  }
}

void NarrowAny(const double* from, int64_t count, DType dtype, void* to) {
  if (dtype == DType::kF32) return NarrowTo(from, count, static_cast<float*>(to));
  if (dtype == DType::kF16) return NarrowTo(from, count, static_cast<F16*>(to));
  NarrowTo(from, count, static_cast<BF16*>(to));
}

HWY_INLINE VD Term(const double* values, const double* factors, int64_t i) {
  return factors == nullptr ? Get(values + i) : Get(values + i) * Get(factors + i);
}

HWY_INLINE double ScalarTerm(const double* values, const double* factors, int64_t i) {
  return factors == nullptr ? values[i] : values[i] * factors[i];
}

void Accumulate(const double* values, int64_t count, double* totals) {
  int64_t i = 0;
  for (; i + kDoubleLanes <= count; i += kDoubleLanes)
    Put(Get(totals + i) + Get(values + i), totals + i);
  for (; i < count; ++i) totals[i] += values[i];
}

HWY_INLINE VD SumOfFew(const double* values, const double* factors, int64_t begin, int64_t end) {
  VD sum = hn::Zero(DD());
  for (; begin + kDoubleLanes <= end; begin += kDoubleLanes) sum += Term(values, factors, begin);
  if (begin < end) sum += Within(end - begin, Term(values, factors, begin));
  return sum;
}

// Rounding errors grow with the length of a sum, so a longer one is halved.
constexpr int64_t kLongestSum = 256;

double SumOfMany(const double* values, const double* factors, int64_t begin, int64_t end) {
  if (end - begin <= kLongestSum) return Total(SumOfFew(values, factors, begin, end));
  const int64_t middle = begin + RoundUp((end - begin) / 2, kDoubleLanes);
  return SumOfMany(values, factors, begin, middle) + SumOfMany(values, factors, middle, end);
}

void SumChannels(const Groups& groups, const double* values, const double* factors,
                 GroupValue which) {
  double* sums = groups.values[which];
  const int64_t count = groups.count;
  const int64_t size = groups.channels;
  if (size == 1) {
    for (int64_t i = 0; i < count; i += kDoubleLanes) Put(Term(values, factors, i), sums + i);
  } else if (size == 2) {
    for (int64_t i = 0; i < count; i += kDoubleLanes) {
      Put(AddNeighbours(Term(values, factors, 2 * i), Term(values, factors, 2 * i + kDoubleLanes)),
          sums + i);
    }
  } else if (size == 3) {
    for (int64_t i = 0; i < count; ++i) {
      sums[i] = ScalarTerm(values, factors, 3 * i) + ScalarTerm(values, factors, 3 * i + 1) +
                ScalarTerm(values, factors, 3 * i + 2);
    }
  } else if (size <= kLongestSum) {
    for (int64_t first = 0; first < count; first += kDoubleLanes) {
      VD lanes[kDoubleLanes];
      for (int64_t i = 0; i < kDoubleLanes; ++i) {
        const int64_t begin = (first + i) * size;
        lanes[i] = first + i < count ? SumOfFew(values, factors, begin, begin + size) : Splat(0);
      }
      Put(TotalOfEach(lanes), sums + first);
    }
  } else {
    for (int64_t i = 0; i < count; ++i)
      sums[i] = SumOfMany(values, factors, i * size, (i + 1) * size);
  }
}

void FindReaches(int64_t size, int64_t groups, GroupReach* reaches) {
  uint32_t group = 0;
  int64_t left = size;
  for (int64_t i = 0; i < RoundUp(size * groups, kLanes); i += kDoubleLanes) {
    *reaches++ = {group, GroupPatterns::Find(size, left)};
    for (left -= kDoubleLanes; left <= 0; left += size) ++group;
  }
}

template <typename F>
void SpreadTo(const Groups& groups, GroupValue which, const double* factors, F* channels) {
  const double* values = groups.values[which];
  const int64_t count = groups.count * groups.channels;
  const GroupReach* reach = groups.reaches;
  for (int64_t i = 0; i < count; i += kDoubleLanes, ++reach) {
    const VD value = Spread(values, *reach);
    Put(factors == nullptr ? value : value * Get(factors + i), channels + i);
  }
}

struct MeanAndVariance {
  VD mean;
  VD variance;
};

// These divide, so that the moments of equal values are exact.
HWY_INLINE MeanAndVariance MomentsAt(const Groups& groups, int64_t i) {
  const VD mean = Get(groups.values[kFirstSum] + i) / Splat(groups.elements);
  const VD variance = Get(groups.values[kSecondSum] + i) / Splat(groups.elements) - mean * mean;
  return {mean, hn::IfThenZeroElse(variance < Splat(0), variance)};
}

bool FindMoments(const Groups& groups, double most_mean2_per_variance) {
  VD inaccurate = Splat(0);
  for (int64_t i = 0; i < groups.count; i += kDoubleLanes) {
    const auto [mean, variance] = MomentsAt(groups, i);
    const auto lost_digits = mean * mean > variance * Splat(most_mean2_per_variance);
    Put(mean, groups.values[kMean] + i);
    Put(variance, groups.values[kVariance] + i);
    Put(hn::IfThenElseZero(lost_digits, mean), groups.values[kGroupPivot] + i);
    inaccurate += Within(groups.count - i, OneIf(lost_digits));
  }
  return Total(inaccurate) != 0;
}

void RefineMoments(const Groups& groups) {
  for (int64_t i = 0; i < groups.count; i += kDoubleLanes) {
    const auto [mean, variance] = MomentsAt(groups, i);
    Put(Get(groups.values[kGroupPivot] + i) + mean, groups.values[kMean] + i);
    Put(variance, groups.values[kVariance] + i);
  }
}

// Within these limits no float32 coefficient overflows or underflows. A flat group takes doubles so
// that its result is exactly beta. Every comparison fails for NaN.
int64_t FindScales(const Groups& groups) {
  VD count = Splat(0);
  for (int64_t i = 0; i < groups.count; i += kDoubleLanes) {
    const VD mean = Get(groups.values[kMean] + i);
    const VD variance = Get(groups.values[kVariance] + i);
    const VD padded = variance + Splat(groups.epsilon);
    const auto in_range = hn::And(padded > Splat(0x1p-64), padded < Splat(0x1p64));
    const auto ordinary = hn::And(in_range, mean * mean < variance * Splat(0x1p32));
    const VD needs_doubles = OneIf(hn::Not(ordinary));
    Put(Splat(1) / hn::Sqrt(padded), groups.values[kGroupScale] + i);
    Put(needs_doubles, groups.values[kNeedsDoubles] + i);
    count += Within(groups.count - i, needs_doubles);
  }
  return static_cast<int64_t>(Total(count));
}

void AnchorAtZero(const Groups& groups, const double* gammas, const double* betas, double factor,
                  Table<float> floats) {
  const Table<double> values = groups.values;
  const int64_t count = groups.count * groups.channels;
  const GroupReach* reach = groups.reaches;
  for (int64_t i = 0; i < count; i += kDoubleLanes, ++reach) {
    const VD mean = Spread(values[kMean], *reach);
    const VD scale = Spread(values[kGroupScale], *reach) * Get(gammas + i);
    const VD beta = Get(betas + i);
    // If y is 0 nowhere near the data, as when gamma is 0, the mean will do.
    const VD distance = beta / scale;
    const VD root = mean - hn::IfThenElseZero(hn::Abs(distance) < Splat(0x1p80), distance);
    const auto anchor = hn::DemoteTo(DHalf(), root);
    const VD offset = hn::MulAdd(hn::PromoteTo(DD(), anchor) - mean, scale, beta);
    hn::StoreU(anchor, DHalf(), floats[kAnchor] + i);
    Put(scale * Splat(factor), floats[kScale] + i);
    Put(offset * Splat(factor), floats[kOffset] + i);
  }
}

void FindPivots(const Groups& groups) {
  for (int64_t i = 0; i < groups.count; i += kDoubleLanes) {
    const VD mean = Get(groups.values[kMean] + i);
    // Adding this rounds to a power of two between a quarter and a half of the deviation.
    const VD rounder = hn::Sqrt(Get(groups.values[kVariance] + i)) * Splat(0x1p51);
    const VD pivot = hn::PromoteTo(DD(), hn::DemoteTo(DHalf(), (mean + rounder) - rounder));
    Put(pivot, groups.values[kGroupPivot] + i);
    Put(pivot - mean, groups.values[kPivotGap] + i);
  }
}

void FindSlopes(const Groups& groups) {
  for (int64_t i = 0; i < groups.count; i += kDoubleLanes) {
    const VD scale = Get(groups.values[kGroupScale] + i);
    const VD plain = Get(groups.values[kFirstSum] + i);
    const VD about_mean =
        Get(groups.values[kSecondSum] + i) + Get(groups.values[kSumGap] + i) * plain;
    Put(plain / Splat(groups.elements) * scale, groups.values[kGroupShift] + i);
    Put(about_mean / Splat(groups.elements) * scale * scale * scale,
        groups.values[kGroupSlope] + i);
  }
}

int64_t CheckCancellation(const Groups& groups, double most_cancellation) {
  const VD elements = Splat(groups.elements);
  VD count = Splat(0);
  for (int64_t i = 0; i < groups.count; i += kDoubleLanes) {
    const VD variance = Get(groups.values[kVariance] + i);
    const VD scale = Get(groups.values[kGroupScale] + i);
    const VD shift = Get(groups.values[kGroupShift] + i);
    const VD slope = Get(groups.values[kGroupSlope] + i);
    // The mean of dx², which its largest value cannot be below.
    const VD mean_square = Get(groups.values[kThirdSum] + i) * scale * scale / elements -
                           shift * shift - slope * slope * (variance + Splat(2 * groups.epsilon));
    // No x is further from the mean than the root of all the squared distances.
    const VD largest_term = hn::Abs(shift) + hn::Abs(slope) * hn::Sqrt(variance * elements);
    const VD least_square =
        largest_term * largest_term / Splat(most_cancellation * most_cancellation);
    const auto in_range = hn::And(mean_square > Splat(0x1p-120), mean_square < Splat(0x1p120));
    const auto accurate =
        hn::Or(hn::And(in_range, mean_square > least_square), largest_term == Splat(0));
    const VD needs_doubles =
        hn::IfThenElse(accurate, Get(groups.values[kNeedsDoubles] + i), Splat(1));
    Put(needs_doubles, groups.values[kNeedsDoubles] + i);
    count += Within(groups.count - i, needs_doubles);
  }
  return static_cast<int64_t>(Total(count));
}

void AccumulateDgamma(const Groups& groups, Table<double> sums, double* dgamma) {
  const Table<double> values = groups.values;
  const int64_t count = groups.count * groups.channels;
  const GroupReach* reach = groups.reaches;
  for (int64_t i = 0; i < count; i += kDoubleLanes, ++reach) {
    const VD about_mean = Get(sums[1] + i) + Spread(values[kSumGap], *reach) * Get(sums[0] + i);
    const VD terms = about_mean * Spread(values[kGroupScale], *reach);
    if (i + kDoubleLanes <= count) {
      Put(Get(dgamma + i) + terms, dgamma + i);
    } else {
      double last[kDoubleLanes];
      Put(terms, last);
      for (int64_t lane = 0; lane < count - i; ++lane) dgamma[i + lane] += last[lane];
    }
  }
}

constexpr ColumnKernels kKernels = {
    &WidenAny,         &NarrowAny,       &Accumulate,  &SumChannels,       &FindReaches,
    &SpreadTo<double>, &SpreadTo<float>, &FindMoments, &RefineMoments,     &FindScales,
    &AnchorAtZero,     &FindPivots,      &FindSlopes,  &CheckCancellation, &AccumulateDgamma,
};

}  // namespace
}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal {
const PerTarget<const ColumnKernels*> kColumnKernels = FUSENORM_PER_TARGET(kKernels, nullptr);
}  // namespace fusenorm::internal
#endif
