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
Status CheckFormatFits(PixelFormat format, int channel_count);

// The box may be empty.
Status CheckBoxInside(const char* name, const Rect& box, const char* outer_name, Size outer);

// 0 if that is more than size_t holds.
size_t TensorBytes(const TensorFormat& format, Size size);

// `output` has room for `count` tensors. Gives the bytes that they take.
Result<size_t> CheckOutputRoom(Buffer output, const TensorFormat& format, Size size, size_t count);

// `output` can take a tensor for each of the images, and overlaps none of them.
template <typename Image>
Status CheckOutput(Buffer output, const TensorFormat& format, Size size, Span<const Image> images) {
  const Result<size_t> bytes = CheckOutputRoom(output, format, size, images.size());
  if (!bytes.ok()) return bytes.status();
  for (size_t i = 0; i < images.size(); ++i) {
    if (Overlaps({output.data, *bytes}, images[i])) {
      return Invalid("output overlaps the pixels of image %zu; expected separate memory", i);
    }
  }
  return {};
}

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
