// The element types, and their scalar conversions.

#ifndef FUSENORM_KERNELS_ELEMENTS_H_
#define FUSENORM_KERNELS_ELEMENTS_H_

#include <cstdint>
#include <cstring>

#include "fusenorm/types.h"

namespace fusenorm::internal {

struct F16 {
  uint16_t bits;
};

struct BF16 {
  uint16_t bits;
};

constexpr int64_t ElementBytes(DType dtype) {
  if (dtype == DType::kF32) return 4;
  return dtype == DType::kU8 ? 1 : 2;
}

// Calls `function` with a value of the type that `dtype` names.
template <typename Function>
auto WithElementType(DType dtype, const Function& function) {
  if (dtype == DType::kF32) return function(float{});
  if (dtype == DType::kF16) return function(F16{});
  if (dtype == DType::kBF16) return function(BF16{});
  return function(uint8_t{});
}

constexpr int64_t DivideUp(int64_t n, int64_t divisor) { return (n + divisor - 1) / divisor; }
constexpr int64_t RoundUp(int64_t n, int64_t multiple) { return DivideUp(n, multiple) * multiple; }

template <typename To, typename From>
To BitsAs(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

// These round once, to nearest even.
F16 RoundToF16(double value);
BF16 RoundToBF16(double value);

float ToFloat(F16 value);
inline float ToFloat(BF16 value) { return BitsAs<float>(uint32_t{value.bits} << 16); }
inline float ToFloat(float value) { return value; }

// Element `index` of an array of `dtype`.
double LoadElement(DType dtype, const void* array, int64_t index);
void StoreElement(DType dtype, void* array, int64_t index, double value);

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_ELEMENTS_H_
