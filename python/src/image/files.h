// JPEG files, which are read and opened without the GIL. python/fusenorm/_image/files.py gives
// every other file to Pillow.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_FILES_H_
#define FUSENORM_PYTHON_SRC_IMAGE_FILES_H_

#include <memory>

#include "arguments.h"
#include "jpeg/file.h"

namespace fusenorm::python {

// Without the decoder no Jpeg is ever made, and so nothing may refer to its functions.
#ifdef FUSENORM_HAS_JPEG
inline constexpr bool kHasJpeg = true;
#else
inline constexpr bool kHasJpeg = false;
#endif

// What an Image holds in place of pixels. Only one call at a time may use it.
struct Jpeg {
  std::unique_ptr<char[]> contents;  // if they were read from a path
  internal::jpeg::File file;
};

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_FILES_H_
