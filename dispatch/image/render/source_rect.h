// Which of its source's pixels a Renderer reads.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_SOURCE_RECT_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_SOURCE_RECT_H_

#include "dispatch/image/render/style.h"
#include "fusenorm/pipeline.h"

namespace fusenorm::internal::image {

// All zeros if it reads none. The draw has been checked, and adopted by the style's pipeline.
Rect SourceRectOf(const Draw& draw, const RenderStyle& style);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_SOURCE_RECT_H_
