#include "dispatch/image/render/effect_stage.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "dispatch/image/checks.h"
#include "dispatch/image/effects.h"
#include "kernels/image/blur/blur.h"
#include "kernels/image/colour/colour.h"
#include "kernels/image/warp/warp.h"

namespace fusenorm::internal::image {
namespace {

Window TakeWindow(Size size, bool has_alpha, Arena& arena) {
  auto* bytes = arena.Take<uint8_t>(size.height * size.width * 4 + 2 * kWindowMargin);
  return {bytes == nullptr ? nullptr : bytes + kWindowMargin, size, has_alpha};
}

int64_t WorkBytes(const Effect& effect, Size size) {
  switch (effect.kind) {
    case EffectKind::kAffine:
      return AffineWorkBytes(effect, size);
    case EffectKind::kGaussianBlur:
      return GaussianBlurWorkBytes(effect, size);
    case EffectKind::kBrightness:
    case EffectKind::kContrast:
    case EffectKind::kSaturation:
    case EffectKind::kSharpness:
    case EffectKind::kHue:
    case EffectKind::kGrayscale:
    case EffectKind::kInvert:
    case EffectKind::kAutocontrast:
    case EffectKind::kEqualize:
    case EffectKind::kPosterize:
    case EffectKind::kSolarize:
    case EffectKind::kSolarizeAdd:
    case EffectKind::kFlip:
    case EffectKind::kFlipVertical:
      return 0;
  }
  FUSENORM_UNREACHABLE();
}

int64_t MostWorkBytes(const Effects& effects, Size size) {
  int64_t most = 0;
  for (const Effect& effect : effects) most = std::max(most, WorkBytes(effect, size));
  return most;
}

bool NeedsMoreThanItsPixel(const Effect& effect) { return ReachOf(effect.kind) != Reach::kPixel; }

}  // namespace

EffectStage::EffectStage(Target target, const Draw& draw, bool has_alpha, Arena& arena)
    : target_(target),
      draw_(draw),
      windows_{TakeWindow(SizeOf(draw.window), has_alpha, arena),
               TakeWindow(SizeOf(draw.window), has_alpha, arena)},
      work_(arena.Take<uint8_t>(MostWorkBytes(draw.effects, SizeOf(draw.window)))) {}

int64_t EffectStage::Work() const {
  return 4 * windows_[0].pixel_count() * static_cast<int64_t>(draw_.effects.size());
}

void EffectStage::Run(const Renderer& renderer, const NormalizePlan& window_plan,
                      const TensorWriter& writer) const {
  Window window = windows_[0], spare = windows_[1];
  // The flips come before the effects, and erasing after them.
  Augment flips, erasing = draw_.augment;
  flips.flip = std::exchange(erasing.flip, false);
  flips.flip_vertical = std::exchange(erasing.flip_vertical, false);
  const Tensor as_tensor = {window.pixels, window.size, window.size.width * 4, 0};
  renderer.Run({target_, window_plan, as_tensor, flips, false});

  for (const Effect *next = draw_.effects.begin(), *end = draw_.effects.end(); next != end;) {
    const Effect* const after_colours = std::find_if(next, end, NeedsMoreThanItsPixel);
    if (next != after_colours) {
      kColourKernels[target_]->apply({next, static_cast<size_t>(after_colours - next)}, window);
      next = after_colours;
    } else {
      MoveOrMix(*next++, window, spare);
      std::swap(window, spare);
    }
  }
  const ImageView pixels = {window.pixels, window.size.height, window.size.width,
                            PixelFormat::kRGBA};
  TensorWriter{target_, writer.plan, writer.tensor, erasing, writer.stream, writer.patches}.Write(
      WithStride(pixels), 0);
}

void EffectStage::MoveOrMix(const Effect& effect, const Window& from, const Window& to) const {
  switch (effect.kind) {
    case EffectKind::kSharpness:
      return kBlurKernels[target_]->sharpness(effect, from, to);
    case EffectKind::kGaussianBlur:
      return kBlurKernels[target_]->gaussian_blur(effect, from, to, work_);
    case EffectKind::kAffine:
      return kWarpKernels[target_]->affine(effect, from, to, work_);
    case EffectKind::kFlip:
      return kWarpKernels[target_]->flip(from, to);
    case EffectKind::kFlipVertical:
      for (int64_t y = 0; y < from.size.height; ++y) {
        std::memcpy(to.Row(y), from.Row(from.size.height - 1 - y),
                    static_cast<size_t>(from.size.width) * 4);
      }
      return;
    case EffectKind::kBrightness:
    case EffectKind::kContrast:
    case EffectKind::kSaturation:
    case EffectKind::kHue:
    case EffectKind::kGrayscale:
    case EffectKind::kInvert:
    case EffectKind::kAutocontrast:
    case EffectKind::kEqualize:
    case EffectKind::kPosterize:
    case EffectKind::kSolarize:
    case EffectKind::kSolarizeAdd:
      FUSENORM_UNREACHABLE();
  }
}

}  // namespace fusenorm::internal::image
