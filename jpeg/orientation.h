// Finds the orientation that Pillow's exif_transpose would: the one in a file's EXIF data, or if
// that has no such tag, the one in its XMP text.

#ifndef FUSENORM_JPEG_ORIENTATION_H_
#define FUSENORM_JPEG_ORIENTATION_H_

#include <memory>
#include <string_view>

#include "fusenorm/image.h"
#include "fusenorm/status.h"
#include "fusenorm/types.h"

namespace fusenorm::internal::jpeg {

class OrientationFinder {
 public:
  explicit OrientationFinder(ConstBuffer file) : file_bytes_(file.bytes) {}

  // Takes the contents of each of the header's APP1 segments in turn. They lie in the file.
  void Add(std::string_view segment);

  // kNone if the file names none, or if its EXIF data is damaged.
  Result<Orientation> Find() const;

 private:
  size_t file_bytes_;
  std::string_view exif_;
  std::string_view xmp_;
  std::unique_ptr<char[]> joined_;  // holds `exif_` if that came in several segments
  bool lacks_memory_ = false;
};

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_ORIENTATION_H_
