// Has libjpeg decode one rectangle of a file, to the pixels that Pillow gives there.

#ifndef FUSENORM_JPEG_LIBJPEG_DECODER_H_
#define FUSENORM_JPEG_LIBJPEG_DECODER_H_

#include "dispatch/runtime/scratch.h"
#include "fusenorm/source.h"
#include "fusenorm/status.h"

namespace fusenorm::internal::jpeg {

// `size` is what ReadHeader gave. `wanted` is a rectangle, not empty, of the stored image shrunk by
// 1, 2, 4 or 8 with its sides rounded up. The format is kRGB or kGray. The view holds at least that
// rectangle, and lies in `pixels`. Whether a file is refused does not depend on the rectangle.
Result<PartView> DecodeWithLibjpeg(ConstBuffer file, Size size, const Rect& wanted, int shrink,
                                   PixelFormat format, Scratch& pixels);

// Whether it is certain, without decoding, that the call above will not refuse the file.
bool LibjpegCannotFail(ConstBuffer file);

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_LIBJPEG_DECODER_H_
