#include "kernels/image/normalize/formula.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "kernels/portable_math.h"

namespace fusenorm::internal::image {
namespace {

using Terms = std::array<float, 3>;

float Centred(const Channel& channel, const TensorFormat& format, int pixel) {
  return FractionOf(static_cast<float>(pixel), format.scaling) - channel.mean;
}

// These two are for a quantized format.
// NOLINTBEGIN(bugprone-unchecked-optional-access)
float LevelOf(float value, const TensorFormat& format) {
  return Quantized(value, *format.quantization, format.dtype) +
         static_cast<float>(LevelOfZero(format.dtype));
}

float ScaleOf(const TensorFormat& format) { return format.quantization->scale; }
// NOLINTEND(bugprone-unchecked-optional-access)

float ClampedLevel(float level) { return std::clamp(level, 0.0f, 255.0f); }

// The bits of a 16-bit type, or a quantized level.
uint16_t RoundTo(const TensorFormat& format, float value) {
  if (format.quantization) return static_cast<uint16_t>(LevelOf(value, format));
  return format.dtype == DType::kF16 ? RoundToF16(value).bits : RoundToBF16(value).bits;
}

bool MovesBitsToF16(DType dtype, bool is_modern) { return dtype == DType::kF16 && !is_modern; }

uint32_t RoundAsKernel(DType dtype, bool is_modern, float value) {
  // The kernel converts a level to a 32-bit integer before it clamps it.
  if (ElementBytes(dtype) == 1)
    return std::fabs(value) < 0x1p31f ? static_cast<uint32_t>(ClampedLevel(value)) : UINT32_MAX;
  const auto bits = BitsAs<uint32_t>(value);
  if (MovesBitsToF16(dtype, is_modern))
    return (bits >> 16 & 0x8000) | ((bits & 0x7FFFFFFF) + 0x1000) >> 13;
  return dtype == DType::kF16 ? RoundToF16(value).bits : (bits + 0x8000) >> 16;
}

// The term that the kernel turns into the channel's erased value, as it rounds any other.
float ErasedTerm(Formula formula, const Channel& channel, const TensorFormat& format,
                 bool is_modern) {
  if (formula == Formula::kAffine && format.quantization) return LevelOf(channel.erased, format);
  const DType dtype = format.dtype;
  if (formula == Formula::kIdentity) return BitsAs<float>(static_cast<uint32_t>(channel.erased));
  if (formula != Formula::kAffine || !MovesBitsToF16(dtype, is_modern)) return channel.erased;
  const uint32_t bits = RoundToF16(channel.erased).bits;
  return BitsAs<float>((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13);
}

bool CanShrink(float term, float scale) { return std::isnormal(term * scale); }

float Nudged(float value, int ulps) {
  return BitsAs<float>(BitsAs<uint32_t>(value) + static_cast<uint32_t>(ulps));
}

bool AffineHolds(DType dtype, bool is_modern, float slope, float offset, const uint16_t* wanted) {
  // A modern kernel may scale the pixel up, and the slope down, by as much as 2^24.
  if (!CanShrink(slope, is_modern ? 0x1p-24f : 1)) return false;
  // Some CPUs slow down a hundredfold on a subnormal number.
  if (offset != 0 && !std::isnormal(offset)) return false;
  for (int pixel = 0; pixel < 256; ++pixel) {
    const auto x = static_cast<float>(pixel);
    const float y = is_modern ? FusedMultiplyAdd(x, slope, offset) : x * slope + offset;
    if (RoundAsKernel(dtype, is_modern, y) != wanted[pixel]) return false;
    // Moving bits also needs a result within float16's range.
    if (MovesBitsToF16(dtype, is_modern) && y != 0 &&
        !(std::isnormal(y) && std::fabs(y) < 0x1p16f * kFloat16Scale))
      return false;
  }
  return true;
}

// The nearest slope and offset often put a pixel or two on the wrong side of a rounding, and a
// neighbouring pair often puts none.
std::optional<Terms> FindAffine(const Channel& channel, const TensorFormat& format,
                                bool is_modern) {
  const DType dtype = format.dtype;
  uint16_t wanted[256];
  for (int pixel = 0; pixel < 256; ++pixel) {
    wanted[pixel] = RoundTo(format, Centred(channel, format, pixel) / channel.stddev);
  }
  const float scale = MovesBitsToF16(dtype, is_modern) ? kFloat16Scale : 1;
  const double range = format.scaling == Scaling::kNone ? 1 : 255;
  float slope = static_cast<float>(1 / (range * channel.stddev)) * scale;
  float offset = -channel.mean / channel.stddev * scale;
  if (format.quantization) {
    slope /= ScaleOf(format);
    offset = offset / ScaleOf(format) + LevelOf(0, format) + 0.5f;
  }
  constexpr int kNudges[] = {0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6};
  for (const int slope_ulps : kNudges) {
    for (const int offset_ulps : kNudges) {
      const Terms terms = {Nudged(slope, slope_ulps), Nudged(offset, offset_ulps), 0};
      if (AffineHolds(dtype, is_modern, terms[0], terms[1], wanted)) return terms;
    }
  }
  return std::nullopt;
}

std::array<float, 2> ReciprocalOf(float value) {
  const double reciprocal = 1.0 / value;
  const auto high = static_cast<float>(reciprocal);
  return {high, static_cast<float>(reciprocal - high)};
}

// Whether the kernel finds a value's level by multiplying with the scale's reciprocal.
bool ReciprocalQuantizes(float value, const TensorFormat& format) {
  const auto [high, low] = ReciprocalOf(ScaleOf(format));
  const float steps = FusedMultiplyAdd(value, high, value * low);
  return std::fabs(steps) < 0x1p22f &&
         ClampedLevel(std::rint(steps) + LevelOf(0, format)) == LevelOf(value, format);
}

std::optional<Terms> FindReciprocal(const Channel& channel, const TensorFormat& format) {
  const auto [high, low] = ReciprocalOf(channel.stddev);
  if (format.quantization && !ReciprocalQuantizes(channel.erased, format)) return std::nullopt;
  // A kernel may scale the fraction up, and these down, by 2^32.
  if (!CanShrink(high, 0x1p-32f) || (low != 0 && !CanShrink(low, 0x1p-32f))) return std::nullopt;
  for (int pixel = 0; pixel < 256; ++pixel) {
    const float centred = Centred(channel, format, pixel);
    // For a black pixel the kernel's fraction is kTieBreaker and not 0. The kernel adds the same
    // to the mean, so that with a mean of 0 the two cancel.
    const float by_kernel =
        FusedMultiplyAdd(static_cast<float>(257 * pixel), kRepeatTwice, kTieBreaker) -
        (channel.mean + kTieBreaker);
    const float y = FusedMultiplyAdd(centred, high, centred * low);
    if ((format.scaling == Scaling::kDivide && by_kernel != centred) ||
        BitsAs<uint32_t>(y) != BitsAs<uint32_t>(centred / channel.stddev)) {
      return std::nullopt;
    }
    if (format.quantization && !ReciprocalQuantizes(y, format)) return std::nullopt;
  }
  return Terms{channel.mean, high, low};
}

std::optional<Terms> FindTerms(Formula formula, const Channel& channel, const TensorFormat& format,
                               bool is_modern) {
  switch (formula) {
    case Formula::kAffine:
      return FindAffine(channel, format, is_modern);
    case Formula::kReciprocal:
      return is_modern ? FindReciprocal(channel, format) : std::nullopt;
    case Formula::kDivide:
    case Formula::kIdentity:
      return Terms{channel.mean, channel.stddev, 0};
  }
  FUSENORM_UNREACHABLE();
}

Formula CheapFormula(const TensorFormat& format) {
  switch (format.dtype) {
    case DType::kF32:
      return Formula::kReciprocal;
    case DType::kF16:
    case DType::kBF16:
      return Formula::kAffine;
    case DType::kU8:
    case DType::kI8:
      return format.quantization ? Formula::kAffine : Formula::kIdentity;
  }
  FUSENORM_UNREACHABLE();
}

std::optional<Arithmetic> Try(Formula formula, const TensorFormat& format, bool is_modern) {
  Arithmetic arithmetic = {formula, {}, 1, {1, 0}, 0};
  if (format.quantization) {
    const auto [high, low] = ReciprocalOf(ScaleOf(format));
    arithmetic = {formula, {}, ScaleOf(format), {high, low}, LevelOf(0, format)};
  }
  for (int c = 0; c < format.values_per_pixel; ++c) {
    const Channel& channel = format.channels[c];
    // An unused value's pixel is always 0, so its terms need not serve the others.
    const bool is_unused_level =
        c >= format.channel_count && format.quantization && formula == Formula::kAffine;
    const std::optional<Terms> terms = is_unused_level
                                           ? Terms{0, arithmetic.zero_level, 0}
                                           : FindTerms(formula, channel, format, is_modern);
    if (!terms) return std::nullopt;
    const float erased = ErasedTerm(formula, channel, format, is_modern);
    for (int i = c; i < Arithmetic::kPatternLength; i += format.values_per_pixel) {
      for (size_t term = 0; term < terms->size(); ++term) {
        arithmetic.terms[term][i] = (*terms)[term];
      }
      arithmetic.terms[Arithmetic::kErasedTerm][i] = erased;
    }
  }
  return arithmetic;
}

}  // namespace

float FractionOf(float pixel, Scaling scaling) {
  return scaling == Scaling::kDivide ? pixel / 255.0f : pixel * FactorOf(scaling);
}

float Quantized(float value, const Quantization& quantization, DType dtype) {
  const auto least = static_cast<float>(-LevelOfZero(dtype));
  return std::clamp(
      std::rint(value / quantization.scale) + static_cast<float>(quantization.zero_point), least,
      least + 255);
}

Arithmetic ChooseArithmetic(const TensorFormat& format, bool is_modern) {
  std::optional<Arithmetic> proven = Try(CheapFormula(format), format, is_modern);
  if (!proven && format.quantization) proven = Try(Formula::kReciprocal, format, is_modern);
  return proven ? *proven : *Try(Formula::kDivide, format, is_modern);
}

}  // namespace fusenorm::internal::image
