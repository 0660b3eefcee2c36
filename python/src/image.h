// From an array of pixels, with any strides and either order of axes, to an ImageView.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_H_
#define FUSENORM_PYTHON_SRC_IMAGE_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "array.h"

namespace fusenorm::python {

// How a pipeline reads arrays.
struct PixelOptions {
  std::optional<bool> is_channels_first;  // if unset, the shape decides
  bool is_bgr = false;
  bool ignores_alpha = false;  // the output is the same with a fourth channel as without
  bool keeps_alpha = false;
  uint8_t true_level = 255;  // the pixel that True stands for in a bool array
};

// 2 channels, grey and alpha, give the format of 4.
PixelFormat FormatOf(int64_t channels, bool is_bgr = false);

// One image in an array of uint8 or bool. The array and the options must outlive it.
class Pixels {
 public:
  // If `is_batch`, the array's first axis counts images, and this is image 0.
  Pixels(const Array& array, bool is_batch, const PixelOptions& options);

  // The image that lies this many bytes further on.
  Pixels Advanced(int64_t bytes) const;

  Size size() const { return {rows_.size, columns_.size}; }
  // The image's own format, whatever a copy's is.
  PixelFormat format() const { return FormatOf(channel_count_); }

  // Whether no ImageView describes the array's own memory.
  bool NeedsCopy() const;

  // Of the array's own memory. If that NeedsCopy, the view only serves for checking the call first:
  // it has the copy's size and format, and points just past `output` so as not to overlap it.
  ImageView View(Buffer output) const;

  // Needs no GIL.
  ImageView Copy(Copies& copies) const;

 private:
  int64_t CopyChannels() const;

  const PixelOptions* options_;
  const std::byte* data_;
  bool is_bool_;
  Axis rows_{};
  Axis columns_{};
  Axis channels_{1, 1};
  int64_t channel_count_ = 1;  // grey with alpha, which the library lacks, counts as 1 or 4
};

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_H_
