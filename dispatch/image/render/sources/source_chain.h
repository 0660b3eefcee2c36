// Builds the chain of row sources that leads from the caller's image to its resized crop.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_SOURCE_CHAIN_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_SOURCE_CHAIN_H_

#include <array>
#include <cstdint>

#include "dispatch/image/render/sources/nearest_resizer.h"
#include "dispatch/image/render/sources/resizer.h"
#include "dispatch/image/render/sources/source_readers.h"
#include "dispatch/image/render/style.h"
#include "fusenorm/pipeline.h"

namespace fusenorm::internal::image {

// The weights that a worker's last image has left in its scratch memory. It starts as zeros.
using LastWeights = std::array<Resizer::WeightsId, 2>;

class SourceChain {
 public:
  // `channel_count` is the tensor's.
  SourceChain(Target target, const Source& image, const Draw& draw, const RenderStyle& style,
              int channel_count, Arena& arena);
  SourceChain(const SourceChain&) = delete;
  SourceChain& operator=(const SourceChain&) = delete;

  // Of the rows that the chain gives.
  PixelFormat format() const { return format_; }
  bool resizes() const { return resizes_; }
  // If not, they are the caller's own rows, and any number can be fetched at once.
  bool makes_rows() const { return resizes_ || readers_.makes_rows(); }

  // Call it once, for the part of the resized image that will be fetched.
  RowSource& Build(Interval rows, Interval columns, int64_t held_rows);
  // Takes over the last image's weights if they are this one's too, and records its own. A worker
  // must call it for each image that uses its scratch, after Build and before the first Fetch.
  void ShareWeights(LastWeights& last);

 private:
  // Gives this part of the crop, of one plane or of all of them interleaved.
  RowSource& Read(int plane, Interval rows, Interval columns, int64_t held_rows,
                  const std::optional<TappedPixels>& tapped = std::nullopt);
  RowSource& ResizeCrop(ResizeRequest request);

  const Target target_;
  const Draw& draw_;
  const RenderStyle& style_;
  const Filtering filtering_;
  const bool resizes_;
  const bool is_vertical_first_;
  Arena& arena_;
  SourceReaders readers_;
  const bool resizes_planes_;  // whether the Resizer reads each by itself
  PixelFormat format_;

  Stages<NearestResizer, 1> nearest_resizers_;
  Stages<Resizer, 2> resizers_;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_SOURCE_CHAIN_H_
