// Carries a draw out. A few rows at a time are fetched from the chain of row sources, padded to the
// window and written, so no image is held whole between the stages.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_RENDERER_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_RENDERER_H_

#include <cstdint>

#include "dispatch/image/render/padding.h"
#include "dispatch/image/render/sources/source_chain.h"
#include "dispatch/image/render/tensor_writer.h"

namespace fusenorm::internal::image {

// Renders some rows of the window, counted from its top.
class Renderer {
 public:
  // It takes its memory from `arena`, and never more for a part of the rows than for all of them.
  // Where it can, it writes a multiple of `row_unit` rows at a time.
  Renderer(Target target, const Source& image, const Draw& draw, const RenderStyle& style,
           int channel_count, Interval rows, int64_t row_unit, Arena& arena);

  // Roughly the time it takes, as a count of pixels normalized.
  int64_t Work() const;
  // Whether the window shows the resized rows several times over. Threads that shared such a window
  // would each resize them all.
  bool RepeatsRows() const;

  void ShareWeights(LastWeights& last) { chain_.ShareWeights(last); }
  void Run(const TensorWriter& writer) const;

 private:
  void WriteFill(const TensorWriter& writer) const;
  // `rows` are those of the resized image from `first` on. The window may show each many times.
  void WriteWhereShown(const ImageView& rows, int64_t first, const TensorWriter& writer) const;
  // It leaves the columns of fill alone, since Run has painted them.
  ImageView PadColumns(const ImageView& rows) const;
  void PaintFill(uint8_t* to, int64_t pixels) const;

  const Draw& draw_;
  const RenderStyle& style_;
  const PaddedAxis rows_;
  const PaddedAxis columns_;
  const Interval shown_rows_;
  const Interval shown_columns_;
  SourceChain chain_;
  RowSource* source_ = nullptr;  // null if the window shows only padding
  PixelFormat padded_format_;
  int64_t band_rows_;
  uint8_t* padded_ = nullptr;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_RENDERER_H_
