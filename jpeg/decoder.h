// Decodes one rectangle of a JPEG file, to the pixels that Pillow gives there.

#ifndef FUSENORM_JPEG_DECODER_H_
#define FUSENORM_JPEG_DECODER_H_

#include <cstdint>
#include <memory>

#include "fusenorm/jpeg.h"
#include "jpeg/decompressor.h"

namespace fusenorm::internal::jpeg {

// For one file.
class Decoder {
 public:
  // Reads the header.
  Status Open(ConstBuffer file, const JpegOptions& options);

  // The decoder itself never turns the image. Its size and rectangles are as stored.
  Orientation orientation() const { return orientation_; }
  Size size() const { return {jpeg_.state().image_height, jpeg_.state().image_width}; }
  bool is_grey() const { return jpeg_.state().jpeg_color_space == JCS_GRAYSCALE; }

  // `wanted` is a rectangle, not empty, of the image shrunk by 1, 2, 4 or 8 with its sides rounded
  // up. The format is kRGB or kGray. The view holds at least that rectangle, and lasts as long as
  // the Decoder does. Whether a file is refused does not depend on the rectangle.
  Result<PartView> Decode(const Rect& wanted, int shrink, PixelFormat format);

 private:
  Status ReadRows(int64_t count, int64_t stride, uint8_t* to);
  Status CheckRest();

  Decompressor jpeg_;
  Orientation orientation_ = Orientation::kNone;
  std::unique_ptr<uint8_t[]> pixels_;
};

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_DECODER_H_
