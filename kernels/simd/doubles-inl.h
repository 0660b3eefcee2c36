// Float64 arithmetic on as many values as a float vector holds.

#if defined(FUSENORM_KERNELS_SIMD_DOUBLES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_DOUBLES_INL_H_
#undef FUSENORM_KERNELS_SIMD_DOUBLES_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_DOUBLES_INL_H_
#endif

#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

using DHalf = hn::Half<DF>;  // as many floats as a VD has doubles
inline constexpr int kDoubleLanes = kLanes / 2;

// A VF's lanes as doubles.
struct Wide {
  VD low;
  VD high;
};

HWY_INLINE Wide Promote(const Wide& v) { return v; }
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

// sum + term, computed as term * 1 + sum. On AMD's CPUs the adders also convert to float64, so a
// loop that converts much leaves the multipliers idle. On Zen 5 this speeds GroupNorm's float16
// forward call up by 6 to 9% with AVX-512, and by 0 to 8% with AVX2.
HWY_INLINE Wide AddOnMultiplier(const Wide& sum, const Wide& term) {
#if HWY_ARCH_X86 && FUSENORM_HAS_FMA
  const VD one = InRegister(hn::Set(DD(), 1));  // or the compiler would drop the multiplication
  return MulAdd(term, {one, one}, sum);
#else
  return sum + term;
#endif
}

// Short names for broadcasts, and for unaligned loads and stores.
HWY_INLINE VD Splat(double value) { return hn::Set(DD(), value); }
HWY_INLINE VD Get(const double* from) { return hn::LoadU(DD(), from); }
HWY_INLINE Wide GetWide(const double* from) { return {Get(from), Get(from + kDoubleLanes)}; }
HWY_INLINE void Put(VD v, double* to) { hn::StoreU(v, DD(), to); }
HWY_INLINE void Put(VD v, float* to) { hn::StoreU(hn::DemoteTo(DHalf(), v), DHalf(), to); }
HWY_INLINE void Put(const Wide& v, double* to) {
  Put(v.low, to);
  Put(v.high, to + kDoubleLanes);
}

// A mask of the lanes that still lie in an array of which `remaining` values are left.
HWY_INLINE hn::Mask<DD> LanesWithin(int64_t remaining) {
  return hn::FirstN(DD(), HWY_MIN(remaining, kDoubleLanes));
}

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_DOUBLES_INL_H_
