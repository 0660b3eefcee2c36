// What is kept of a file's header once libjpeg has read it.

#ifndef FUSENORM_JPEG_HEADER_H_
#define FUSENORM_JPEG_HEADER_H_

#include <optional>

#include "dispatch/jpeg/decoder.h"
#include "fusenorm/image.h"
#include "fusenorm/status.h"
#include "fusenorm/types.h"

namespace fusenorm::internal::jpeg {

struct Header {
  Size size;
  Orientation orientation = Orientation::kNone;
  bool is_grey = false;
  bool is_too_deep = false;
  std::optional<Frame> baseline;  // set if our own decoder takes this kind of file
  ConstBuffer data;               // from the first scan's compressed data to the end of the file
};

// Refuses every kind of file that libjpeg would refuse only once it is asked for pixels.
Status ReadHeader(ConstBuffer file, Header& header);

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_HEADER_H_
