// The effects that give each pixel a new colour from its old one, and for some kinds from
// statistics of the whole window: brightness, contrast, saturation, hue, grayscale, invert,
// autocontrast, equalize, posterize, solarize and solarize_add.

#ifndef FUSENORM_KERNELS_IMAGE_COLOUR_COLOUR_H_
#define FUSENORM_KERNELS_IMAGE_COLOUR_COLOUR_H_

#include "fusenorm/effects.h"
#include "fusenorm/types.h"
#include "kernels/image/window.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

struct ColourKernels {
  // Applies the effects in order and in place, in as few passes as their statistics allow.
  void (*apply)(Span<const Effect> effects, const Window& window);
};

extern const ColourKernels kColourReference;
extern const PerTarget<const ColourKernels*> kColourKernels;

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_COLOUR_COLOUR_H_
