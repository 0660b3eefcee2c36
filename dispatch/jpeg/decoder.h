// Our own decoder, for the common kind of JPEG. This is all that jpeg/ sees of it.

#ifndef FUSENORM_DISPATCH_JPEG_DECODER_H_
#define FUSENORM_DISPATCH_JPEG_DECODER_H_

#include <optional>

#include "dispatch/runtime/scratch.h"
#include "fusenorm/source.h"
#include "kernels/jpeg/frame.h"

namespace fusenorm::internal::jpeg {

// `data` runs from the start of the compressed data to the end of the file. `wanted` is a
// rectangle, not empty, of the image shrunk by 1, 2, 4 or 8 with its sides rounded up. The format
// is kRGB, or for a grey file kGray too. The view holds at least that rectangle, and lies in
// `scratch`.
//
// Unset if the data shows any irregularity, or if there is no memory. libjpeg then has the last
// word.
std::optional<PartView> DecodeBaseline(const Frame& frame, ConstBuffer data, const Rect& wanted,
                                       int shrink, PixelFormat format, Scratch& scratch);

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_DISPATCH_JPEG_DECODER_H_
