// Carries a draw out. A few rows at a time are resized, padded and normalized, so no image is ever
// held whole between the stages.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_RENDERER_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_RENDERER_H_

#include <cstddef>
#include <cstdint>

#include "dispatch/image/render/padding.h"
#include "dispatch/image/render/style.h"
#include "dispatch/image/render/tensor_writer.h"
#include "fusenorm/pipeline.h"
#include "kernels/image/resize/resize.h"

namespace fusenorm::internal::image {

// Renders some rows of the window, counted from its top.
class Renderer {
 public:
  Renderer(Target target, const ImageView& image, const Draw& draw, const RenderStyle& style,
           int channel_count, Interval rows);

  // Enough for any part of these rows too, and a multiple of 64.
  size_t ScratchBytes() const;
  // Roughly the time it takes, as a count of pixels normalized.
  int64_t Work() const;
  void Run(const TensorWriter& writer, uint8_t* scratch) const;

 private:
  struct Buffers {
    uint8_t* resizer;
    uint8_t* resized;
    uint8_t* padded;
  };

  int64_t ResizedStride() const;
  int64_t PaddedStride() const;
  int64_t ResizedBytes() const;
  int64_t PaddedBytes() const;

  // These rows of the resized image, in the columns that the window shows.
  ImageView Fetch(Interval rows, const Buffers& buffers) const;
  ImageView PadColumns(const ImageView& rows, uint8_t* to) const;
  void PaintFill(uint8_t* to, int64_t pixels) const;

  const RenderStyle& style_;
  const int64_t window_top_;
  const PaddedAxis rows_;
  const PaddedAxis columns_;
  ResizeJob job_;
  const ResizeKernels* resize_ = nullptr;  // null if nothing is resized
  PixelFormat padded_format_;
  int64_t band_rows_;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_RENDERER_H_
