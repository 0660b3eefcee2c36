#include "dispatch/image/steps/sampler.h"

#include "dispatch/runtime/errors.h"

namespace fusenorm::internal::image {
namespace {

// A crop rounds its offset half to even, and padding puts its odd pixel after.
int64_t CentredOffset(int64_t length, int64_t crop) {
  const int64_t spare = length - crop;
  return spare / 2 + (spare > 0 && spare % 4 == 3 ? 1 : 0);
}

}  // namespace

Rect Centred(Size box, Size image) {
  return {CentredOffset(image.height, box.height), CentredOffset(image.width, box.width),
          box.height, box.width};
}

Status CheckCropFits(Size crop, Size padded_image) {
  if (crop.height <= padded_image.height && crop.width <= padded_image.width) return {};
  return Invalid("the crop, of height %" PRId64 " and width %" PRId64
                 ", is larger than the padded image, of height %" PRId64 " and width %" PRId64,
                 crop.height, crop.width, padded_image.height, padded_image.width);
}

void Sampler::CropSource(const Rect& box) {
  draw.crop = Within(draw.crop, box);
  draw.resized = SizeOf(box);
  draw.window = Whole(draw.resized);
}

Status Sampler::Crop(const Rect& box) {
  if (crops_window) {
    draw.window = Within(draw.window, box);
    return {};
  }
  const Status fits = CheckCropFits(SizeOf(box), size());
  if (!fits.ok()) return At(fits, "it cannot pad before a resize or other padding");
  CropSource(box);
  return {};
}

void Sampler::AddEffect(Effect effect) {
  if (has_one_channel) effect.fill.fill(effect.fill[0]);
  static_cast<void>(draw.effects.Add(effect));
}

void Sampler::AddWarp(Effect warp, const Matrix& matrix) {
  if (matrix == Shift(0, 0)) return;
  warp.values = matrix;
  AddEffect(warp);
  has_warp = true;
}

// The tensor's writer flips for nothing, and only a warp makes the order matter.
void Sampler::Flip(EffectKind kind) {
  if (has_warp) return AddEffect(kind);
  (kind == EffectKind::kFlip ? draw.augment.flip : draw.augment.flip_vertical) ^= true;
}

void Sampler::Resize(Size resized) {
  draw.resized = resized;
  draw.window = Whole(resized);
}

}  // namespace fusenorm::internal::image
