// Decides from the header whether a file is of the kind that our own decoder takes.

#ifndef FUSENORM_JPEG_BASELINE_H_
#define FUSENORM_JPEG_BASELINE_H_

#include <optional>

#include "jpeg/decompressor.h"
#include "kernels/jpeg/frame.h"

namespace fusenorm::internal::jpeg {

// libjpeg has read the header. Unset for any other kind of file, and if a table is missing.
std::optional<Frame> BaselineFrameOf(const jpeg_decompress_struct& state);

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_BASELINE_H_
