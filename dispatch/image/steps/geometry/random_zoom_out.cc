#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {

Status AddStep(const RandomZoomOut& step, RecipeBuilder& builder) {
  builder.SetName("RandomZoomOut");
  const Range factors = step.side_range;
  FUSENORM_RETURN_IF_ERROR(CheckRange(
      "side_range", factors, factors.min >= 1 && factors.max <= 1000, "1 <= min <= max <= 1000"));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareChance(step.p));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareCrop({}, true, PaddingMode::kConstant, step.fill));
  builder.DeclareVaryingCrop(std::nullopt);
  if (step.p > 0) builder.DeclareRandomSize();
  return builder.OnSample([factors, p = step.p](Sampler& sampler) {
    RandomStream random = sampler.Stream(StreamKind::kRandomZoomOut);
    if (!random.Chance(p)) return Status();
    const auto times = [](int64_t length, double factor) {
      return static_cast<int64_t>(static_cast<double>(length) * factor);
    };
    const double factor = random.Uniform(factors);
    const Size image = sampler.size(),
               canvas = {times(image.height, factor), times(image.width, factor)};
    FUSENORM_RETURN_IF_ERROR(CheckSize("the canvas", canvas));
    const int64_t left = times(canvas.width - image.width, random.Unit());
    const int64_t top = times(canvas.height - image.height, random.Unit());
    return sampler.Crop({-top, -left, canvas.height, canvas.width});
  });
}

}  // namespace fusenorm::internal::image
