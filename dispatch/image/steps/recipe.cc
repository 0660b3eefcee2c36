#include "dispatch/image/steps/recipe.h"

#include <algorithm>

#include "dispatch/image/effects.h"
#include "dispatch/image/turn.h"
#include "dispatch/runtime/errors.h"
#include "dispatch/runtime/float_mode.h"

namespace fusenorm::internal::image {

Status Recipe::Sample(Size stored, Orientation orientation, const SampleKey& key,
                      Draw& draw) const {
  FUSENORM_RETURN_IF_ERROR(CheckSize("image", stored));
  FUSENORM_RETURN_IF_ERROR(CheckOrientation("orientation", orientation));
  const DefaultFloatMode mode;
  Sampler sampler = {draw};
  if (is_random) sampler.state = SampleState(key.seed, key.epoch, key.index);
  draw.orientation = orientation;
  draw.source = Turn(orientation).Swapped(stored);
  sampler.CropSource(Whole(draw.source));

  const auto apply = [&](size_t index) {
    sampler.occurrence = steps[index]->occurrence;
    sampler.crops_window = index >= first_window_step;
    const Status status = steps[index]->Apply(sampler);
    return status.ok() ? Status() : AtStep(status, index, steps[index]->name);
  };
  for (size_t index = 0; index < step_count; ++index) {
    if (index != erasing_step) FUSENORM_RETURN_IF_ERROR(apply(index));
  }
  // Only a resize that keeps the image's shape can outgrow the limits.
  if (resizing_step) {
    const Status status = CheckSize("the output", sampler.size());
    if (!status.ok()) return AtStep(status, *resizing_step, steps[*resizing_step]->name);
  }
  // Its box lies in the output, so erasing comes last wherever it is listed.
  if (erasing_step) FUSENORM_RETURN_IF_ERROR(apply(*erasing_step));
  return {};
}

Status Recipe::Adopt(Draw& draw) const {
  if (!erasing_step) draw.augment.erase = {};
  if (!chooses_filter) draw.filter.reset();
  if (!first_effect_step && !draw.effects.empty()) {
    // It is for a mask, whose labels may be moved but neither mixed nor changed.
    Effects moves;
    for (Effect effect : draw.effects) {
      effect.filter = Filter::kNearest;
      effect.fill = {};
      if (ReachOf(effect.kind) == Reach::kWindow) static_cast<void>(moves.Add(effect));
    }
    draw.effects = moves;
  }
  const auto is_grayscale = [](const Effect& effect) {
    return effect.kind == EffectKind::kGrayscale;
  };
  if (grey_channels == 0 || std::any_of(draw.effects.begin(), draw.effects.end(), is_grayscale))
    return {};
  return Invalid("draw has no grayscale effect, but this pipeline's output is grey; add one");
}

Status AtStep(const Status& error, size_t index, const char* name) {
  return At(error, "step %zu (%s)", index, name);
}

}  // namespace fusenorm::internal::image
