#include "kernels/random/boxes.h"

#include <algorithm>
#include <cmath>

#include "kernels/portable_math.h"

namespace fusenorm::internal {
namespace {

constexpr int kTries = 10;

// Rounds half to even. Lengths that fit in no image are cut short, to stay within int64_t.
int64_t RoundLength(double length) {
  return static_cast<int64_t>(std::rint(std::min(0x1p60, length)));
}

// The height grows with the ratio.
Size DrawShape(const BoxDistribution& distribution, Size image, RandomStream& random) {
  const double area =
      static_cast<double>(image.height * image.width) * random.Uniform(distribution.scale);
  const double ratio = Exp(random.Uniform(distribution.log_ratio));
  return {RoundLength(std::sqrt(area * ratio)), RoundLength(std::sqrt(area / ratio))};
}

Rect LargestCentralCrop(Range ratio, Size image) {
  const auto height = static_cast<double>(image.height), width = static_cast<double>(image.width);
  Size box = image;
  if (width / height < ratio.min) {
    box.height = std::clamp<int64_t>(RoundLength(width / ratio.min), 1, image.height);
  } else if (width / height > ratio.max) {
    box.width = std::clamp<int64_t>(RoundLength(height * ratio.max), 1, image.width);
  }
  return {(image.height - box.height) / 2, (image.width - box.width) / 2, box.height, box.width};
}

}  // namespace

BoxDistribution::BoxDistribution(Range area_share, Range aspect)
    : scale(area_share), ratio(aspect), log_ratio{Log(aspect.min), Log(aspect.max)} {}

Rect DrawPlace(Size box, Size image, RandomStream& random) {
  const int64_t top = random.UpTo(image.height - box.height);
  const int64_t left = random.UpTo(image.width - box.width);
  return {top, left, box.height, box.width};
}

Rect DrawResizedCrop(const BoxDistribution& distribution, Size image, RandomStream& random) {
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const auto [width, height] = DrawShape(distribution, image, random);
    if (0 < height && height <= image.height && 0 < width && width <= image.width) {
      return DrawPlace({height, width}, image, random);
    }
  }
  return LargestCentralCrop(distribution.ratio, image);
}

Rect DrawErasedBox(const BoxDistribution& distribution, Size image, RandomStream& random) {
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const Size box = DrawShape(distribution, image, random);
    if (box.height < image.height && box.width < image.width) {
      return box.height == 0 || box.width == 0 ? Rect{} : DrawPlace(box, image, random);
    }
  }
  return {};
}

}  // namespace fusenorm::internal
