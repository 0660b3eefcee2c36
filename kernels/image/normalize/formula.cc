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

bool CanShrink(float term, float scale) { return std::isnormal(term * scale); }

float Nudged(float value, int ulps) {
  return BitsAs<float>(BitsAs<uint32_t>(value) + static_cast<uint32_t>(ulps));
}

bool AffineHolds(DType dtype, bool fused, float slope, float offset, const uint16_t* wanted) {
  // A kernel may scale the pixel up, and the slope down, by as much as 2^24.
  if (!CanShrink(slope, 0x1p-24f)) return false;
  // Some CPUs slow down a hundredfold on a subnormal operand.
  if (offset != 0 && !std::isnormal(offset)) return false;
  for (int pixel = 0; pixel < 256; ++pixel) {
    const auto x = static_cast<float>(pixel);
    const float y = fused ? std::fma(x, slope, offset) : x * slope + offset;
    const uint32_t got =
        dtype == DType::kF16 ? RoundToF16(y).bits : (BitsAs<uint32_t>(y) + 0x8000) >> 16;
    if (got != wanted[pixel]) return false;
  }
  return true;
}

// The nearest slope and offset often put a pixel or two on the wrong side of a rounding, and a
// neighbouring pair often puts none.
std::optional<Terms> FindAffine(const Channel& channel, DType dtype, bool fused) {
  uint16_t wanted[256];
  for (int pixel = 0; pixel < 256; ++pixel) {
    wanted[pixel] = RoundTo(dtype, Centred(channel, pixel) / channel.stddev);
  }
  const auto slope = static_cast<float>(1 / (255.0 * channel.stddev));
  const float offset = -channel.mean / channel.stddev;
  constexpr int kNudges[] = {0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6};
  for (const int slope_ulps : kNudges) {
    for (const int offset_ulps : kNudges) {
      const Terms terms = {Nudged(slope, slope_ulps), Nudged(offset, offset_ulps), 0};
      if (AffineHolds(dtype, fused, terms[0], terms[1], wanted)) return terms;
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

std::optional<Terms> FindTerms(Formula formula, const Channel& channel, DType dtype, bool fused) {
  switch (formula) {
    case Formula::kAffine:
      return FindAffine(channel, dtype, fused);
    case Formula::kReciprocal:
      return fused ? FindReciprocal(channel) : std::nullopt;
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

std::optional<Arithmetic> Try(Formula formula, const TensorFormat& format, bool fused) {
  Arithmetic arithmetic = {formula, {}};
  for (int c = 0; c < format.values_per_pixel; ++c) {
    const Channel& channel = format.channels[c];
    const std::optional<Terms> terms = FindTerms(formula, channel, format.dtype, fused);
    if (!terms) return std::nullopt;
    const float erased = format.dtype == DType::kU8
                             ? BitsAs<float>(static_cast<uint32_t>(channel.erased))
                             : channel.erased;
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

Arithmetic ChooseArithmetic(const TensorFormat& format, bool fused) {
  const std::optional<Arithmetic> proven = Try(CheapFormula(format.dtype), format, fused);
  return proven ? *proven : *Try(Formula::kDivide, format, fused);
}

}  // namespace fusenorm::internal::image
