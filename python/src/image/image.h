// From what a caller passes as an image to a Source.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_IMAGE_H_
#define FUSENORM_PYTHON_SRC_IMAGE_IMAGE_H_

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

struct Jpeg;

// Copying or destroying one needs the GIL.
struct Image {
  template <typename View>
  Image(Size image_size, PixelFormat image_format, const View& view)
      : size(image_size), format(image_format), source(view) {}
  // Its source is a stand-in that overlaps nothing and serves for checking a call.
  Image(Size image_size, PixelFormat image_format);

  bool MayOverlap(Buffer output) const;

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
  std::shared_ptr<Jpeg> jpeg;  // set if it is still to be decoded
  nb::object path;             // null unless it is from a file that has one
  nb::object owner;
  std::shared_ptr<uint8_t[]> copy;  // set if `source` shows pixels that the binding has made
};

// `object` is an array, a tensor, or an Image that the binding has made before.
Image ToImage(nb::handle object, const PixelOptions& options);

// Those of a list, or of one array with a batch axis. An array also sets `example`, which has its
// images' size and format even if there are none.
std::vector<Image> ToImages(nb::handle object, const PixelOptions& options,
                            std::optional<Image>& example);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_IMAGE_H_
