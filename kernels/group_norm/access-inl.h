// How the GroupNorm loops read and write a tensor: a float vector's worth of elements at a time.

#if defined(FUSENORM_KERNELS_GROUP_NORM_ACCESS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_GROUP_NORM_ACCESS_INL_H_
#undef FUSENORM_KERNELS_GROUP_NORM_ACCESS_INL_H_
#else
#define FUSENORM_KERNELS_GROUP_NORM_ACCESS_INL_H_
#endif

#include <cstring>
#include <type_traits>

#include "kernels/group_norm/kernels.h"
#include "kernels/group_norm/lanes-inl.h"
#include "kernels/simd/convert-inl.h"

#include <hwy/cache_control.h>

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

// Elements as they lie in memory.
template <typename T>
using Raw = std::conditional_t<std::is_same_v<T, float>, float, uint16_t>;
template <typename T>
using DRaw = hn::Rebind<Raw<T>, DF>;
template <typename T>
using VRaw = hn::Vec<DRaw<T>>;

template <typename T>
HWY_INLINE VF FromRaw(VRaw<T> raw) {
  if constexpr (std::is_same_v<T, float>) {
    return raw;
  } else {
    return Widen(DF(), T{}, raw);
  }
}

template <typename T>
HWY_INLINE VRaw<T> ToRaw(VF v) {
  if constexpr (std::is_same_v<T, float>) {
    return v;
  } else {
    return Narrow(DF(), T{}, v);
  }
}

// Prefetches `kCount` elements from `index` on, to the second-level cache. They may lie outside the
// tensor, which a prefetch allows but pointer arithmetic does not.
template <int64_t kCount, typename T>
HWY_INLINE void Prefetch(const T* tensor, int64_t index) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(tensor) + index * sizeof(T);
  for (size_t bytes = 0; bytes < kCount * sizeof(T); bytes += kCacheLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(address + bytes), /*rw=*/0, /*locality=*/2);
  }
}

// While a loop goes down a block of rows strip by strip, this goes through the next block: in order
// if the rows are contiguous, and otherwise in step, to keep off the columns of other threads.
template <int64_t kStep>
class NextBlock {
 public:
  HWY_INLINE NextBlock(const Panel& panel, int64_t top, int64_t bottom, int64_t column)
      : index_(bottom * panel.stride + column * (panel.stride == panel.length ? bottom - top : 1)),
        step_(panel.stride == panel.length ? kStep : panel.stride) {}

  template <typename T>
  HWY_INLINE void Fetch(const T* tensor) const {
    Prefetch<kStep>(tensor, index_);
  }
  HWY_INLINE void Advance() { index_ += step_; }

 private:
  int64_t index_;
  int64_t step_;
};

// Access to a whole vector.
struct Whole {
  template <typename T>
  HWY_INLINE VF Floats(const T* from) const {
    return LoadFloats(DF(), from);
  }

  template <typename T>
  HWY_INLINE Wide Doubles(const T* from) const {
    // Beyond 128 bits, loading the halves apart is quicker than splitting a vector.
    if constexpr (kLanes == 4) {
      return Promote(Floats(from));
    } else {
      return {hn::PromoteTo(DD(), LoadFloats(DHalf(), from)),
              hn::PromoteTo(DD(), LoadFloats(DHalf(), from + kDoubleLanes))};
    }
  }

  HWY_INLINE Wide ZeroTheRest(const Wide& v) const { return v; }
};

// Access to the first `count` lanes of a vector, which may be all of them. The rest load as 0.
class Partial {
 public:
  // `readable` elements may be read, which saves a copy on targets that cannot mask a load.
  HWY_INLINE Partial(int64_t count, int64_t readable)
      : count_(HWY_MIN(count, kLanes)), readable_(readable) {}

  template <typename T>
  HWY_INLINE VF Floats(const T* from) const {
    const DRaw<T> d;
    const auto* raw = reinterpret_cast<const Raw<T>*>(from);
    if constexpr (kHasMasks) {
      return FromRaw<T>(hn::MaskedLoad(hn::FirstN(d, count_), d, raw));
    } else {
      Raw<T> copy[kLanes];
      if (HWY_UNLIKELY(readable_ < kLanes)) {
        hn::StoreU(hn::Zero(d), d, copy);
        CopyPart<sizeof(copy) / 2>(raw, count_ * sizeof(T), copy);
        raw = copy;
      }
      return hn::IfThenElseZero(hn::FirstN(DF(), count_), FromRaw<T>(hn::LoadU(d, raw)));
    }
  }

  template <typename T>
  HWY_INLINE Wide Doubles(const T* from) const {
    return Promote(Floats(from));
  }

  HWY_INLINE Wide ZeroTheRest(const Wide& v) const {
    const int64_t in_high = HWY_MAX(count_ - kDoubleLanes, 0);
    return {hn::IfThenElseZero(hn::FirstN(DD(), count_ - in_high), v.low),
            hn::IfThenElseZero(hn::FirstN(DD(), in_high), v.high)};
  }

  template <typename T>
  HWY_INLINE void Store(VRaw<T> v, T* to) const {
    const DRaw<T> d;
    auto* raw = reinterpret_cast<Raw<T>*>(to);
    if constexpr (kHasMasks) {
      hn::BlendedStore(v, hn::FirstN(d, count_), d, raw);
    } else if (count_ == kLanes) {
      hn::StoreU(v, d, raw);
    } else {
      Raw<T> copy[kLanes];
      hn::StoreU(v, d, copy);
      CopyPart<sizeof(copy) / 2>(copy, count_ * sizeof(T), raw);
    }
  }

 private:
  static constexpr bool kHasMasks = HWY_TARGET == HWY_AVX3;

  // Copies from 2 to 2 * kPiece bytes as two pieces, which may overlap.
  template <size_t kPiece>
  static HWY_INLINE void CopyPart(const void* from, size_t bytes, void* to) {
    if constexpr (kPiece > 2) {
      if (bytes < kPiece) return CopyPart<kPiece / 2>(from, bytes, to);
    }
    const size_t last = bytes - kPiece;
    hwy::CopyBytes<kPiece>(static_cast<const uint8_t*>(from), static_cast<uint8_t*>(to));
    hwy::CopyBytes<kPiece>(static_cast<const uint8_t*>(from) + last,
                           static_cast<uint8_t*>(to) + last);
  }

  int64_t count_;
  int64_t readable_;
};

// How many elements may be read from `index` in a line. Other threads may be writing between the
// lines of a panel, and after it.
HWY_INLINE int64_t Readable(const Panel& panel, int64_t line, int64_t index) {
  return (panel.stride == panel.length ? panel.lines - line : 1) * panel.length - index;
}

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_GROUP_NORM_ACCESS_INL_H_
