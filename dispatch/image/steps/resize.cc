#include <algorithm>

#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

Status CheckSides(const Resize& step) {
  if (step.size.has_value() == step.short_side.has_value() && (step.size || !step.max_size)) {
    return Invalid("expected either short_side or size to be set, and not both");
  }
  if (step.size) {
    if (step.max_size) return Invalid("max_size is set; expected it only with a short_side");
    return CheckSize("size", *step.size);
  }
  const int64_t short_side = step.short_side.value_or(1);
  FUSENORM_RETURN_IF_ERROR(CheckLength("short side", short_side, 1));
  return step.max_size ? CheckLength("max_size", *step.max_size, short_side) : Status();
}

Size ResizedSize(const Resize& step, Size image) {
  if (step.size) return *step.size;
  const auto [shorter, longer] = std::minmax(image.height, image.width);
  int64_t short_side = step.short_side.value_or(shorter);
  int64_t long_side = short_side * longer / shorter;
  if (step.max_size && (!step.short_side || long_side > *step.max_size)) {
    short_side = std::max<int64_t>(*step.max_size * short_side / long_side, 1);
    long_side = *step.max_size;
  }
  return image.width <= image.height ? Size{long_side, short_side} : Size{short_side, long_side};
}

}  // namespace

Status AddStep(const Resize& step, RecipeBuilder& builder) {
  builder.SetName("Resize");
  FUSENORM_RETURN_IF_ERROR(CheckSides(step));
  const std::optional<Size> before = builder.fixed_size();
  const std::optional<Size> after = before ? ResizedSize(step, *before) : step.size;
  FUSENORM_RETURN_IF_ERROR(builder.DeclareResize(step.filter, step.antialias, after));
  return builder.OnSample(
      [step](Sampler& sampler) { sampler.Resize(ResizedSize(step, sampler.size())); });
}

}  // namespace fusenorm::internal::image
