// The geometry of JpegOptions::draft, with which libjpeg shrinks the image as it decodes.

#ifndef FUSENORM_JPEG_DRAFT_H_
#define FUSENORM_JPEG_DRAFT_H_

#include "fusenorm/pipeline.h"

namespace fusenorm::internal::jpeg {

// The most that the decoder can shrink the crop by, and leave it no smaller than it is to become:
// 1, 2, 4 or 8.
int DraftShrink(const Draw& draw);

// The draw for the shrunk image, whose sides are rounded up. Nothing in the picture moves by more
// than half a pixel of the output.
Draw Shrunk(Draw draw, int shrink);

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_DRAFT_H_
