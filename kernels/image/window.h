// A draw's whole window, as the effects hold it.

#ifndef FUSENORM_KERNELS_IMAGE_WINDOW_H_
#define FUSENORM_KERNELS_IMAGE_WINDOW_H_

#include <cstdint>

#include "fusenorm/image.h"

namespace fusenorm::internal::image {

// Kernels may read and write this many bytes before a window's first pixel and after its last.
inline constexpr int64_t kWindowMargin = 128;

// Every pixel has four bytes, in the order R, G, B, A, and the rows lie end to end. A grey image
// has its value three times. The first pixel is aligned to 64 bytes.
struct Window {
  int64_t pixel_count() const { return size.height * size.width; }
  uint8_t* Row(int64_t y) const { return pixels + y * size.width * 4; }

  uint8_t* pixels;
  Size size;
  bool has_alpha;  // if not, a kernel may leave anything in the fourth byte
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_WINDOW_H_
