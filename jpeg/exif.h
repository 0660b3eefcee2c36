// Finds the orientation in a file's EXIF data.

#ifndef FUSENORM_JPEG_EXIF_H_
#define FUSENORM_JPEG_EXIF_H_

#include "fusenorm/image.h"
#include "fusenorm/types.h"

namespace fusenorm::internal::jpeg {

// kNone if the file names none, or if its EXIF data is damaged.
Orientation ExifOrientation(ConstBuffer file);

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_EXIF_H_
