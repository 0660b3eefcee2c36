// Checks of a Draw that the caller made or changed.

#ifndef FUSENORM_DISPATCH_IMAGE_DRAW_H_
#define FUSENORM_DISPATCH_IMAGE_DRAW_H_

#include "fusenorm/pipeline.h"

namespace fusenorm::internal::image {

// Gives a draw the checked orientation of its image, unless that has none and the draw has its own.
Status TakeOrientation(Orientation of_image, Draw& draw);

// `image` is the upright image's size. `erases` says whether the erase box will be used.
Status CheckDraw(const Draw& draw, Size image, bool erases);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_DRAW_H_
