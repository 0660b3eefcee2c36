#include <algorithm>
#include <cmath>

#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

Size Fitted(Size image, Size box, bool enlarge) {
  const auto height = static_cast<double>(image.height), width = static_cast<double>(image.width);
  double scale =
      std::min(static_cast<double>(box.height) / height, static_cast<double>(box.width) / width);
  if (!enlarge) scale = std::min(scale, 1.0);
  return {static_cast<int64_t>(std::max(std::rint(height * scale), 1.0)),
          static_cast<int64_t>(std::max(std::rint(width * scale), 1.0))};
}

}  // namespace

Status AddStep(const Letterbox& step, RecipeBuilder& builder) {
  builder.SetName("Letterbox");
  FUSENORM_RETURN_IF_ERROR(CheckSize("size", step.size));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareResize(step.filter, step.antialias, std::nullopt));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareCrop(step.size, true, PaddingMode::kConstant, step.fill));
  return builder.OnSample([size = step.size, enlarge = step.enlarge](Sampler& sampler) {
    sampler.Resize(Fitted(sampler.size(), size, enlarge));
    sampler.draw.window = Centred(size, sampler.size());
  });
}

}  // namespace fusenorm::internal::image
