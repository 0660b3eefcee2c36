#include "dispatch/image/effects.h"

#include <algorithm>
#include <cmath>

#include "dispatch/runtime/errors.h"

namespace fusenorm::internal::image {
namespace {

Status CheckValue(const char* name, double value, bool sensible, const char* expected) {
  if (sensible && std::isfinite(value)) return {};
  return Invalid("%s is %g; expected %s", name, value, expected);
}

Status CheckWhole(const char* name, double value, int most) {
  if (value >= 0 && value <= most && value == std::floor(value)) return {};
  return Invalid("%s is %g; expected a whole number from 0 to %d", name, value, most);
}

Status CheckMatrix(const std::array<double, 6>& matrix) {
  const auto [a, b, c, d, e, f] = matrix;
  const bool is_finite =
      std::all_of(matrix.begin(), matrix.end(), [](double v) { return std::isfinite(v); });
  if (is_finite && std::isnormal(a * e - b * d)) return {};
  return Invalid("the matrix (%g, %g, %g, %g, %g, %g) %s", a, b, c, d, e, f,
                 is_finite ? "cannot be inverted" : "is not finite");
}

Status CheckBlurTaps(const char* name, double taps, int64_t length) {
  if (!(taps >= 1 && taps <= kMostBlurTaps && std::fmod(taps, 2) == 1)) {
    return Invalid("the kernel has %g %s; expected an odd number up to %" PRId64, taps, name,
                   kMostBlurTaps);
  }
  if (taps < 2 * static_cast<double>(length)) return {};
  return Invalid("the kernel has %g %s, but the image only %" PRId64
                 " to mirror; expected at most %" PRId64,
                 taps, name, length, 2 * length - 1);
}

}  // namespace

KindTraits TraitsOf(EffectKind kind) {
  switch (kind) {
    case EffectKind::kBrightness:
      return {"brightness", Reach::kPixel, 1, "(factor,)"};
    case EffectKind::kContrast:
      return {"contrast", Reach::kPixel, 1, "(factor,)"};
    case EffectKind::kSaturation:
      return {"saturation", Reach::kPixel, 1, "(factor,)"};
    case EffectKind::kSharpness:
      return {"sharpness", Reach::kBorder, 1, "(factor,)"};
    case EffectKind::kHue:
      return {"hue", Reach::kPixel, 1, "(factor,)"};
    case EffectKind::kGrayscale:
      return {"grayscale", Reach::kPixel};
    case EffectKind::kInvert:
      return {"invert", Reach::kPixel};
    case EffectKind::kAutocontrast:
      return {"autocontrast", Reach::kPixel};
    case EffectKind::kEqualize:
      return {"equalize", Reach::kPixel};
    case EffectKind::kPosterize:
      return {"posterize", Reach::kPixel, 1, "(bits,)"};
    case EffectKind::kSolarize:
      return {"solarize", Reach::kPixel, 1, "(threshold,)"};
    case EffectKind::kSolarizeAdd:
      return {"solarize_add", Reach::kPixel, 2, "(amount, threshold)"};
    case EffectKind::kFlip:
      return {"flip", Reach::kWindow};
    case EffectKind::kFlipVertical:
      return {"flip_vertical", Reach::kWindow};
    case EffectKind::kAffine:
      return {"affine", Reach::kWindow, 6, "(a, b, c, d, e, f)", /*is_warp=*/true};
    case EffectKind::kGaussianBlur:
      return {"gaussian_blur", Reach::kBorder, 3, "(sigma, rows, columns)"};
  }
  return {nullptr, Reach::kPixel};
}

Reach ReachOf(EffectKind kind) { return TraitsOf(kind).reach; }

Status CheckWarpFilter(Filter filter) {
  switch (filter) {
    case Filter::kNearest:
    case Filter::kBilinear:
    case Filter::kBicubic:
      return {};
    case Filter::kLanczos:
      return Invalid("filter is Lanczos; a warp takes nearest, bilinear or bicubic");
  }
  return Invalid("filter is %d; expected kNearest, kBilinear or kBicubic",
                 static_cast<int>(filter));
}

Status CheckEffect(const Effect& effect, Size window) {
  const double first = effect.values[0];
  switch (effect.kind) {
    case EffectKind::kBrightness:
    case EffectKind::kContrast:
    case EffectKind::kSaturation:
    case EffectKind::kSharpness:
      return CheckValue("the factor", first, first >= 0, "a finite number of 0 or more");
    case EffectKind::kHue:
      return CheckValue("the factor", first, std::fabs(first) <= 0.5, "-0.5 to 0.5");
    case EffectKind::kPosterize:
      return CheckWhole("bits", first, 8);
    case EffectKind::kSolarize:
      return CheckValue("threshold", first, true, "a finite number");
    case EffectKind::kSolarizeAdd:
      FUSENORM_RETURN_IF_ERROR(CheckWhole("the amount", first, 255));
      return CheckValue("threshold", effect.values[1], true, "a finite number");
    case EffectKind::kAffine:
      FUSENORM_RETURN_IF_ERROR(CheckWarpFilter(effect.filter));
      return CheckMatrix(effect.values);
    case EffectKind::kGaussianBlur:
      FUSENORM_RETURN_IF_ERROR(CheckValue("sigma", first, first > 0, "a finite number above 0"));
      FUSENORM_RETURN_IF_ERROR(CheckBlurTaps("rows", effect.values[1], window.height));
      return CheckBlurTaps("columns", effect.values[2], window.width);
    case EffectKind::kGrayscale:
    case EffectKind::kInvert:
    case EffectKind::kAutocontrast:
    case EffectKind::kEqualize:
    case EffectKind::kFlip:
    case EffectKind::kFlipVertical:
      return {};
  }
  return Invalid("its kind is %d; expected an EffectKind", static_cast<int>(effect.kind));
}

Status CheckEffects(const Effects& effects, Size window) {
  for (size_t i = 0; i < effects.size(); ++i) {
    const Status status = CheckEffect(effects[i], window);
    const char* name = TraitsOf(effects[i].kind).name;
    if (!status.ok())
      return At(status, "draw effect %zu (%s)", i, name != nullptr ? name : "unknown");
  }
  return {};
}

}  // namespace fusenorm::internal::image
