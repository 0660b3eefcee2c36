// The vector types of the GroupNorm kernels.

#if defined(FUSENORM_KERNELS_GROUP_NORM_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_LANES_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_LANES_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_LANES_INL_H_
#endif

#include "kernels/group_norm/kernels.h"
#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

using DHalf = hn::Half<DF>;

inline constexpr int64_t kLanes = HWY_LANES(float);
inline constexpr int64_t kDoubleLanes = kLanes / 2;
static_assert(kLanes <= kMaxLanes);

// As many doubles as a VF has floats.
struct Wide {
  VD low;
  VD high;
};

HWY_INLINE Wide Promote(VF v) {
  return {hn::PromoteTo(DD(), hn::LowerHalf(DHalf(), v)),
          hn::PromoteTo(DD(), hn::UpperHalf(DHalf(), v))};
}

HWY_INLINE VF Demote(const Wide& v) {
  return hn::Combine(DF(), hn::DemoteTo(DHalf(), v.high), hn::DemoteTo(DHalf(), v.low));
}

HWY_INLINE Wide operator+(const Wide& a, const Wide& b) { return {a.low + b.low, a.high + b.high}; }
HWY_INLINE Wide operator-(const Wide& a, const Wide& b) { return {a.low - b.low, a.high - b.high}; }
HWY_INLINE Wide operator*(const Wide& a, const Wide& b) { return {a.low * b.low, a.high * b.high}; }
HWY_INLINE Wide MulAdd(const Wide& a, const Wide& b, const Wide& c) {
  return {hn::MulAdd(a.low, b.low, c.low), hn::MulAdd(a.high, b.high, c.high)};
}

// The same as sum + term. AMD's adders are kept busy by the conversions to float64, so this gives
// the addition to a multiplier.
HWY_INLINE Wide AddBesideConversions(const Wide& sum, const Wide& term) {
#if HWY_ARCH_X86 && HWY_NATIVE_FMA
  VD one = hn::Set(DD(), 1);
  asm("" : "+v"(one.raw));  // or the compiler would drop the multiplication
  return MulAdd(term, {one, one}, sum);
#else
  return sum + term;
#endif
}

HWY_INLINE VD Splat(double value) { return hn::Set(DD(), value); }
HWY_INLINE VD Get(const double* from) { return hn::LoadU(DD(), from); }
HWY_INLINE Wide GetWide(const double* from) { return {Get(from), Get(from + kDoubleLanes)}; }
HWY_INLINE void Put(VD v, double* to) { hn::StoreU(v, DD(), to); }
HWY_INLINE void Put(VD v, float* to) { hn::StoreU(hn::DemoteTo(DHalf(), v), DHalf(), to); }
HWY_INLINE void Put(const Wide& v, double* to) {
  Put(v.low, to);
  Put(v.high, to + kDoubleLanes);
}

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_LANES_INL_H_
