// A Draw in the making. Each step of a recipe changes it in turn.

#ifndef FUSENORM_DISPATCH_IMAGE_STEPS_SAMPLER_H_
#define FUSENORM_DISPATCH_IMAGE_STEPS_SAMPLER_H_

#include <cstdint>

#include "dispatch/image/checks.h"
#include "dispatch/image/steps/matrices.h"
#include "fusenorm/pipeline.h"
#include "kernels/random/stream.h"

namespace fusenorm::internal::image {

inline Rect Whole(Size size) { return {0, 0, size.height, size.width}; }

// `inner`, which is measured from `outer`'s corner, measured from where `outer` is.
inline Rect Within(const Rect& outer, const Rect& inner) {
  return {outer.top + inner.top, outer.left + inner.left, inner.height, inner.width};
}

// A box in the middle of an image, as torchvision's CenterCrop places it.
Rect Centred(Size box, Size image);

Status CheckCropFits(Size crop, Size padded_image);

struct Sampler {
  // The size of the image that the steps so far have made.
  Size size() const { return SizeOf(draw.window); }

  // The current step's own random numbers.
  RandomStream Stream(StreamKind kind) const { return {state, kind, occurrence}; }

  // Cuts `box` out of the image, which has been neither resized nor padded yet.
  void CropSource(const Rect& box);
  // Cuts `box` out of the image. It may overhang only where Recipe allows padding.
  Status Crop(const Rect& box);
  void Resize(Size resized);
  // RecipeBuilder has seen that there is room.
  void AddEffect(Effect effect);
  void AddEffect(EffectKind kind, double first = 0, double second = 0) {
    AddEffect({kind, {first, second}});
  }
  // `warp` has all but its matrix.
  void AddWarp(Effect warp, const Matrix& matrix);
  // `kind` is kFlip or kFlipVertical.
  void Flip(EffectKind kind);

  Draw& draw;
  bool has_warp = false;
  bool has_one_channel = false;
  PhiloxBlock state = {};
  uint32_t occurrence = 0;    // how many steps of the current one's kind come before it
  bool crops_window = false;  // whether the current step's crop narrows Draw::window, or Draw::crop
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_STEPS_SAMPLER_H_
