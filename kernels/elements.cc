#include "kernels/elements.h"

#include <algorithm>

namespace fusenorm::internal {
namespace {

// Rounds to a 16-bit IEEE-style format with integer arithmetic alone.
template <int kFractionBits>
uint16_t RoundTo16Bits(double value) {
  constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  constexpr uint64_t kInfinity = uint64_t{2 * kBias + 1} << kFractionBits;
  constexpr uint64_t kLeadingOne = uint64_t{1} << 52;

  const auto bits = BitsAs<uint64_t>(value);
  const uint64_t sign = bits >> 63 << 15;
  const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
  const uint64_t fraction = bits & (kLeadingOne - 1);
  if (exponent == 1024 && fraction != 0) {
    return static_cast<uint16_t>(sign | kInfinity | uint64_t{1} << (kFractionBits - 1));
  }
  // A subnormal result keeps the least normal exponent and drops more bits.
  const int kept_exponent = std::max(exponent, 1 - kBias);
  const int dropped = std::min(52 - kFractionBits + kept_exponent - exponent, 63);
  const uint64_t significand = kLeadingOne | fraction;
  const uint64_t below_half = (uint64_t{1} << (dropped - 1)) - 1;
  const uint64_t rounded = (significand + below_half + (significand >> dropped & 1)) >> dropped;
  // The leading one adds the last 1 to the exponent field.
  const uint64_t magnitude =
      (static_cast<uint64_t>(kept_exponent + kBias - 1) << kFractionBits) + rounded;
  return static_cast<uint16_t>(sign | std::min(magnitude, kInfinity));
}

}  // namespace

F16 RoundToF16(double value) { return {RoundTo16Bits<10>(value)}; }
BF16 RoundToBF16(double value) { return {RoundTo16Bits<7>(value)}; }

float ToFloat(F16 value) {
  const uint32_t sign = uint32_t{value.bits} >> 15 << 31;
  const uint32_t exponent = value.bits >> 10 & 31;
  const uint32_t fraction = value.bits & 1023;
  if (exponent == 0) {
    return BitsAs<float>(sign | BitsAs<uint32_t>(static_cast<float>(fraction) * 0x1p-24f));
  }
  return BitsAs<float>(sign | (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
}

double LoadElement(DType dtype, const void* array, int64_t index) {
  switch (dtype) {
    case DType::kF32:
      return static_cast<const float*>(array)[index];
    case DType::kF16:
      return ToFloat(F16{static_cast<const uint16_t*>(array)[index]});
    case DType::kBF16:
      return ToFloat(BF16{static_cast<const uint16_t*>(array)[index]});
    case DType::kU8:
    case DType::kI8:
      break;
  }
  FUSENORM_UNREACHABLE();
}

void StoreElement(DType dtype, void* array, int64_t index, double value) {
  switch (dtype) {
    case DType::kF32:
      static_cast<float*>(array)[index] = static_cast<float>(value);
      break;
    case DType::kF16:
      static_cast<uint16_t*>(array)[index] = RoundToF16(value).bits;
      break;
    case DType::kBF16:
      static_cast<uint16_t*>(array)[index] = RoundToBF16(value).bits;
      break;
    case DType::kU8:
    case DType::kI8:
      FUSENORM_UNREACHABLE();
  }
}

}  // namespace fusenorm::internal
