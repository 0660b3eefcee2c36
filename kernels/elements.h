// The element types, and their scalar conversions.

#ifndef FUSENORM_KERNELS_ELEMENTS_H_
#define FUSENORM_KERNELS_ELEMENTS_H_

#include <cstdint>

#include "fusenorm/types.h"
#include "kernels/numbers.h"

namespace fusenorm::internal {

struct F16 {
  uint16_t bits;
};

struct BF16 {
  uint16_t bits;
};

// Calls `function` with a value of the type that `dtype` names.
template <typename Function>
constexpr auto WithElementType(DType dtype, const Function& function) {
  switch (dtype) {
    case DType::kF32:
      return function(float{});
    case DType::kF16:
      return function(F16{});
    case DType::kBF16:
      return function(BF16{});
    case DType::kU8:
      return function(uint8_t{});
    case DType::kI8:
      return function(int8_t{});
  }
  FUSENORM_UNREACHABLE();
}

constexpr int64_t ElementBytes(DType dtype) {
  return WithElementType(dtype, [](auto element) { return int64_t{sizeof(element)}; });
}

// These round once, to nearest even.
F16 RoundToF16(double value);
BF16 RoundToBF16(double value);

float ToFloat(F16 value);
inline float ToFloat(BF16 value) { return BitsAs<float>(uint32_t{value.bits} << 16); }
inline float ToFloat(float value) { return value; }

// Element `index` of an array of `dtype`, which is a floating-point type.
double LoadElement(DType dtype, const void* array, int64_t index);
void StoreElement(DType dtype, void* array, int64_t index, double value);

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_ELEMENTS_H_
