// Cheap ways to the exact bits of (pixel / 255 - mean) / stddev. A channel has only 256 inputs, so
// a formula is chosen by trying it on all of them.

#ifndef FUSENORM_KERNELS_IMAGE_NORMALIZE_FORMULA_H_
#define FUSENORM_KERNELS_IMAGE_NORMALIZE_FORMULA_H_

#include "kernels/image/tensor_format.h"

namespace fusenorm::internal::image {

// Call pixel / 255 the pixel's fraction. In binary it is the pixel's eight bits, repeated for ever:
// 0xC3 / 255 = 0x0.C3C3C3... So it can be had without dividing.
//
// A byte shuffle gives x = 257 * pixel, which is two copies, as cheaply as the pixel itself. Then
// x * kRepeatTwice is four copies. The tiny kTieBreaker stands for the endless rest, which matters
// only where those four lie halfway between two floats. So one fused multiply-add gives the
// fraction, correctly rounded. The other scalings only multiply, and need no such trick.
inline constexpr float kRepeatTwice = 0x1.0001p-16f;
inline constexpr float kTieBreaker = 0x1p-60f;

// A target without float16 instructions gets float16 from Formula::kAffine by moving bits. The
// terms are scaled by this, which gives a float the exponent field of the float16. That does not
// serve subnormal and infinite results, and then the formula is not chosen.
inline constexpr float kFloat16Scale = 0x1p-112f;

// What the scalings other than Scaling::kDivide multiply a pixel by.
constexpr float FactorOf(Scaling scaling) { return scaling == Scaling::kNone ? 1 : 1 / 255.0f; }

// The definition of a pixel's fraction, for each scaling.
float FractionOf(float pixel, Scaling scaling);

// The definition of a quantized value.
float Quantized(float value, const Quantization& quantization, DType dtype);

// The vector kernels make every quantized value as a level from 0 to 255. An int8 value is its
// level less this, which only flips the byte's top bit.
constexpr int LevelOfZero(DType dtype) { return dtype == DType::kI8 ? 128 : 0; }

enum class Formula {
  // pixel * terms[0] + terms[1], for the 8- and 16-bit types, whose own rounding hides its error.
  // With this formula, a result made by moving bits rounds ties away from zero and not to even, and
  // a quantized level is the result rounded down.
  kAffine,
  // (fraction - terms[0]) * (terms[1] + terms[2]), for float32, and for quantized values with ties
  // that kAffine cannot break as the definition does. It needs a fused multiply-add.
  kReciprocal,
  // (fraction - terms[0]) / terms[1], which is the definition.
  kDivide,
  // The pixel itself.
  kIdentity,
};

struct Arithmetic {
  static constexpr int kTerms = 4;
  static constexpr int kErasedTerm = 3;  // with kIdentity, an integer's bits
  static constexpr int kPatternLength = 48;

  Formula formula;
  // Each term for channel 0, 1, 2..., and then again, as the values of an interleaved tensor run.
  float terms[kTerms][kPatternLength];
  // How kReciprocal and kDivide go on from a float32 value to its quantized level.
  float scale;
  float scale_reciprocal[2];  // in two terms
  float zero_level;
};

// `is_modern` says whether the target has a fused multiply-add and float16 instructions.
Arithmetic ChooseArithmetic(const TensorFormat& format, bool is_modern);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_NORMALIZE_FORMULA_H_
