#include "dispatch/image/steps/recipe.h"

#include <algorithm>

#include "dispatch/image/effects.h"
#include "dispatch/image/turn.h"
#include "dispatch/runtime/errors.h"
#include "dispatch/runtime/float_mode.h"

namespace fusenorm::internal::image {
namespace {

// The effects that a mask follows.
Effects MovesOf(const Effects& effects) {
  Effects moves;
  for (Effect effect : effects) {
    effect.filter = Filter::kNearest;
    effect.fill = {};
    if (ReachOf(effect.kind) == Reach::kWindow) static_cast<void>(moves.Add(effect));
  }
  return moves;
}

// What the draw does to a picture that it must not do to a mask, in words; null if nothing.
const char* ChangeOfLabels(const Draw& draw, bool replaces_fills) {
  if (SizeOf(draw.crop) != draw.resized) return "resizes";
  for (const Effect& effect : draw.effects) {
    if (ReachOf(effect.kind) != Reach::kWindow) return "has effects that change values";
    if (effect.filter != Filter::kNearest) return "has a warp that blends pixels";
    if (!replaces_fills && effect.fill != Effect().fill) return "has a warp with a fill of its own";
  }
  return nullptr;
}

}  // namespace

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
  switch (subject) {
    case Subject::kPictures:
      break;
    case Subject::kMasks:
      draw.effects = MovesOf(draw.effects);
      break;
    case Subject::kUnknown:
      if (const char* change = ChangeOfLabels(draw, warps_take_padding_fill)) {
        return Invalid(
            "the draw %s, but this uint8 pipeline names no filter, so it could be for masks or for "
            "pictures; "
            "give it a resize step, with the nearest filter for masks or another for pictures",
            change);
      }
      break;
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
