// What each kind of effect needs of the renderer, and which values it takes.

#ifndef FUSENORM_DISPATCH_IMAGE_EFFECTS_H_
#define FUSENORM_DISPATCH_IMAGE_EFFECTS_H_

#include <cstddef>
#include <cstdint>

#include "fusenorm/effects.h"
#include "fusenorm/status.h"

namespace fusenorm::internal::image {

inline constexpr int64_t kMostBlurTaps = 4095;

enum class Reach {
  kPixel,   // a pixel's new colour follows from its old one, and perhaps the window's statistics
  kBorder,  // it needs the pixels around it too
  kWindow,  // it may come from anywhere in the window, so masks and points must follow
};

struct KindTraits {
  const char* name;  // null for a number that is no kind
  Reach reach;
  size_t value_count = 0;
  const char* values = "()";  // their names, for an error
  bool is_warp = false;       // whether it uses the filter and the fill
};

KindTraits TraitsOf(EffectKind kind);
Reach ReachOf(EffectKind kind);

// Whether the effect can be applied to a window of this size. The message does not name the effect.
Status CheckEffect(const Effect& effect, Size window);
Status CheckEffects(const Effects& effects, Size window);

Status CheckWarpFilter(Filter filter);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_EFFECTS_H_
