// The resizes that keep the image's shape, and choose its size at random.

#include <algorithm>
#include <array>

#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

constexpr size_t kMostLengths = 64;

double Ratio(int64_t length, int64_t to) {
  return static_cast<double>(length) / static_cast<double>(to);
}

// Truncates, as torchvision does, but never to nothing.
Size Scaled(Size image, double factor) {
  const auto side = [factor](int64_t length) {
    return static_cast<int64_t>(std::clamp(static_cast<double>(length) * factor, 1.0,
                                           static_cast<double>(kMaxResizedSide)));
  };
  return {side(image.height), side(image.width)};
}

template <typename Resizing>
Status DeclareResize(const Resizing& step, bool is_random, RecipeBuilder& builder) {
  if (is_random) builder.DeclareRandomSize();
  return builder.DeclareResize(step.filter, step.antialias, std::nullopt);
}

}  // namespace

Status AddStep(const RandomResize& step, RecipeBuilder& builder) {
  builder.SetName("RandomResize");
  FUSENORM_RETURN_IF_ERROR(CheckLength("min_size", step.min_size, 1));
  FUSENORM_RETURN_IF_ERROR(CheckLength("max_size", step.max_size, step.min_size + 1));
  FUSENORM_RETURN_IF_ERROR(DeclareResize(step, true, builder));
  return builder.OnSample([step](Sampler& sampler) {
    const int64_t side =
        step.min_size +
        sampler.Stream(StreamKind::kRandomResize).UpTo(step.max_size - step.min_size - 1);
    const auto [height, width] = sampler.size();
    sampler.Resize(width <= height ? Size{side * height / width, side}
                                   : Size{side, side * width / height});
  });
}

Status AddStep(const RandomShortestSize& step, RecipeBuilder& builder) {
  builder.SetName("RandomShortestSize");
  if (step.min_size.empty() || step.min_size.size() > kMostLengths) {
    return Invalid("min_size has %zu lengths; expected 1 to %zu", step.min_size.size(),
                   kMostLengths);
  }
  for (const int64_t length : step.min_size)
    FUSENORM_RETURN_IF_ERROR(CheckLength("min_size", length, 1));
  if (step.max_size) FUSENORM_RETURN_IF_ERROR(CheckLength("max_size", *step.max_size, 1));
  std::array<int64_t, kMostLengths> lengths = {};
  std::copy(step.min_size.begin(), step.min_size.end(), lengths.begin());
  const auto last = static_cast<int64_t>(step.min_size.size()) - 1;
  FUSENORM_RETURN_IF_ERROR(DeclareResize(step, last > 0, builder));
  return builder.OnSample([lengths, last, max_size = step.max_size](Sampler& sampler) {
    const int64_t side =
        lengths[static_cast<size_t>(sampler.Stream(StreamKind::kRandomShortestSize).UpTo(last))];
    const Size image = sampler.size();
    double factor = Ratio(side, std::min(image.height, image.width));
    if (max_size) factor = std::min(factor, Ratio(*max_size, std::max(image.height, image.width)));
    sampler.Resize(Scaled(image, factor));
  });
}

Status AddStep(const ScaleJitter& step, RecipeBuilder& builder) {
  builder.SetName("ScaleJitter");
  FUSENORM_RETURN_IF_ERROR(CheckSize("target_size", step.target_size));
  FUSENORM_RETURN_IF_ERROR(
      CheckRange("scale_range", step.scale_range, step.scale_range.min > 0, "0 < min <= max"));
  FUSENORM_RETURN_IF_ERROR(
      DeclareResize(step, step.scale_range.min < step.scale_range.max, builder));
  return builder.OnSample([step](Sampler& sampler) {
    const Size image = sampler.size();
    const double fitting = std::min(Ratio(step.target_size.height, image.height),
                                    Ratio(step.target_size.width, image.width));
    sampler.Resize(Scaled(
        image, fitting * sampler.Stream(StreamKind::kScaleJitter).Uniform(step.scale_range)));
  });
}

}  // namespace fusenorm::internal::image
