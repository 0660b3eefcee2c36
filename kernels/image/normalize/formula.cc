#include "kernels/image/normalize/formula.h"

#include <array>
#include <cmath>
#include <optional>

namespace fusenorm::internal::image {
namespace {

using Terms = std::array<float, 3>;

float Centred(const Channel& channel, int pixel) {
  return static_cast<float>(pixel) / 255.0f - channel.mean;
}

uint16_t RoundTo(DType dtype, float value) {
  return dtype == DType::kF16 ? RoundToF16(value).bits : RoundToBF16(value).bits;
}

bool MovesBitsToF16(DType dtype, bool is_modern) { return dtype == DType::kF16 && !is_modern; }

uint32_t RoundAsKernel(DType dtype, bool is_modern, float value) {
  const auto bits = BitsAs<uint32_t>(value);
  if (MovesBitsToF16(dtype, is_modern))
    return (bits >> 16 & 0x8000) | ((bits & 0x7FFFFFFF) + 0x1000) >> 13;
  return dtype == DType::kF16 ? RoundToF16(value).bits : (bits + 0x8000) >> 16;
}

// The term that the kernel turns into the channel's erased value, as it rounds any other.
float ErasedTerm(Formula formula, const Channel& channel, DType dtype, bool is_modern) {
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
    const float y = is_modern ? std::fma(x, slope, offset) : x * slope + offset;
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
std::optional<Terms> FindAffine(const Channel& channel, DType dtype, bool is_modern) {
  uint16_t wanted[256];
  for (int pixel = 0; pixel < 256; ++pixel) {
    wanted[pixel] = RoundTo(dtype, Centred(channel, pixel) / channel.stddev);
  }
  const float scale = MovesBitsToF16(dtype, is_modern) ? kFloat16Scale : 1;
  const float slope = static_cast<float>(1 / (255.0 * channel.stddev)) * scale;
  const float offset = -channel.mean / channel.stddev * scale;
  constexpr int kNudges[] = {0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6};
  for (const int slope_ulps : kNudges) {
    for (const int offset_ulps : kNudges) {
      const Terms terms = {Nudged(slope, slope_ulps), Nudged(offset, offset_ulps), 0};
      if (AffineHolds(dtype, is_modern, terms[0], terms[1], wanted)) return terms;
    }
  }
  return std::nullopt;
}

std::optional<Terms> FindReciprocal(const Channel& channel) {
  const double reciprocal = 1.0 / channel.stddev;
  const auto high = static_cast<float>(reciprocal);
  const auto low = static_cast<float>(reciprocal - high);
  // A kernel may scale the fraction up, and these down, by 2^32.
  if (!CanShrink(high, 0x1p-32f) || (low != 0 && !CanShrink(low, 0x1p-32f))) return std::nullopt;
  for (int pixel = 0; pixel < 256; ++pixel) {
    const float centred = Centred(channel, pixel);
    // For a black pixel the kernel's fraction is kTieBreaker and not 0. The kernel adds the same
    // to the mean, so that with a mean of 0 the two cancel.
    const float by_kernel = std::fma(static_cast<float>(257 * pixel), kRepeatTwice, kTieBreaker) -
                            (channel.mean + kTieBreaker);
    const float y = std::fma(centred, high, centred * low);
    if (by_kernel != centred || BitsAs<uint32_t>(y) != BitsAs<uint32_t>(centred / channel.stddev)) {
      return std::nullopt;
    }
  }
  return Terms{channel.mean, high, low};
}

std::optional<Terms> FindTerms(Formula formula, const Channel& channel, DType dtype,
                               bool is_modern) {
  switch (formula) {
    case Formula::kAffine:
      return FindAffine(channel, dtype, is_modern);
    case Formula::kReciprocal:
      return is_modern ? FindReciprocal(channel) : std::nullopt;
    case Formula::kDivide:
    case Formula::kIdentity:
      return Terms{channel.mean, channel.stddev, 0};
  }
  FUSENORM_UNREACHABLE();
}

Formula CheapFormula(DType dtype) {
  switch (dtype) {
    case DType::kF32:
      return Formula::kReciprocal;
    case DType::kF16:
    case DType::kBF16:
      return Formula::kAffine;
    case DType::kU8:
      return Formula::kIdentity;
  }
  FUSENORM_UNREACHABLE();
}

std::optional<Arithmetic> Try(Formula formula, const TensorFormat& format, bool is_modern) {
  Arithmetic arithmetic = {formula, {}};
  for (int c = 0; c < format.values_per_pixel; ++c) {
    const Channel& channel = format.channels[c];
    const std::optional<Terms> terms = FindTerms(formula, channel, format.dtype, is_modern);
    if (!terms) return std::nullopt;
    const float erased = ErasedTerm(formula, channel, format.dtype, is_modern);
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

Arithmetic ChooseArithmetic(const TensorFormat& format, bool is_modern) {
  const std::optional<Arithmetic> proven = Try(CheapFormula(format.dtype), format, is_modern);
  return proven ? *proven : *Try(Formula::kDivide, format, is_modern);
}

}  // namespace fusenorm::internal::image
