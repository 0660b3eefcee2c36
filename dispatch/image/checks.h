// Checks of the images, boxes and buffers given to Normalizer and Pipeline.

#ifndef FUSENORM_DISPATCH_IMAGE_CHECKS_H_
#define FUSENORM_DISPATCH_IMAGE_CHECKS_H_

#include <cstddef>
#include <cstdint>

#include "dispatch/image/views.h"
#include "dispatch/runtime/errors.h"
#include "fusenorm/image.h"
#include "fusenorm/status.h"
#include "kernels/image/tensor_format.h"

namespace fusenorm::internal::image {

inline constexpr int64_t kMaxSide = int64_t{1} << 20;
// Only a window of a resized image is ever made, and a thin one grows very long.
inline constexpr int64_t kMaxResizedSide = kMaxSide * kMaxSide;

inline bool operator==(Size a, Size b) { return a.height == b.height && a.width == b.width; }
inline bool operator!=(Size a, Size b) { return !(a == b); }
inline Size SizeOf(const Rect& box) { return {box.height, box.width}; }

Status CheckSize(const char* name, Size size, int64_t max_side = kMaxSide);
Status CheckPixelFormat(PixelFormat format);
Status CheckFilter(const char* name, Filter filter);
Status CheckOrientation(const char* name, Orientation orientation);
Status CheckFormatFits(PixelFormat format, int channel_count);

// The box may be empty.
Status CheckBoxInside(const char* name, const Rect& box, const char* outer_name, Size outer);

// 0 if that is more than size_t holds.
size_t TensorBytes(const TensorFormat& format, Size size);

// Image `index` of a batch gives an output of the same size as the first's.
Status CheckSameOutputSize(size_t index, Size size, Size first);

template <typename T>
Status CheckNotNull(const char* name, Span<const T> list) {
  if (list.empty() || list.data() != nullptr) return {};
  return Invalid("%s is null; expected %zu entries", name, list.size());
}

// The list has an entry for each image of a batch.
template <typename T>
Status CheckOneEach(const char* name, Span<const T> list, size_t images) {
  if (list.size() == images) return CheckNotNull(name, list);
  return Invalid("%s has %zu entries; expected one for each of the %zu images", name, list.size(),
                 images);
}

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_CHECKS_H_
