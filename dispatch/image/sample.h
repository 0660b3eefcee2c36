// The geometry of each step: from a recipe, an image's size and a key to a Draw.

#ifndef FUSENORM_DISPATCH_IMAGE_SAMPLE_H_
#define FUSENORM_DISPATCH_IMAGE_SAMPLE_H_

#include "dispatch/image/recipe.h"
#include "fusenorm/pipeline.h"

namespace fusenorm::internal {

Result<Draw> SampleDraw(const Recipe& recipe, Size source, const SampleKey& key);

// What a resizing step scales an image to.
Size ResizedSize(const RecipeStep& step, Size image);

// The image with a RandomCrop's padding, in the image's coordinates.
Rect PaddedImage(const RecipeStep& step, Size image);
Status CheckCropFits(Size crop, Size padded_image);

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_IMAGE_SAMPLE_H_
