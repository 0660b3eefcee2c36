// Writes rows of pixels into an output that is in the order of patches.
//
// A row of a patch is too short for the fused kernel. So the pixels of a few patches are first
// packed end to end, and the kernel takes them as one narrow image. Its values are still in the
// first-level cache when they are copied to their places, once for each frame that shows them.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_PATCH_WRITER_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_PATCH_WRITER_H_

#include <cstdint>

#include "dispatch/runtime/scratch.h"
#include "fusenorm/output.h"
#include "kernels/image/normalize/normalize.h"

namespace fusenorm::internal::image {

class PatchWriter {
 public:
  // For image `index` of a clip of `count`.
  PatchWriter(Target target, const TensorFormat& format, Patches patches, size_t index,
              size_t count, Arena& arena);

  // The job's tensor has the image's size, and begins at its first patch. Any rows will do, but
  // whole rows of patches are quickest.
  void Write(const NormalizeJob& job) const;

 private:
  // The job's rows all lie in one row of patches.
  void WriteWithinPatches(const NormalizeJob& job) const;
  // Where the job's first row goes, in the patch at this column.
  uint8_t* Destination(const NormalizeJob& job, int64_t column) const;

  Target target_;
  Patches patches_;
  Interval frames_;      // those of a patch that show this image
  int64_t at_once_;      // how many patches the fused kernel takes
  int64_t line_bytes_;   // of a patch's row, in one plane
  int64_t frame_bytes_;  // of a patch's frame, in one plane
  int64_t patch_bytes_;
  uint8_t* pixels_;
  uint8_t* values_;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_PATCH_WRITER_H_
