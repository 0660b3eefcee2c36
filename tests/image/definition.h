// What the image calls must give, stated plainly and with none of the library's code. Every target
// is held to it, the scalar reference too.

#ifndef FUSENORM_TESTS_IMAGE_DEFINITION_H_
#define FUSENORM_TESTS_IMAGE_DEFINITION_H_

#include <fusenorm/fusenorm.h>

#include <cstdint>
#include <vector>

namespace fusenorm::test {

using Bytes = std::vector<uint8_t>;

int ChannelsOf(PixelFormat format);
int BytesOf(DType dtype);

// A packed image that owns its pixels.
struct Picture {
  Picture(Size size, PixelFormat pixel_format, Bytes pixels = {});
  explicit Picture(const ImageView& view);

  uint8_t* At(int64_t y, int64_t x) { return &bytes[(y * width + x) * channels]; }
  const uint8_t* At(int64_t y, int64_t x) const { return &bytes[(y * width + x) * channels]; }
  operator ImageView() const { return {bytes.data(), height, width, format}; }

  int64_t height;
  int64_t width;
  PixelFormat format;
  int channels;
  Bytes bytes;
};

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

Picture Cropped(const Picture& picture, const Rect& crop);

// Pillow's method. Its weights have 22 fractional bits, which decide the many exact ties.
Picture Resized(const Picture& picture, Size size, Filter filter, bool antialias);

// `window` may reach outside the picture. `fill` is as in the steps.
Picture Windowed(const Picture& picture, const Rect& window, PaddingMode mode, const Bytes& fill);

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_IMAGE_DEFINITION_H_
