// The effects that move pixels. Each reads one window, and writes another of the same size.

#ifndef FUSENORM_KERNELS_IMAGE_WARP_WARP_H_
#define FUSENORM_KERNELS_IMAGE_WARP_WARP_H_

#include <cstdint>

#include "fusenorm/effects.h"
#include "kernels/image/window.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

// Of `work`, which is aligned to 64 bytes. It is enough for every target.
int64_t AffineWorkBytes(const Effect& effect, Size size);

struct WarpKernels {
  void (*flip)(const Window& from, const Window& to);
  void (*affine)(const Effect& effect, const Window& from, const Window& to, uint8_t* work);
};

extern const WarpKernels kWarpReference;
extern const PerTarget<const WarpKernels*> kWarpKernels;

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_WARP_WARP_H_
