#include "kernels/image/normalize/copy.h"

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

// A run is at least a piece long. Its last piece overlaps the one before.
template <int kPieceBytes>
HWY_INLINE void CopyRun(const uint8_t* from, uint8_t* to, int64_t bytes) {
  const hn::FixedTag<uint8_t, kPieceBytes> d;
  const int64_t last = bytes - kPieceBytes;
  for (int64_t i = 0; i < last; i += kPieceBytes) hn::StoreU(hn::LoadU(d, from + i), d, to + i);
  hn::StoreU(hn::LoadU(d, from + last), d, to + last);
}

HWY_INLINE void StreamRun(const uint8_t* from, uint8_t* to, int64_t bytes) {
  const hn::FixedTag<uint8_t, 16> d;
  for (int64_t i = 0; i < bytes; i += 16) hn::Stream(hn::LoadU(d, from + i), d, to + i);
}

template <void (&kCopyRun)(const uint8_t*, uint8_t*, int64_t)>
void CopyEach(const RunsCopy& given) {
  const RunsCopy runs = given;
  for (int64_t i = 0; i < runs.outer.count; ++i) {
    for (int64_t j = 0; j < runs.inner.count; ++j) {
      kCopyRun(runs.from + i * runs.outer.from_step + j * runs.inner.from_step,
               runs.to + i * runs.outer.to_step + j * runs.inner.to_step, runs.bytes);
    }
  }
}

void Copy(const RunsCopy& runs) {
  if (FUSENORM_HAS_STREAMING_STORES && runs.stream) return CopyEach<StreamRun>(runs);
  if (runs.bytes >= FUSENORM_VECTOR_BYTES) return CopyEach<CopyRun<FUSENORM_VECTOR_BYTES>>(runs);
  runs.bytes >= 16 ? CopyEach<CopyRun<16>>(runs) : kCopyReference.copy(runs);
}

constexpr CopyKernels kKernels = {&Copy};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const CopyKernels*> kCopyKernels = FUSENORM_PER_TARGET(kKernels, &kCopyReference);

}  // namespace fusenorm::internal::image
#endif
