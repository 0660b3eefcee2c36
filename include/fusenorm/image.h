// What Normalizer and Pipeline both take: the pixels, the augmentation and the options.

#ifndef FUSENORM_INCLUDE_FUSENORM_IMAGE_H_
#define FUSENORM_INCLUDE_FUSENORM_IMAGE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "fusenorm/types.h"

namespace fusenorm {

// Each side of an input or an output is from 1 to 1,048,576 pixels.
struct Size {
  int64_t height = 0;
  int64_t width = 0;
};

struct Rect {
  int64_t top = 0;
  int64_t left = 0;
  int64_t height = 0;
  int64_t width = 0;
};

// The top left pixel covers 0 to 1 on both axes, so its centre is (0.5, 0.5).
struct Point {
  double x = 0;
  double y = 0;
};

struct Range {
  double min = 0;
  double max = 0;
};

enum class PixelFormat { kGray, kRGB, kBGR, kRGBA, kBGRA };

enum class Filter { kBilinear, kBicubic, kNearest, kLanczos };

// How to turn a stored image so that it stands upright. The values are EXIF's.
enum class Orientation {
  kNone = 1,
  kFlip,  // left to right
  kRotate180,
  kFlipVertical,
  kTranspose,  // rows become columns
  kRotateClockwise,
  kTransverse,  // kTranspose, and then kRotate180
  kRotateCounterclockwise,
};

// Interleaved uint8 pixels. Only the bytes of the rows are read, never those between them.
struct ImageView {
  const uint8_t* pixels = nullptr;  // the top row
  int64_t height = 0;
  int64_t width = 0;
  PixelFormat format = PixelFormat::kRGB;
  int64_t row_stride = 0;  // in bytes; 0 is packed, negative is bottom-up
};

struct Augment {
  bool flip = false;  // left to right
  Rect erase;         // in the output, after the flips; empty by default
  bool flip_vertical = false;
  uint64_t noise_key = 0;  // seeds EraseFill::noise
};

// The output is (pixel / 255 - mean[c]) / stddev[c], and has as many channels as there are
// constants: 1 (grey), 3 (R, G, B) or 4 (R, G, B, A).
struct Normalization {
  std::vector<float> mean;
  std::vector<float> stddev;

  static Normalization None() { return {{0.0f, 0.0f, 0.0f}, {1.0f, 1.0f, 1.0f}}; }
  static Normalization Mnist() { return {{0.1307f}, {0.3081f}}; }
  static Normalization Cifar() {
    return {{0.4914f, 0.4822f, 0.4465f}, {0.2470f, 0.2435f, 0.2616f}};
  }
  static Normalization ImageNet() { return {{0.485f, 0.456f, 0.406f}, {0.229f, 0.224f, 0.225f}}; }
  static Normalization MlPerf() {
    return FromPixelUnits({123.68f, 116.78f, 103.94f}, {1.0f, 1.0f, 1.0f});
  }

  // From constants meant for pixels in 0..255: divides each by 255.
  static Normalization FromPixelUnits(std::vector<float> mean, std::vector<float> stddev) noexcept;
};

// ONNX's QuantizeLinear of the float32 output: it is divided by `scale`, rounded half to even,
// added to `zero_point`, and clamped to the type's range.
struct Quantization {
  float scale = 1;
  int zero_point = 0;
};

// What erasing writes, in the output's units before any quantization: 0 by default.
struct EraseFill {
  std::vector<float> values;  // one for all channels, or one each in R, G, B, A order
  bool noise = false;         // standard normal noise, in place of values
};

// Non-temporal stores write around the cache, which is faster for outputs that outgrow it. They are
// left out where they would be slower; docs/images.md says where.
enum class Stores {
  kAuto,       // by the size of the call's output
  kStreaming,  // for a large batch that is filled image by image
  kCached,
};

// How a pixel is scaled before the mean is taken off. The first two differ in their last bits.
enum class Scaling {
  kDivide,    // pixel / 255, as in torchvision's ToTensor and transformers' Pillow back end
  kMultiply,  // pixel * (1 / 255.0f), as in torchvision's v2 ToDtype
  // The pixel itself, so the constants are meant for 0..255. transformers' torchvision back end is
  // this, with each of its constants multiplied by 255.0f.
  kNone,
};

// Whose bits a Pipeline's resize has.
enum class Resampling {
  kPillow,
  // PyTorch's for uint8, as in torchvision's v2. Filter::kNearest is its "nearest-exact".
  kPyTorch,
  // The same, but Filter::kNearest is its "nearest", which v2 gives a mask.
  kPyTorchLegacyNearest,
};

struct NormalizeOptions {
  Normalization normalization = Normalization::None();
  DType dtype = DType::kF32;
  Layout layout = Layout::kNCHW;
  bool bgr_output = false;  // only reorders: constants and fills follow their colour
  Stores stores = Stores::kAuto;
  EraseFill erase_fill;  // a Pipeline may set RandomErasing::fill instead
  // 12 or 13 asks a Pipeline for every bit of that version of Pillow, whose resizes differ. Unset
  // is as 12, except that Filter::kNearest uses exact arithmetic.
  std::optional<int> pillow = std::nullopt;
  // What a Pipeline shows outside the image, in place of its steps' and its draws' fills: one pixel
  // value for all channels, or one each. For masks, this is the label to ignore.
  std::vector<uint8_t> fill = {};
  // DType::kI8 needs it. Without it, DType::kU8 gives the pixels themselves.
  std::optional<Quantization> quantization = std::nullopt;
  // Unless it is empty, a Pipeline first lays an image that has alpha over this colour, as Pillow's
  // alpha_composite does: one pixel value for all, or R, G, B.
  std::vector<uint8_t> background = {};
  Scaling scaling = Scaling::kDivide;
  Resampling resampling = Resampling::kPillow;  // any other needs `pillow` to be unset
};

}  // namespace fusenorm

#endif  // FUSENORM_INCLUDE_FUSENORM_IMAGE_H_
