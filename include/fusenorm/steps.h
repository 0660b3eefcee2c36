// The steps of a Pipeline, with torchvision's parameters and defaults. A step with a size is built
// from {side} or {height, width}, and its other parameters are set by name.

#ifndef FUSENORM_INCLUDE_FUSENORM_STEPS_H_
#define FUSENORM_INCLUDE_FUSENORM_STEPS_H_

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "fusenorm/effect_steps.h"
#include "fusenorm/image.h"

namespace fusenorm {

// For the row 1 2 3 padded by two on the left: fill fill, 1 1, 3 2 and 2 1.
enum class PaddingMode { kConstant, kEdge, kReflect, kSymmetric };

// Whose way of rounding to whole pixels a step follows. They differ by one pixel for some sizes.
enum class Rounding { kTorchvision, kHuggingFace };

struct Padding {
  Padding(int64_t all = 0) noexcept : Padding(all, all) {}
  Padding(int64_t left_and_right, int64_t top_and_bottom) noexcept
      : Padding(left_and_right, top_and_bottom, left_and_right, top_and_bottom) {}
  Padding(int64_t on_left, int64_t on_top, int64_t on_right, int64_t on_bottom) noexcept
      : left(on_left), top(on_top), right(on_right), bottom(on_bottom) {}

  int64_t left, top, right, bottom;
};

struct RandomResizedCrop {
  explicit RandomResizedCrop(int64_t side) noexcept : size{side, side} {}
  RandomResizedCrop(int64_t height, int64_t width) noexcept : size{height, width} {}

  Size size;
  Range scale = {0.08, 1.0};         // the crop's share of the area
  Range ratio = {3.0 / 4, 4.0 / 3};  // its width over its height
  Filter filter = Filter::kBilinear;
  bool antialias = true;
  bool random_filter = false;  // bilinear or bicubic at random, as timm's "random"
};

struct Resize {
  // Scales the short side to `side`, keeping the shape.
  explicit Resize(int64_t side) noexcept : short_side(side) {}
  Resize(int64_t height, int64_t width) noexcept : size(Size{height, width}) {}
  // Scales the long side to `side`, keeping the shape.
  static Resize LongSide(int64_t side) noexcept {
    Resize resize(side);
    resize.max_size = std::exchange(resize.short_side, std::nullopt);
    return resize;
  }

  std::optional<int64_t> short_side;  // at most one of these two is set
  std::optional<Size> size;
  std::optional<int64_t> max_size;  // the long side, or with short_side, the most that it may be
  Filter filter = Filter::kBilinear;
  bool antialias = true;
  // It matters with both short_side and max_size, as in DETR.
  Rounding rounding = Rounding::kTorchvision;
};

// Rounds each side to a multiple of `multiple`. If that leaves the area outside a range, it scales
// the image to just within it, keeping the shape as nearly as it can. This is Qwen2-VL's
// smart_resize, which also refuses an image whose long side is over 200 times its short one.
struct ResizeToArea {
  ResizeToArea(int64_t least, int64_t most, int64_t side_multiple) noexcept
      : min_pixels(least), max_pixels(most), multiple(side_multiple) {}

  int64_t min_pixels;
  int64_t max_pixels;
  int64_t multiple;
  Filter filter = Filter::kBicubic;
  bool antialias = true;
};

// These three keep the image's shape, and choose its size at random.

// Scales the short side to a length from `min_size` up to, but not including, `max_size`.
struct RandomResize {
  RandomResize(int64_t least, int64_t above) noexcept : min_size(least), max_size(above) {}

  int64_t min_size;
  int64_t max_size;
  Filter filter = Filter::kBilinear;
  bool antialias = true;
};

// Scales the short side to one of up to 64 lengths, or less if the long side would pass `max_size`.
struct RandomShortestSize {
  explicit RandomShortestSize(std::vector<int64_t> lengths) noexcept
      : min_size(std::move(lengths)) {}

  std::vector<int64_t> min_size;
  std::optional<int64_t> max_size = std::nullopt;
  Filter filter = Filter::kBilinear;
  bool antialias = true;
};

// Scales the image to fit `target_size`, times a factor from `scale_range`.
struct ScaleJitter {
  ScaleJitter(int64_t height, int64_t width) noexcept : target_size{height, width} {}

  Size target_size;
  Range scale_range = {0.1, 2.0};
  Filter filter = Filter::kBilinear;
  bool antialias = true;
};

// Pads an image that is too small. Padding is made of pixels, and is normalized like them; a
// `fill` has one value for all channels, or one each in R, G, B, A order, and is 0 if empty.
struct CenterCrop {
  explicit CenterCrop(int64_t side) noexcept : size{side, side} {}
  CenterCrop(int64_t height, int64_t width) noexcept : size{height, width} {}

  Size size;
  std::vector<uint8_t> fill;
  // Half an odd margin goes to the nearest even number, or with kHuggingFace down.
  Rounding rounding = Rounding::kTorchvision;
};

struct RandomCrop {
  explicit RandomCrop(int64_t side) noexcept : size{side, side} {}
  RandomCrop(int64_t height, int64_t width) noexcept : size{height, width} {}

  Size size;
  Padding padding;
  bool pad_if_needed = false;  // pads both ends of a side that is still short by what it lacks
  PaddingMode padding_mode = PaddingMode::kConstant;
  std::vector<uint8_t> fill;
};

// Scales the image to fit `size`, keeping its shape, and pads it to that size.
struct Letterbox {
  explicit Letterbox(int64_t side) : size{side, side} {}
  Letterbox(int64_t height, int64_t width) : size{height, width} {}

  Size size;
  bool enlarge = true;
  std::vector<uint8_t> fill = {114};
  Filter filter = Filter::kBilinear;
  bool antialias = true;
  bool center = true;  // if not, the image is at the top left
  // Pads each side only up to a multiple of this, which must divide `size`. No crop may follow.
  std::optional<int64_t> stride = std::nullopt;
};

// Puts the image anywhere on a larger canvas of `fill`. No crop or resize may follow.
struct RandomZoomOut {
  std::vector<uint8_t> fill = {};
  Range side_range = {1, 4};  // the canvas's sides over the image's
  double p = 0.5;
};

struct RandomHorizontalFlip {
  explicit RandomHorizontalFlip(double probability = 0.5) noexcept : p(probability) {}

  double p;
};

struct RandomVerticalFlip {
  explicit RandomVerticalFlip(double probability = 0.5) noexcept : p(probability) {}

  double p;
};

struct RandomErasing {
  explicit RandomErasing(double probability = 0.5) noexcept : p(probability) {}

  double p;
  Range scale = {0.02, 0.33};  // the box's share of the area
  Range ratio = {0.3, 3.3};    // its height over its width
  EraseFill fill;
};

namespace internal {
struct StepAccess;
}

// Any of the steps above, or of those in effect_steps.h.
class Step {
  using Kinds = std::variant<
      RandomResizedCrop, Resize, CenterCrop, RandomCrop, Letterbox, RandomHorizontalFlip,
      RandomVerticalFlip, RandomErasing, RandomResize, RandomShortestSize, ScaleJitter, ColorJitter,
      Grayscale, RandomGrayscale, RandomSolarize, RandomPosterize, RandomInvert, RandomAutocontrast,
      RandomEqualize, RandomAdjustSharpness, GaussianBlur, RandomRotation, RandomAffine,
      RandAugment, TrivialAugmentWide, AutoAugment, TimmRandAugment, ResizeToArea, RandomZoomOut>;

 public:
  template <typename Kind, typename = std::enable_if_t<!std::is_same_v<Kind, Step>>,
            typename = std::enable_if_t<std::is_convertible_v<Kind, Kinds>>>
  Step(Kind step) noexcept : kind_(std::move(step)) {}

 private:
  friend struct internal::StepAccess;

  Kinds kind_;
};

}  // namespace fusenorm

#endif  // FUSENORM_INCLUDE_FUSENORM_STEPS_H_
