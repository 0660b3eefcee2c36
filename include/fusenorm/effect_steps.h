// The steps of a Pipeline that add effects to its draws, with torchvision's parameters and
// defaults. They come after the last crop or resize, and before erasing. Each acts with probability
// `p`.
//
// A step that warps has a `filter`, which is nearest, bilinear or bicubic, and a `fill` for what
// lies outside the image: one value for all channels, or one each, and 0 if it is empty.

#ifndef FUSENORM_INCLUDE_FUSENORM_EFFECT_STEPS_H_
#define FUSENORM_INCLUDE_FUSENORM_EFFECT_STEPS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "fusenorm/image.h"

namespace fusenorm {

// Up to four changes, in a random order. One whose range has only its neutral value is left out.
struct ColorJitter {
  // A strength s gives factors from 1 - s, but at least 0, to 1 + s, and for hue shifts within s.
  explicit ColorJitter(double brightness_strength = 0, double contrast_strength = 0,
                       double saturation_strength = 0, double hue_strength = 0) noexcept
      : brightness(Around1(brightness_strength)),
        contrast(Around1(contrast_strength)),
        saturation(Around1(saturation_strength)),
        hue{-hue_strength, hue_strength} {}

  Range brightness;
  Range contrast;
  Range saturation;
  Range hue;
  double p = 1;

 private:
  static Range Around1(double strength) noexcept {
    return {strength > 1 ? 0 : 1 - strength, 1 + strength};
  }
};

// Lets a colour image take a normalization with one constant. With DType::kU8, the output has
// `num_output_channels`, 1 or 3. A `p` below 1 needs 3.
struct Grayscale {
  explicit Grayscale(int channels = 1) noexcept : num_output_channels(channels) {}

  int num_output_channels;
  double p = 1;
};

struct RandomGrayscale {
  explicit RandomGrayscale(double probability = 0.1) noexcept : p(probability) {}

  double p;
};

struct RandomSolarize {
  explicit RandomSolarize(double from, double probability = 0.5) noexcept
      : threshold(from), p(probability) {}

  double threshold;  // in pixel values
  double p;
};

struct RandomPosterize {
  explicit RandomPosterize(int kept_bits, double probability = 0.5) noexcept
      : bits(kept_bits), p(probability) {}

  int bits;
  double p;
};

struct RandomInvert {
  explicit RandomInvert(double probability = 0.5) noexcept : p(probability) {}

  double p;
};

struct RandomAutocontrast {
  explicit RandomAutocontrast(double probability = 0.5) noexcept : p(probability) {}

  double p;
};

struct RandomEqualize {
  explicit RandomEqualize(double probability = 0.5) noexcept : p(probability) {}

  double p;
};

struct RandomAdjustSharpness {
  explicit RandomAdjustSharpness(double factor, double probability = 0.5) noexcept
      : sharpness_factor(factor), p(probability) {}

  double sharpness_factor;
  double p;
};

struct GaussianBlur {
  explicit GaussianBlur(int64_t side) noexcept : kernel_size{side, side} {}
  GaussianBlur(int64_t rows, int64_t columns) noexcept : kernel_size{rows, columns} {}

  Size kernel_size;  // odd, at most 4095, and less than twice the image's
  Range sigma = {0.1, 2.0};
  double p = 1;
};

// Anticlockwise. The image keeps its size.
struct RandomRotation {
  explicit RandomRotation(double most_degrees) noexcept : degrees{-most_degrees, most_degrees} {}

  Range degrees;
  std::optional<Point> center = std::nullopt;  // the image's, if unset
  Filter filter = Filter::kNearest;
  std::vector<uint8_t> fill = {};
  double p = 1;
};

// Its rotation is clockwise, as torchvision's is.
struct RandomAffine {
  explicit RandomAffine(double most_degrees) noexcept : degrees{-most_degrees, most_degrees} {}

  Range degrees;
  Point translate = {};  // the most, as shares of the width and the height
  Range scale = {1, 1};
  Range shear_x = {};  // in degrees, within 90
  Range shear_y = {};
  std::optional<Point> center = std::nullopt;
  Filter filter = Filter::kNearest;
  std::vector<uint8_t> fill = {};
  double p = 1;
  // With a fixed angle, scale and shear, the matrix has the bits of torchvision's v2, or else v1's.
  bool rounds_as_v1 = false;
};

struct RandAugment {
  explicit RandAugment(int ops = 2, int magnitude_bin = 9) noexcept
      : num_ops(ops), magnitude(magnitude_bin) {}

  int num_ops;
  int magnitude;  // below num_magnitude_bins
  int num_magnitude_bins = 31;
  Filter filter = Filter::kNearest;
  std::vector<uint8_t> fill = {};
  double p = 1;
};

struct TrivialAugmentWide {
  int num_magnitude_bins = 31;
  Filter filter = Filter::kNearest;
  std::vector<uint8_t> fill = {};
  double p = 1;
};

struct AutoAugment {
  enum class Policy { kImageNet, kCifar10, kSvhn };

  Policy policy = Policy::kImageNet;
  Filter filter = Filter::kNearest;
  std::vector<uint8_t> fill = {};
  double p = 1;
};

// timm's form of RandAugment. The comments give each field's key in timm's "rand-m9-mstd0.5-inc1".
struct TimmRandAugment {
  double magnitude = 10;        // m
  int num_layers = 2;           // n
  double op_probability = 0.5;  // p
  double magnitude_std = 0;     // mstd; if infinite, the magnitude is uniform from 0 up
  double magnitude_max = 10;    // mmax
  bool increasing = false;      // inc
  double translate_pct = 0.45;  // the shift at magnitude 10, as a share of the image
  std::optional<Filter> filter = std::nullopt;  // if unset, bilinear or bicubic at random
  std::vector<uint8_t> fill = {128};
  double p = 1;
};

}  // namespace fusenorm

#endif  // FUSENORM_INCLUDE_FUSENORM_EFFECT_STEPS_H_
