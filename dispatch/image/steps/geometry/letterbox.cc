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

Size Padded(Size fitted, Size box, std::optional<int64_t> stride) {
  return stride ? Size{RoundUp(fitted.height, *stride), RoundUp(fitted.width, *stride)} : box;
}

Status CheckStride(int64_t stride, Size size) {
  FUSENORM_RETURN_IF_ERROR(CheckLength("stride", stride, 1));
  if (size.height % stride == 0 && size.width % stride == 0) return {};
  return Invalid("size has height %" PRId64 " and width %" PRId64
                 "; expected multiples of the stride, %" PRId64,
                 size.height, size.width, stride);
}

}  // namespace

Status AddStep(const Letterbox& step, RecipeBuilder& builder) {
  builder.SetName("Letterbox");
  FUSENORM_RETURN_IF_ERROR(CheckSize("size", step.size));
  if (step.stride) FUSENORM_RETURN_IF_ERROR(CheckStride(*step.stride, step.size));
  std::optional<Size> result = builder.fixed_size();
  if (result) result = Padded(Fitted(*result, step.size, step.enlarge), step.size, step.stride);
  FUSENORM_RETURN_IF_ERROR(builder.DeclareResize(step.filter, step.antialias, std::nullopt));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareCrop(step.size, true, PaddingMode::kConstant, step.fill));
  if (step.stride) builder.DeclareVaryingCrop(result);
  return builder.OnSample([size = step.size, enlarge = step.enlarge, center = step.center,
                           stride = step.stride](Sampler& sampler) {
    sampler.Resize(Fitted(sampler.size(), size, enlarge));
    const Size padded = Padded(sampler.size(), size, stride);
    sampler.draw.window = center ? Centred(padded, sampler.size()) : Whole(padded);
  });
}

}  // namespace fusenorm::internal::image
