// From what a caller passes as an image to a Source.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_H_
#define FUSENORM_PYTHON_SRC_IMAGE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "array.h"

namespace fusenorm::python {

// How a pipeline reads arrays.
struct PixelOptions {
  std::optional<bool> is_channels_first;  // if unset, the shape decides
  bool is_bgr = false;
  bool reads_alpha = false;
  uint8_t true_level = 255;  // the pixel that True stands for in a bool array
};

// 2 channels, grey and alpha, give the format of 4.
PixelFormat FormatOf(int64_t channels, bool is_bgr = false);

// `start` is its top left pixel.
Plane PlaneAt(const uint8_t* start, Axis rows, Axis columns);

// Copying or destroying one needs the GIL.
struct Image {
  template <typename View>
  Image(Size image_size, PixelFormat image_format, const View& view)
      : size(image_size), format(image_format), source(view) {}
  // Its source is a stand-in that overlaps nothing and serves for checking a call.
  Image(Size image_size, PixelFormat image_format);

  bool MayOverlap(Buffer output) const;

  // The same image, to be turned.
  Image Turned(Orientation by) const;

  Size size;  // as it is stored
  PixelFormat format;
  Source source;
  Orientation orientation = Orientation::kNone;  // which `source` has too
  // Set if the library cannot read the pixels where they are. It makes an image that the library
  // can read, of the rectangle or else of the whole.
  std::function<Image(const Rect&)> convert;
  bool may_fail_to_convert = false;  // other than for lack of memory
  // Where an output could overlap the pixels. It is empty for an interleaved array, whose overlap
  // is left to the library to refuse.
  ConstBuffer shared_memory;
  nb::object owner;
  std::shared_ptr<uint8_t[]> copy;  // set if `source` shows pixels that the binding has made
};

// `object` is an array, a tensor, or an Image that the binding has made before.
Image ToImage(nb::handle object, const PixelOptions& options);

// The images of a list, or of one array with a batch axis. The options must outlive it.
class Batch {
 public:
  Batch(nb::handle from, const PixelOptions& options);

  size_t size() const { return array_ ? array_->axes[0].size : images_.size(); }
  // For its size and format, which an empty array still has. Null for an empty list.
  const Image* first() const { return images_.empty() ? nullptr : images_.data(); }
  Image operator[](size_t i) const;

  // Calls `visit(i, image)` for each, without the copy that [] makes of a list's.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (size_t i = 0; i < size(); ++i) array_ ? visit(i, (*this)[i]) : visit(i, images_[i]);
  }

 private:
  const PixelOptions* options_;
  std::optional<Array> array_;
  std::vector<Image> images_;
};

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_H_
