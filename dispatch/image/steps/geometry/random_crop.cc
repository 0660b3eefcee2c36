#include <algorithm>

#include "dispatch/image/steps/recipe_builder.h"
#include "kernels/random/boxes.h"

namespace fusenorm::internal::image {
namespace {

struct PaddedCrop {
  // The image with its padding, measured from the image's own corner.
  Rect Padded(Size image) const {
    const int64_t height = padding.top + image.height + padding.bottom;
    const int64_t width = padding.left + image.width + padding.right;
    const int64_t rows = pad_if_needed ? std::max<int64_t>(size.height - height, 0) : 0;
    const int64_t columns = pad_if_needed ? std::max<int64_t>(size.width - width, 0) : 0;
    return {-padding.top - rows, -padding.left - columns, height + 2 * rows, width + 2 * columns};
  }

  Status operator()(Sampler& sampler) const {
    const Rect padded = Padded(sampler.size());
    FUSENORM_RETURN_IF_ERROR(CheckCropFits(size, SizeOf(padded)));
    RandomStream random = sampler.Stream(StreamKind::kCrop);
    return sampler.Crop(Within(padded, DrawPlace(size, SizeOf(padded), random)));
  }

  Size size;
  Padding padding;
  bool pad_if_needed;
};

}  // namespace

Status AddStep(const RandomCrop& step, RecipeBuilder& builder) {
  builder.SetName("RandomCrop");
  FUSENORM_RETURN_IF_ERROR(CheckSize("size", step.size));
  const auto [left, top, right, bottom] = step.padding;
  for (const int64_t side : {left, top, right, bottom}) {
    FUSENORM_RETURN_IF_ERROR(CheckLength("padding", side, 0));
  }
  const PaddedCrop crop = {step.size, step.padding, step.pad_if_needed};
  if (const std::optional<Size> image = builder.fixed_size()) {
    FUSENORM_RETURN_IF_ERROR(CheckCropFits(step.size, SizeOf(crop.Padded(*image))));
  }
  const bool pads = step.pad_if_needed || (left | top | right | bottom) != 0;
  FUSENORM_RETURN_IF_ERROR(builder.DeclareCrop(step.size, pads, step.padding_mode, step.fill));
  builder.DeclareRandom();
  return builder.OnSample(crop);
}

}  // namespace fusenorm::internal::image
