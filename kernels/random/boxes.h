// Random boxes with torchvision's distributions. They use IEEE's basic operations alone, so every
// platform draws the same ones.

#ifndef FUSENORM_KERNELS_RANDOM_BOXES_H_
#define FUSENORM_KERNELS_RANDOM_BOXES_H_

#include "fusenorm/steps.h"
#include "kernels/random/stream.h"

namespace fusenorm::internal {

// A box's share of the area is uniform over `scale`, and its aspect log-uniform over `ratio`.
struct BoxDistribution {
  BoxDistribution() = default;
  BoxDistribution(Range area_share, Range aspect);

  Range scale;
  Range ratio;
  Range log_ratio;
};

// `ratio` is width over height.
Rect DrawResizedCrop(const BoxDistribution& distribution, Size image, RandomStream& random);

// `ratio` is height over width. Empty if no try fits.
Rect DrawErasedBox(const BoxDistribution& distribution, Size image, RandomStream& random);

// Uniform over the places in `image` where `box` fits.
Rect DrawPlace(Size box, Size image, RandomStream& random);

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_RANDOM_BOXES_H_
