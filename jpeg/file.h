// One opened JPEG file, and the way from it to tensors. JpegPipeline and the Python package both
// stand on this.

#ifndef FUSENORM_JPEG_FILE_H_
#define FUSENORM_JPEG_FILE_H_

#include <cstdint>

#include "fusenorm/pipeline.h"
#include "jpeg/header.h"

namespace fusenorm::internal::jpeg {

// One tensor to make from a file. The draw alone says how to turn the image.
struct Slot {
  const Pipeline* pipeline;
  const Draw* draw;
  OutputView output;
  bool draft;
  Status status;  // set by File::Fill
};

enum class DecodedBy { kNone, kOwnDecoder, kLibjpeg };

// Plain data that points into the file's bytes, which must outlive it.
class File {
 public:
  // Reads the header. kUnsupported means that another decoder may read the file, and no later call
  // gives that code. A file of more than 8 bits is kInvalidArgument, since Pillow refuses it too.
  Status Open(ConstBuffer file, int64_t max_pixels);

  // As stored.
  Size size() const { return header_.size; }
  // What the file itself says.
  Orientation orientation() const { return header_.orientation; }
  // Whether Open refused the file for its bits a sample.
  bool is_too_deep() const { return header_.is_too_deep; }

  // Whether it is certain, without decoding, that Fill will not refuse the file. That can be told
  // only for a file of one scan, and so never for a progressive one.
  bool IsIntact() const;

  // Checks each slot, decodes the rectangle around all that they read, and gives each its own
  // status and the bits that it would get alone. Slots share a decoding if they need the same pixel
  // format and the same draft shrink. The result says who decoded last, which only tests need know.
  DecodedBy Fill(Span<Slot> slots, Executor* executor) const;

 private:
  ConstBuffer bytes_;
  Header header_;
};

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_FILE_H_
