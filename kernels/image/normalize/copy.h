// Copies many short runs of bytes, to bring pixels and values into the order of patches.

#ifndef FUSENORM_KERNELS_IMAGE_NORMALIZE_COPY_H_
#define FUSENORM_KERNELS_IMAGE_NORMALIZE_COPY_H_

#include <cstdint>

#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

// Runs of one length, laid out by two nested loops.
struct RunsCopy {
  struct Loop {
    int64_t count;
    int64_t from_step;  // in bytes
    int64_t to_step;
  };

  const uint8_t* from;
  uint8_t* to;
  int64_t bytes;  // of a run
  Loop outer;
  Loop inner;
  bool stream;  // allows non-temporal stores, which need a FinishStreaming() after the last call
};

struct CopyKernels {
  void (*copy)(const RunsCopy& runs);
  // A streamed copy writes the cache lines at the ends of its runs with ordinary stores. Fetching
  // those a little earlier takes 20% off a call with patches of 14 pixels (Zen 3).
  void (*prefetch_ends)(const RunsCopy& runs);
};

extern const CopyKernels kCopyReference;
extern const PerTarget<const CopyKernels*> kCopyKernels;

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_NORMALIZE_COPY_H_
