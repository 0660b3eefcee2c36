// Pixel formats, and views of parts of an image.

#ifndef FUSENORM_KERNELS_IMAGE_PIXELS_H_
#define FUSENORM_KERNELS_IMAGE_PIXELS_H_

#include <cstdint>

#include "fusenorm/image.h"
#include "kernels/interval.h"
#include "kernels/numbers.h"

namespace fusenorm::internal::image {

inline constexpr int kPixelFormatCount = static_cast<int>(PixelFormat::kBGRA) + 1;

struct PixelLayout {
  int64_t bytes;
  bool blue_first;
};

constexpr PixelLayout LayoutOf(PixelFormat format) {
  switch (format) {
    case PixelFormat::kGray:
      return {1, false};
    case PixelFormat::kRGB:
      return {3, false};
    case PixelFormat::kBGR:
      return {3, true};
    case PixelFormat::kRGBA:
      return {4, false};
    case PixelFormat::kBGRA:
      return {4, true};
  }
  FUSENORM_UNREACHABLE();
}

constexpr int64_t PixelBytes(PixelFormat format) { return LayoutOf(format).bytes; }

// Colours are numbered R, G, B, A.
constexpr int SwapRedAndBlue(int colour) { return colour % 2 == 0 ? 2 - colour : colour; }

// Where in a pixel a colour lies.
constexpr int ColourByte(PixelFormat format, int colour) {
  if (format == PixelFormat::kGray) return 0;
  return LayoutOf(format).blue_first ? SwapRedAndBlue(colour) : colour;
}

// The same image with its stride spelled out. Kernels take a stride of 0 to repeat one row.
constexpr ImageView WithStride(ImageView image) {
  if (image.row_stride == 0) image.row_stride = image.width * PixelBytes(image.format);
  return image;
}

constexpr ImageView Cropped(const ImageView& image, const Rect& box) {
  return {image.pixels + box.top * image.row_stride + box.left * PixelBytes(image.format),
          box.height, box.width, image.format, image.row_stride};
}

constexpr ImageView UpsideDown(const ImageView& image) {
  return {image.pixels + (image.height - 1) * image.row_stride, image.height, image.width,
          image.format, -image.row_stride};
}

// Unlike a difference of pointers, this is defined for separate buffers too.
inline int64_t BytesFrom(const uint8_t* from, const uint8_t* to) {
  return static_cast<intptr_t>(reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from));
}

// To the first-level cache or the second. The address need not be valid.
template <int kCacheLevel = 1>
[[gnu::always_inline]] inline void Prefetch(const uint8_t* row, int64_t offset) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(row) + static_cast<uintptr_t>(offset);
  __builtin_prefetch(reinterpret_cast<const uint8_t*>(address), /*rw=*/0,
                     /*locality=*/4 - kCacheLevel);
}

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_PIXELS_H_
