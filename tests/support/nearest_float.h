// The 16-bit types, stated by their values and not by the library's bit arithmetic.

#ifndef FUSENORM_TESTS_SUPPORT_NEAREST_FLOAT_H_
#define FUSENORM_TESTS_SUPPORT_NEAREST_FLOAT_H_

#include <fusenorm/types.h>

#include <cstdint>

namespace fusenorm::test {

// For kF16 and kBF16.
double ValueOf(DType dtype, uint16_t bits);

// The bits of the nearest value, or of the even one of two. `value` is not a NaN.
uint16_t NearestBits(DType dtype, double value);

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_SUPPORT_NEAREST_FLOAT_H_
