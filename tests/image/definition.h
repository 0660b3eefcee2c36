// What the image calls must give, stated plainly and with none of the library's code. Every target
// is held to it, the scalar reference too.

#ifndef FUSENORM_TESTS_IMAGE_DEFINITION_H_
#define FUSENORM_TESTS_IMAGE_DEFINITION_H_

#include <fusenorm/fusenorm.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace fusenorm::test {

using Bytes = std::vector<uint8_t>;

int ChannelsOf(PixelFormat format);
int BytesOf(DType dtype);
bool KeepsPixels(const NormalizeOptions& options);

// A packed image that owns its pixels.
struct Picture {
  Picture(Size size, PixelFormat pixel_format, Bytes pixels = {});
  explicit Picture(const ImageView& view);
  explicit Picture(const PlanarView& view);
  explicit Picture(const RowsView& view);
  explicit Picture(const YuvView& view);  // in source_definition.cc, with the two below

  uint8_t* At(int64_t y, int64_t x) { return &bytes[(y * width + x) * channels]; }
  const uint8_t* At(int64_t y, int64_t x) const { return &bytes[(y * width + x) * channels]; }
  operator ImageView() const { return {bytes.data(), height, width, format}; }

  int64_t height;
  int64_t width;
  PixelFormat format;
  int channels;
  Bytes bytes;
};

Picture Turned(const Picture& stored, Orientation orientation);
// As NormalizeOptions::background.
Picture LaidOver(Picture picture, const Bytes& background);

// The tensor for an image: ToTensor, the flips, Normalize and erasing with values.
class Definition {
 public:
  explicit Definition(const NormalizeOptions& options);

  Bytes Tensor(const Picture& picture, const Augment& augment = {}) const;

 private:
  static constexpr int kErased = 256;

  template <typename Element>
  Bytes TensorOf(const Picture& picture, const Augment& augment) const;

  NormalizeOptions options_;
  uint32_t bits_[4][kErased + 1] = {};  // by colour and pixel value
};

// What belongs to a pipeline and not to its draws.
struct Style {
  Filter filter = Filter::kBilinear;
  bool antialias = true;
  std::optional<int> pillow = std::nullopt;
  PaddingMode padding_mode = PaddingMode::kConstant;
  Bytes fill = {};  // as in the steps
  Resampling resampling = Resampling::kPillow;
};

// The draw's crop, resized by Pillow's method, and seen through its window. Only that part is
// worked out, so the resized image may be vast. But Pillow's nearest takes an addition for each
// output before it too.
Picture Drawn(const Picture& picture, const Draw& draw, const Style& style);

// The whole picture at a new size.
Picture Resized(const Picture& picture, Size size, const Style& style);

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_IMAGE_DEFINITION_H_
