// Builds the chain of row sources that leads from the caller's image to its resized crop.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_SOURCE_CHAIN_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_SOURCE_CHAIN_H_

#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

#include "dispatch/image/render/nearest_resizer.h"
#include "dispatch/image/render/readers.h"
#include "dispatch/image/render/resizer.h"
#include "dispatch/image/render/style.h"
#include "fusenorm/pipeline.h"

namespace fusenorm::internal::image {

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
  bool makes_rows() const { return resizes_ || interleaves_; }

  // Call it once, for the part of the resized image that will be fetched.
  RowSource& Build(Interval rows, Interval columns, int64_t held_rows);

 private:
  // Room for stages of one kind, without allocating.
  template <typename Stage, size_t kMost>
  class Stages {
   public:
    Stages() {}  // NOLINT(modernize-use-equals-default): that would zero the unused stages

    template <typename... Arguments>
    Stage& Add(Arguments&&... arguments) {
      return *new (room_[count_++]) Stage(std::forward<Arguments>(arguments)...);
    }

   private:
    static_assert(std::is_trivially_destructible_v<Stage>);
    alignas(Stage) uint8_t room_[kMost][sizeof(Stage)];
    size_t count_ = 0;
  };

  static constexpr int kAllPlanes = -1;

  void Describe(const ImageView& view);
  void Describe(const PlanarView& view);
  void Describe(const RowsView& view);
  void Describe(const PartView& view);

  // Each gives these columns of the crop, of one plane or of all of them interleaved.
  RowSource& Read(int plane, Interval columns, int64_t held_rows);
  RowSource& Read(const ImageView& view, int plane, const Rect& box, int64_t held_rows);
  RowSource& Read(const PlanarView& view, int plane, const Rect& box, int64_t held_rows);
  RowSource& Read(const RowsView& view, int plane, const Rect& box, int64_t held_rows);
  RowSource& Read(const PartView& view, int plane, const Rect& box, int64_t held_rows);

  RowSource& ResizeCrop(ResizeRequest request);

  const Target target_;
  const Source& image_;
  const Draw& draw_;
  const RenderStyle& style_;
  const Filter filter_;
  const bool keeps_alpha_;
  const bool resizes_;
  Arena& arena_;
  PixelFormat read_format_ = PixelFormat::kRGB;  // of the rows that Read gives for kAllPlanes
  PixelFormat format_;
  int64_t planes_ = 1;  // that are read
  bool is_vertical_first_;
  bool interleaves_ = false;
  bool resizes_planes_ = false;  // whether the Resizer reads each by itself

  Stages<StridedReader, 4> strided_readers_;
  Stages<PointerReader, 1> pointer_readers_;
  Stages<Interleaver, 1> interleavers_;
  Stages<NearestResizer, 1> nearest_resizers_;
  Stages<Resizer, 2> resizers_;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_SOURCE_CHAIN_H_
