#include <array>

#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

struct Change {
  const char* name;
  EffectKind kind;
  Range range;
  double neutral;

  // Even a hue shift of 0 changes pixels, by rounding, so such a change is left out.
  bool IsWanted() const { return range.min != neutral || range.max != neutral; }
};

Status CheckChange(const Change& change) {
  const Range range = change.range;
  if (change.kind != EffectKind::kHue)
    return CheckRange(change.name, range, range.min >= 0, "0 <= min <= max");
  return CheckRange(change.name, range, range.min >= -0.5 && range.max <= 0.5,
                    "-0.5 <= min <= max <= 0.5");
}

}  // namespace

Status AddStep(const ColorJitter& step, RecipeBuilder& builder) {
  builder.SetName("ColorJitter");
  const std::array<Change, 4> changes = {
      {{"brightness", EffectKind::kBrightness, step.brightness, 1},
       {"contrast", EffectKind::kContrast, step.contrast, 1},
       {"saturation", EffectKind::kSaturation, step.saturation, 1},
       {"hue", EffectKind::kHue, step.hue, 0}}};
  int64_t wanted = 0;
  bool has_range = false;
  for (const Change& change : changes) {
    FUSENORM_RETURN_IF_ERROR(CheckChange(change));
    wanted += change.IsWanted() ? 1 : 0;
    has_range = has_range || change.range.min < change.range.max;
  }
  FUSENORM_RETURN_IF_ERROR(builder.DeclareEffects(wanted, step.p, has_range || wanted > 1));
  return builder.OnSample([p = step.p, changes](Sampler& sampler) {
    RandomStream random = sampler.Stream(StreamKind::kColorJitter);
    if (!random.Chance(p)) return;
    std::array<Change, 4> left = changes;
    for (size_t count = left.size(); count > 0; --count) {
      Change& chosen = left[static_cast<size_t>(random.UpTo(static_cast<int64_t>(count) - 1))];
      const double value = random.Uniform(chosen.range);
      if (chosen.IsWanted()) sampler.AddEffect(chosen.kind, value);
      chosen = left[count - 1];
    }
  });
}

}  // namespace fusenorm::internal::image
