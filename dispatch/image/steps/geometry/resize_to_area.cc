#include <algorithm>
#include <cmath>

#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

constexpr int64_t kMostAspectRatio = 200;

Status CheckAreas(const ResizeToArea& step) {
  constexpr int64_t kMostPixels = kMaxSide * kMaxSide;
  if (step.min_pixels >= 1 && step.min_pixels <= std::min(step.max_pixels, kMostPixels)) return {};
  return Invalid("min_pixels is %" PRId64 " and max_pixels is %" PRId64
                 "; expected 1 <= min_pixels <= max_pixels, with min_pixels at most %" PRId64,
                 step.min_pixels, step.max_pixels, kMostPixels);
}

// The order of the operations in doubles is transformers'. It shows where a side comes out whole.
Result<Size> ResizedSize(const ResizeToArea& step, Size image) {
  const auto [shorter, longer] = std::minmax(image.height, image.width);
  if (longer > kMostAspectRatio * shorter) {
    return Invalid("the image has height %" PRId64 " and width %" PRId64
                   "; expected an aspect ratio of at most %" PRId64,
                   image.height, image.width, kMostAspectRatio);
  }
  const auto height = static_cast<double>(image.height), width = static_cast<double>(image.width);
  const auto multiple = static_cast<double>(step.multiple);
  const auto of_multiples = [&](double rows, double columns) {
    return Size{static_cast<int64_t>(rows) * step.multiple,
                static_cast<int64_t>(columns) * step.multiple};
  };
  const Size nearest = of_multiples(std::rint(height / multiple), std::rint(width / multiple));
  if (nearest.height * nearest.width > step.max_pixels) {
    const double excess = std::sqrt(height * width / static_cast<double>(step.max_pixels));
    return of_multiples(std::max(std::floor(height / excess / multiple), 1.0),
                        std::max(std::floor(width / excess / multiple), 1.0));
  }
  if (nearest.height * nearest.width < step.min_pixels) {
    const double lack = std::sqrt(static_cast<double>(step.min_pixels) / (height * width));
    return of_multiples(std::ceil(height * lack / multiple), std::ceil(width * lack / multiple));
  }
  return nearest;
}

}  // namespace

Status AddStep(const ResizeToArea& step, RecipeBuilder& builder) {
  builder.SetName("ResizeToArea");
  FUSENORM_RETURN_IF_ERROR(CheckAreas(step));
  FUSENORM_RETURN_IF_ERROR(CheckLength("multiple", step.multiple, 1));
  const std::optional<Size> before = builder.fixed_size();
  FUSENORM_RETURN_IF_ERROR(builder.DeclareResize(step.filter, step.antialias, std::nullopt));
  if (before) {
    const Result<Size> after = ResizedSize(step, *before);
    if (!after.ok()) return after.status();
    builder.DeclareFixedSize(*after);
  }
  return builder.OnSample([step](Sampler& sampler) {
    const Result<Size> size = ResizedSize(step, sampler.size());
    if (size.ok()) sampler.Resize(*size);
    return size.status();
  });
}

}  // namespace fusenorm::internal::image
