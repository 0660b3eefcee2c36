#include "kernels/image/normalize/copy.h"

#include <algorithm>
#include <cstring>

#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/normalize/copy.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

constexpr int64_t kLineBytes = 64;  // of the cache

template <int kBytes>
HWY_INLINE void CopyPiece(const uint8_t* from, uint8_t* to, int64_t offset) {
  const hn::FixedTag<uint8_t, kBytes> d;
  hn::StoreU(hn::LoadU(d, from + offset), d, to + offset);
}

// For a run of one to two pieces, which overlap.
template <int kBytes>
HWY_INLINE void CopyShortRun(const uint8_t* from, uint8_t* to, int64_t bytes) {
  CopyPiece<kBytes>(from, to, 0);
  CopyPiece<kBytes>(from, to, bytes - kBytes);
}

HWY_INLINE int64_t BytesToMultiple(const uint8_t* address, uintptr_t multiple) {
  return static_cast<int64_t>((0 - reinterpret_cast<uintptr_t>(address)) % multiple);
}

// For a run of a vector or more. The stores between its first and its last are aligned.
HWY_INLINE void CopyLongRun(const uint8_t* from, uint8_t* to, int64_t bytes) {
  constexpr int kBytes = FUSENORM_VECTOR_BYTES;
  CopyPiece<kBytes>(from, to, 0);
#pragma GCC unroll 4
  for (int64_t i = 1 + BytesToMultiple(to + 1, kBytes); i < bytes - kBytes; i += kBytes)
    CopyPiece<kBytes>(from, to, i);
  CopyPiece<kBytes>(from, to, bytes - kBytes);
}

// Only whole cache lines can be streamed quickly. Those at its ends are shared with other runs.
HWY_INLINE void StreamRun(const uint8_t* from, uint8_t* to, int64_t bytes) {
  const int64_t head = std::min(BytesToMultiple(to, kLineBytes), bytes);
  const int64_t tail = bytes - (bytes - head) % kLineBytes;
  if (head > 0) std::memcpy(to, from, static_cast<size_t>(head));
  for (int64_t i = head; i < tail; i += FUSENORM_VECTOR_BYTES)
    hn::Stream(hn::LoadU(DB(), from + i), DB(), to + i);
  if (tail < bytes) std::memcpy(to + tail, from + tail, static_cast<size_t>(bytes - tail));
}

template <void (&kAction)(const uint8_t*, uint8_t*, int64_t)>
void ForEachRun(const RunsCopy& given) {
  const RunsCopy runs = given;
  for (int64_t i = 0; i < runs.outer.count; ++i) {
    for (int64_t j = 0; j < runs.inner.count; ++j) {
      kAction(runs.from + i * runs.outer.from_step + j * runs.inner.from_step,
              runs.to + i * runs.outer.to_step + j * runs.inner.to_step, runs.bytes);
    }
  }
}

void Copy(const RunsCopy& runs) {
  constexpr int kWide = std::min(FUSENORM_VECTOR_BYTES, 32);
  if (runs.bytes < 16) return kCopyReference.copy(runs);
  if (runs.bytes <= 32) return ForEachRun<CopyShortRun<16>>(runs);
  if (runs.bytes <= 2 * kWide) return ForEachRun<CopyShortRun<kWide>>(runs);
  if (runs.stream && FUSENORM_HAS_STREAMING_STORES) return ForEachRun<StreamRun>(runs);
  ForEachRun<CopyLongRun>(runs);
}

HWY_INLINE void PrefetchEndsOfRun(const uint8_t* /*from*/, uint8_t* to, int64_t bytes) {
  for (const uint8_t* end : {to, to + bytes}) {
    if (BytesToMultiple(end, kLineBytes) != 0) __builtin_prefetch(end, /*rw=*/1);
  }
}

constexpr CopyKernels kKernels = {&Copy, &ForEachRun<PrefetchEndsOfRun>};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const CopyKernels*> kCopyKernels = FUSENORM_PER_TARGET(kKernels, &kCopyReference);

}  // namespace fusenorm::internal::image
#endif
