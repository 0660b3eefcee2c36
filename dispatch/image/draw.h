// Checks of a Draw that the caller made or changed.

#ifndef FUSENORM_DISPATCH_IMAGE_DRAW_H_
#define FUSENORM_DISPATCH_IMAGE_DRAW_H_

#include "fusenorm/pipeline.h"

namespace fusenorm::internal::image {

// `erases` says whether the erase box will be used.
Status CheckDraw(const Draw& draw, Size image, bool erases);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_DRAW_H_
