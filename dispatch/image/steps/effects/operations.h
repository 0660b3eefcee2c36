// The operations that torchvision's AutoAugment, RandAugment and TrivialAugmentWide choose from.
// The magnitude of each is one of a number of even bins, from none up to its strongest.

#ifndef FUSENORM_DISPATCH_IMAGE_STEPS_EFFECTS_OPERATIONS_H_
#define FUSENORM_DISPATCH_IMAGE_STEPS_EFFECTS_OPERATIONS_H_

#include <cstdint>

#include "dispatch/image/steps/sampler.h"

namespace fusenorm::internal::image {

// RandAugment and TrivialAugmentWide draw by number from all but the last, so the order is fixed.
enum class Operation {
  kIdentity,
  kShearX,
  kShearY,
  kTranslateX,
  kTranslateY,
  kRotate,
  kBrightness,
  kColor,
  kContrast,
  kSharpness,
  kPosterize,
  kSolarize,
  kAutoContrast,
  kEqualize,
  kInvert
};

struct Strongest {
  double shear;  // as a slope
  Point shift;   // in pixels
  double degrees;
  double factor;  // its distance from 1
  int dropped_bits;
};

// AutoAugment's and RandAugment's.
Strongest UsualStrongest(Size image);

struct Magnitude {
  int64_t bin;
  int64_t bins;
  double sign;  // for the operations that have two directions
};

// `warp` has the filter and the fill.
void Apply(Operation operation, Magnitude magnitude, const Strongest& strongest, const Effect& warp,
           Sampler& sampler);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_STEPS_EFFECTS_OPERATIONS_H_
