// Loads and stores of float32, float16 and bfloat16 arrays, kLanes elements at a time. A loop's
// body takes a Whole or a Partial, and so is written once for an array's middle and for its end.

#if defined(FUSENORM_KERNELS_SIMD_ACCESS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_SIMD_ACCESS_INL_H_
#undef FUSENORM_KERNELS_SIMD_ACCESS_INL_H_
#else
#define FUSENORM_KERNELS_SIMD_ACCESS_INL_H_
#endif

#include <type_traits>

#include "kernels/simd/convert-inl.h"
#include "kernels/simd/doubles-inl.h"

#include <hwy/cache_control.h>

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::simd::HWY_NAMESPACE {

// Elements as they lie in memory.
template <typename T>
using Raw = std::conditional_t<std::is_same_v<T, float>, float, uint16_t>;
template <typename T>
using DRaw = hn::Rebind<Raw<T>, DF>;
template <typename T>
using VRaw = hn::Vec<DRaw<T>>;

template <typename T>
HWY_INLINE VRaw<T> ToRaw(VF v) {
  if constexpr (std::is_same_v<T, float>) {
    return v;
  } else {
    return Narrow(DF(), T{}, v);
  }
}

// Prefetches `kCount` elements from `index` on, to the first-level cache. They may lie outside the
// array, which a prefetch allows but pointer arithmetic does not.
template <int64_t kCount, typename T>
HWY_INLINE void Prefetch(const T* array, int64_t index) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(array) + index * sizeof(T);
  for (size_t bytes = 0; bytes < kCount * sizeof(T); bytes += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(address + bytes), /*rw=*/0, /*locality=*/3);
  }
}

// Access to all of a vector's lanes.
struct Whole {
  template <typename T>
  HWY_INLINE VF Floats(const T* from) const {
    return LoadFloats(DF(), from);
  }

  template <typename T>
  HWY_INLINE Wide Doubles(const T* from) const {
    // Beyond 128 bits, loading the halves apart is quicker than splitting a vector.
    if constexpr (kLanes == 4) return Promote(Floats(from));
    return {hn::PromoteTo(DD(), LoadFloats(DHalf(), from)),
            hn::PromoteTo(DD(), LoadFloats(DHalf(), from + kDoubleLanes))};
  }

  HWY_INLINE VF ZeroTheRest(VF v) const { return v; }
  HWY_INLINE Wide ZeroTheRest(const Wide& v) const { return v; }

  template <typename T>
  HWY_INLINE void Store(VRaw<T> v, T* to) const {
    hn::StoreU(v, DRaw<T>(), reinterpret_cast<Raw<T>*>(to));
  }
};

// Copies from 2 to 2 * kPiece bytes as two pieces of a fixed size, which may overlap.
template <size_t kPiece>
HWY_INLINE void CopyPart(const void* from, size_t bytes, void* to) {
  if constexpr (kPiece > 2) {
    if (bytes < kPiece) return CopyPart<kPiece / 2>(from, bytes, to);
  }
  const size_t last = bytes - kPiece;
  hwy::CopyBytes<kPiece>(static_cast<const uint8_t*>(from), static_cast<uint8_t*>(to));
  hwy::CopyBytes<kPiece>(static_cast<const uint8_t*>(from) + last,
                         static_cast<uint8_t*>(to) + last);
}

// Reads only `count` elements, and gives 0 for the rest. Few vectors need this, and inlining it
// would make the loops that might need it far larger.
template <typename T>
[[gnu::pure]] static HWY_NOINLINE VF LoadFew(const T* from, int64_t count) {
  T copy[kLanes] = {};
  CopyPart<sizeof(copy) / 2>(from, count * sizeof(T), copy);
  return LoadFloats(DF(), copy);
}

// Access to the first `count` lanes of a vector, which may be all of them. The rest load as 0.
class Partial {
 public:
  // `readable` elements may be read. If they fill a vector, a target without masks saves a copy.
  HWY_INLINE Partial(int64_t count, int64_t readable)
      : count_(HWY_MIN(count, kLanes)), readable_(readable) {}

  template <typename T>
  HWY_INLINE VF Floats(const T* from) const {
    if constexpr (FUSENORM_HAS_MASKS) {
      const DRaw<T> d;
      const auto raw =
          hn::MaskedLoad(hn::FirstN(d, count_), d, reinterpret_cast<const Raw<T>*>(from));
      if constexpr (std::is_same_v<T, float>) {
        return raw;
      } else {
        return Widen(DF(), T{}, raw);
      }
    } else if (HWY_UNLIKELY(readable_ < kLanes)) {
      return LoadFew(from, count_);
    }
    return hn::IfThenElseZero(hn::FirstN(DF(), count_), LoadFloats(DF(), from));
  }

  template <typename T>
  HWY_INLINE Wide Doubles(const T* from) const {
    return Promote(Floats(from));
  }

  // Clears the other lanes again, after arithmetic that made something of their zeros.
  HWY_INLINE VF ZeroTheRest(VF v) const { return hn::IfThenElseZero(hn::FirstN(DF(), count_), v); }
  HWY_INLINE Wide ZeroTheRest(const Wide& v) const {
    const int64_t in_high = HWY_MAX(count_ - kDoubleLanes, 0);
    return {hn::IfThenElseZero(hn::FirstN(DD(), count_ - in_high), v.low),
            hn::IfThenElseZero(hn::FirstN(DD(), in_high), v.high)};
  }

  template <typename T>
  HWY_INLINE void Store(VRaw<T> v, T* to) const {
    const DRaw<T> d;
    if constexpr (FUSENORM_HAS_MASKS) {
      hn::BlendedStore(v, hn::FirstN(d, count_), d, reinterpret_cast<Raw<T>*>(to));
    } else if (count_ == kLanes) {
      Whole().Store(v, to);
    } else {
      Raw<T> copy[kLanes];
      hn::StoreU(v, d, copy);
      CopyPart<sizeof(copy) / 2>(copy, count_ * sizeof(T), to);
    }
  }

 private:
  int64_t count_;
  int64_t readable_;
};

}  // namespace fusenorm::internal::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_SIMD_ACCESS_INL_H_
