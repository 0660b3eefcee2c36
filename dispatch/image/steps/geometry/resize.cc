#include <algorithm>
#include <cmath>
#include <utility>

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

using Sides = std::pair<int64_t, int64_t>;  // the short and the long

Sides TorchvisionSides(const Resize& step, int64_t shorter, int64_t longer) {
  const int64_t short_side = step.short_side.value_or(shorter);
  const int64_t long_side = short_side * longer / shorter;
  if (!step.max_size || (step.short_side && long_side <= *step.max_size))
    return {short_side, long_side};
  return {std::max<int64_t>(*step.max_size * short_side / long_side, 1), *step.max_size};
}

// The order of the operations in doubles shows: it can leave the long side one short of the limit.
Sides HuggingFaceSides(int64_t wanted, int64_t limit, int64_t shorter, int64_t longer) {
  const auto from_short = static_cast<double>(shorter), from_long = static_cast<double>(longer);
  auto unrounded = static_cast<double>(wanted);
  if (from_long / from_short * unrounded > static_cast<double>(limit))
    unrounded = static_cast<double>(limit) * from_short / from_long;
  const auto short_side = static_cast<int64_t>(std::rint(unrounded));
  if (short_side == shorter) return {shorter, longer};
  const auto long_side = static_cast<int64_t>(unrounded * from_long / from_short);
  return {std::max<int64_t>(short_side, 1), std::max<int64_t>(long_side, 1)};
}

Size ResizedSize(const Resize& step, Size image) {
  if (step.size) return *step.size;
  const auto [shorter, longer] = std::minmax(image.height, image.width);
  const auto [short_side, long_side] =
      step.rounding == Rounding::kHuggingFace && step.short_side && step.max_size
          ? HuggingFaceSides(*step.short_side, *step.max_size, shorter, longer)
          : TorchvisionSides(step, shorter, longer);
  return image.width <= image.height ? Size{long_side, short_side} : Size{short_side, long_side};
}

}  // namespace

Status AddStep(const Resize& step, RecipeBuilder& builder) {
  builder.SetName("Resize");
  FUSENORM_RETURN_IF_ERROR(CheckSides(step));
  FUSENORM_RETURN_IF_ERROR(CheckRounding(step.rounding));
  const std::optional<Size> before = builder.fixed_size();
  const std::optional<Size> after = before ? ResizedSize(step, *before) : step.size;
  FUSENORM_RETURN_IF_ERROR(builder.DeclareResize(step.filter, step.antialias, after));
  return builder.OnSample(
      [step](Sampler& sampler) { sampler.Resize(ResizedSize(step, sampler.size())); });
}

}  // namespace fusenorm::internal::image
