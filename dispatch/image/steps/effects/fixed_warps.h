// The matrices of warps whose angles and scale are fixed, with the bits that torchvision gives them
// for a PIL image.
//
// Round numbers put many points exactly on the edges of pixels, where a matrix's last bits decide
// which pixel is taken. A half turn's sine is not quite 0 there, for instance, and Pillow then
// warps by another method. Angles and scales that are drawn at random make no such ties.

#ifndef FUSENORM_DISPATCH_IMAGE_STEPS_EFFECTS_FIXED_WARPS_H_
#define FUSENORM_DISPATCH_IMAGE_STEPS_EFFECTS_FIXED_WARPS_H_

#include "dispatch/image/steps/matrices.h"
#include "fusenorm/effect_steps.h"

namespace fusenorm::internal::image {

// As Pillow's rotate. It gives the matrix about the top left corner.
Matrix FixedRotation(double degrees);

class FixedAffine {
 public:
  // It takes the least value of each range.
  explicit FixedAffine(const RandomAffine& step);

  Matrix About(Point centre, Point shift) const;

 private:
  double a_, b_, d_, e_;
  bool is_v1_;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_STEPS_EFFECTS_FIXED_WARPS_H_
