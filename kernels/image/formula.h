// Cheap ways to the exact bits of (pixel / 255 - mean) / stddev. A channel has only 256 inputs, so
// a formula is chosen by trying it on all of them.

#ifndef FUSENORM_KERNELS_IMAGE_FORMULA_H_
#define FUSENORM_KERNELS_IMAGE_FORMULA_H_

#include "kernels/image/tensor_format.h"

namespace fusenorm::internal {

// A byte shuffle gives x = 257 * pixel as cheaply as the pixel itself. The binary
// digits of pixel / 255 are the pixel's, repeated for ever; x * kRepeatTwice holds four copies, and
// kTieBreaker stands for the rest. So one multiply-add gives unit = pixel / 255, correctly rounded.
inline constexpr float kRepeatTwice = 0x1.0001p-16f;
inline constexpr float kTieBreaker = 0x1p-60f;

enum class Formula {
  // pixel * terms[0] + terms[1], for the 16-bit types, whose rounding hides its error. bfloat16
  // rounds
  // half up here.
  kAffine,
  // (unit - terms[0]) * (terms[1] + terms[2]), for float32. It needs a fused multiply-add.
  kReciprocal,
  // (unit - terms[0]) / terms[1], which is always exact.
  kDivide,
  // The pixel itself.
  kIdentity,
};

struct Arithmetic {
  static constexpr int kTerms = 4;
  static constexpr int kErasedTerm = 3;  // for uint8, an integer's bits
  static constexpr int kPatternLength = 48;

  Formula formula;
  // Each term's values for lane 0, 1, 2..., repeated as in an interleaved tensor.
  float terms[kTerms][kPatternLength];
};

// `fused` says whether the target's multiply-add rounds once.
Arithmetic ChooseArithmetic(const TensorFormat& format, bool fused);

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_IMAGE_FORMULA_H_
