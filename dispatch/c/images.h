// From the C API's images to Sources.

#ifndef FUSENORM_DISPATCH_C_IMAGES_H_
#define FUSENORM_DISPATCH_C_IMAGES_H_

#include "dispatch/c/calls.h"

namespace fusenorm::internal::c {

// Of the pixels that a pipeline sees. This checks the format.
Result<PixelFormat> PixelFormatOf(const fusenorm_image& image);

// The image has passed that check. The pipeline makes the rest.
Result<Source> SourceOf(const fusenorm_image& image);

}  // namespace fusenorm::internal::c

#endif  // FUSENORM_DISPATCH_C_IMAGES_H_
