#include "dispatch/image/options.h"

#include <cmath>
#include <utility>

#include "dispatch/runtime/checks.h"
#include "dispatch/runtime/float_mode.h"
#include "kernels/image/pixels.h"

namespace fusenorm {

Normalization Normalization::FromPixelUnits(std::vector<float> mean,
                                            std::vector<float> stddev) noexcept {
  const internal::DefaultFloatMode mode;
  for (float& value : mean) value /= 255.0f;
  for (float& value : stddev) value /= 255.0f;
  return {std::move(mean), std::move(stddev)};
}

namespace internal::image {
namespace {

const char* NameOf(Stores stores) {
  switch (stores) {
    case Stores::kAuto:
      return "kAuto";
    case Stores::kStreaming:
      return "kStreaming";
    case Stores::kCached:
      return "kCached";
  }
  return nullptr;
}

const char* NameOf(Scaling scaling) {
  switch (scaling) {
    case Scaling::kDivide:
      return "kDivide";
    case Scaling::kMultiply:
      return "kMultiply";
    case Scaling::kNone:
      return "kNone";
  }
  return nullptr;
}

const char* NameOf(Resampling resampling) {
  switch (resampling) {
    case Resampling::kPillow:
      return "kPillow";
    case Resampling::kPyTorch:
      return "kPyTorch";
    case Resampling::kPyTorchLegacyNearest:
      return "kPyTorchLegacyNearest";
  }
  return nullptr;
}

Status CheckResampling(Resampling resampling, std::optional<int> pillow) {
  FUSENORM_RETURN_IF_ERROR(
      CheckEnum("resampling", resampling, NameOf, "kPillow, kPyTorch or kPyTorchLegacyNearest"));
  if (!pillow) return {};
  if (*pillow != 12 && *pillow != 13)
    return Invalid("pillow is %d; expected 12 or 13, the major version whose bits are wanted",
                   *pillow);
  if (resampling == Resampling::kPillow) return {};
  return Invalid("pillow is %d, but resampling is %s; expected only one of them", *pillow,
                 NameOf(resampling));
}

Status CheckNormalization(const NormalizeOptions& options) {
  FUSENORM_RETURN_IF_ERROR(
      CheckEnum("scaling", options.scaling, NameOf, "kDivide, kMultiply or kNone"));
  const Normalization& normalization = options.normalization;
  const size_t count = normalization.mean.size();
  if (count != normalization.stddev.size() || (count != 1 && count != 3 && count != 4)) {
    return Invalid("normalization has %zu mean and %zu stddev values; expected 1, 3 or 4 of each",
                   count, normalization.stddev.size());
  }
  for (size_t c = 0; c < count; ++c) {
    const double mean = normalization.mean[c], stddev = normalization.stddev[c];
    if (!std::isfinite(mean)) return Invalid("mean[%zu] is %g; expected a finite number", c, mean);
    if (std::fabs(mean) > 2 && options.scaling != Scaling::kNone) {
      return Invalid(
          "mean[%zu] is %g; expected -2 to 2, as pixels are scaled to 0..1 first. For constants "
          "meant for 0..255, use Normalization::FromPixelUnits",
          c, mean);
    }
    if (!std::isfinite(stddev) || stddev <= 0) {
      return Invalid("stddev[%zu] is %g; expected a finite number above 0", c, stddev);
    }
    if (KeepsPixels(options) && (mean != 0 || stddev != 1)) {
      return Invalid(
          "dtype kU8 takes no normalization, but mean[%zu] is %g and stddev[%zu] is %g; expected "
          "Normalization::None(), or a quantization",
          c, mean, c, stddev);
    }
  }
  return {};
}

Status CheckQuantization(const std::optional<Quantization>& quantization, DType dtype) {
  if (!quantization) {
    if (dtype != DType::kI8) return {};
    return Invalid("dtype is kI8, but there is no quantization; expected a scale and a zero point");
  }
  if (ElementBytes(dtype) != 1) {
    return Invalid("dtype is %s, which takes no quantization; expected kI8 or kU8",
                   internal::NameOf(dtype));
  }
  const auto [scale, zero_point] = *quantization;
  if (!std::isfinite(scale) || scale <= 0) {
    return Invalid("the quantization's scale is %g; expected a finite number above 0",
                   static_cast<double>(scale));
  }
  const int least = dtype == DType::kI8 ? -128 : 0;
  if (zero_point >= least && zero_point <= least + 255) return {};
  return Invalid("the quantization's zero point is %d; expected %d to %d for dtype %s", zero_point,
                 least, least + 255, internal::NameOf(dtype));
}

float RoundedTo(DType dtype, float value) {
  switch (dtype) {
    case DType::kF16:
      return ToFloat(RoundToF16(value));
    case DType::kBF16:
      return ToFloat(RoundToBF16(value));
    case DType::kF32:
    case DType::kU8:
    case DType::kI8:
      return value;
  }
  FUSENORM_UNREACHABLE();
}

}  // namespace

Status CheckOptions(const NormalizeOptions& options) {
  FUSENORM_RETURN_IF_ERROR(
      CheckEnum("dtype", options.dtype, internal::NameOf, "kF32, kF16, kBF16, kU8 or kI8"));
  FUSENORM_RETURN_IF_ERROR(CheckQuantization(options.quantization, options.dtype));
  FUSENORM_RETURN_IF_ERROR(CheckLayout(options.layout));
  FUSENORM_RETURN_IF_ERROR(
      CheckEnum("stores", options.stores, NameOf, "kAuto, kStreaming or kCached"));
  FUSENORM_RETURN_IF_ERROR(CheckResampling(options.resampling, options.pillow));
  if (const size_t count = options.background.size(); count > 1 && count != 3)
    return Invalid("background has %zu values; expected 1 or 3", count);
  return CheckNormalization(options);
}

ResizeRules ResizeRulesOf(const NormalizeOptions& options) {
  using Nearest = NearestAxis::Rule;
  switch (options.resampling) {
    case Resampling::kPillow:
      return {Weighting::kPillow,
              options.pillow == 13 ? PassOrder::kPillow13 : PassOrder::kPillow12,
              options.pillow ? Nearest::kPillow : Nearest::kExact};
    case Resampling::kPyTorch:
      return {Weighting::kPyTorch, PassOrder::kHorizontalFirst, Nearest::kPyTorch};
    case Resampling::kPyTorchLegacyNearest:
      return {Weighting::kPyTorch, PassOrder::kHorizontalFirst, Nearest::kPyTorchLegacy};
  }
  FUSENORM_UNREACHABLE();
}

int ChannelCount(const NormalizeOptions& options) {
  return KeepsPixels(options) ? 0 : static_cast<int>(options.normalization.mean.size());
}

Status CheckFillCount(const char* name, size_t values, int channel_count) {
  if (values <= 1 || values == static_cast<size_t>(channel_count)) return {};
  if (channel_count != 0) {
    return Invalid("%s has %zu values; expected 1, or one for each of the output's %d channels",
                   name, values, channel_count);
  }
  if (values == 3 || values == 4) return {};
  return Invalid("%s has %zu values; expected 1, 3 or 4", name, values);
}

Status CheckEraseFill(const char* name, const EraseFill& fill, const NormalizeOptions& options) {
  FUSENORM_RETURN_IF_ERROR(CheckFillCount(name, fill.values.size(), ChannelCount(options)));
  if (fill.noise && !fill.values.empty()) {
    return Invalid("%s has both noise and values; expected one or the other", name);
  }
  if (fill.noise && ElementBytes(options.dtype) == 1) {
    return Invalid("%s is noise, which dtype %s cannot hold; expected values", name,
                   internal::NameOf(options.dtype));
  }
  for (const double value : fill.values) {
    if (!std::isfinite(value)) return Invalid("%s holds %g; expected finite values", name, value);
    if (KeepsPixels(options) && (value < 0 || value > 255 || value != std::floor(value))) {
      return Invalid("%s holds %g; expected whole numbers from 0 to 255 for dtype kU8", name,
                     value);
    }
  }
  return {};
}

TensorFormat MakeTensorFormat(const NormalizeOptions& options, const EraseFill& fill,
                              int channel_count) {
  TensorFormat format;
  format.dtype = options.dtype;
  format.quantization = options.quantization;
  if (!KeepsPixels(options)) format.scaling = options.scaling;
  format.channel_count = channel_count;
  format.values_per_pixel = channel_count;
  switch (options.layout) {
    case Layout::kNCHW:
      format.planar = true;
      break;
    case Layout::kNHWC:
      format.planar = channel_count == 1;
      break;
    case Layout::kNC4HW4:
      format.planar = false;
      format.values_per_pixel = 4;
      break;
  }
  format.erase_with_noise = fill.noise;
  for (int c = 0; c < channel_count; ++c) {
    Channel& channel = format.channels[c];
    channel.colour = options.bgr_output && channel_count > 1 ? SwapRedAndBlue(c) : c;
    const auto colour = static_cast<size_t>(channel.colour);
    if (!KeepsPixels(options)) {
      channel.mean = options.normalization.mean[colour];
      channel.stddev = options.normalization.stddev[colour];
    }
    if (!fill.values.empty()) {
      channel.erased = RoundedTo(options.dtype, fill.values[colour % fill.values.size()]);
    }
  }
  return format;
}

}  // namespace internal::image
}  // namespace fusenorm
