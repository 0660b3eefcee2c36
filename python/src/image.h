// From an array of pixels, with any strides and either order of axes, to an ImageView.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_H_
#define FUSENORM_PYTHON_SRC_IMAGE_H_

#include <cstddef>
#include <cstdint>

#include "array.h"

namespace fusenorm::python {

inline constexpr int64_t kMaxSide = int64_t{1} << 20;

inline bool IsSide(int64_t size) { return size >= 1 && size <= kMaxSide; }
inline bool IsChannelCount(int64_t size) { return size == 1 || size == 3 || size == 4; }

// uint8 pixels. The array that they came from must outlive them.
struct Pixels {
  // One image. The first `batch_axes` axes of the array, 0 or 1, are passed over.
  Pixels(const Array& array, size_t batch_axes);

  // Copies the pixels only if no ImageView describes them, and then needs no GIL. `is_bgr` tells
  // the order of the channel axis. `ignores_alpha` allows a copy with a spare fourth channel.
  ImageView View(bool is_bgr, bool ignores_alpha, Copies& copies) const;

  const std::byte* data;
  Axis rows{};
  Axis columns{};
  Axis channels{1, 1};
};

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_H_
