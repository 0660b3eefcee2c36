// The seam between the window and the tensor. A draw without effects goes around it.
//
// Effects may need statistics of the whole window, or pixels from anywhere in it. So the window is
// first rendered whole, which at the usual sizes stays in the second-level cache. Effects that need
// only their own pixel work in place, and each of the others writes to a second window.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_EFFECT_STAGE_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_EFFECT_STAGE_H_

#include <cstdint>

#include "dispatch/image/render/renderer.h"
#include "kernels/image/window.h"

namespace fusenorm::internal::image {

class EffectStage {
 public:
  EffectStage(Target target, const Draw& draw, bool has_alpha, Arena& arena);

  // Roughly the time it takes, as a count of pixels normalized.
  int64_t Work() const;

  // `renderer` is for all the window's rows. `window_plan` writes uint8 pixels of four bytes.
  void Run(const Renderer& renderer, const NormalizePlan& window_plan,
           const TensorWriter& writer) const;

 private:
  void MoveOrMix(const Effect& effect, const Window& from, const Window& to) const;

  Target target_;
  const Draw& draw_;
  Window windows_[2];
  uint8_t* work_;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_EFFECT_STAGE_H_
