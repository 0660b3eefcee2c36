// Chooses and links the readers that lead from one Source's memory to upright pixels.
//
// Pixels that lie end to end need none. Rows that run backwards or have gaps are copied, a few at a
// time. An image that is turned by a quarter is transposed a strip of columns at a time, since one
// column would use only a few bytes of each cache line. YUV becomes planes of R, G and B, and
// planes are joined into pixels before or after the resize.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_SOURCE_READERS_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_SOURCE_READERS_H_

#include <cstdint>

#include "dispatch/image/render/sources/readers.h"
#include "dispatch/image/render/style.h"
#include "dispatch/image/turn.h"
#include "fusenorm/source.h"

namespace fusenorm::internal::image {

class SourceReaders {
 public:
  static constexpr int kAllPlanes = -1;

  // What a later stage will fetch.
  struct Request {
    // Of the rows that it gets.
    int64_t width() const { return tapped ? tapped->count() : box.width; }

    int plane;          // or kAllPlanes, for interleaved pixels
    Rect box;           // in the upright image
    int64_t first_row;  // the number by which it asks for the box's top row
    int64_t held_rows;
    std::optional<TappedPixels> tapped;  // if set, it wants only these of the box's columns
  };

  SourceReaders(Target target, const Source& image, Orientation orientation, bool keeps_alpha,
                const RenderStyle& style, Arena& arena);
  SourceReaders(const SourceReaders&) = delete;
  SourceReaders& operator=(const SourceReaders&) = delete;

  // Of the rows for kAllPlanes.
  PixelFormat format() const { return format_; }
  // More than 1 if they can also be read apart.
  int planes() const { return background_ != nullptr ? 1 : planes_; }
  // If not, they are the caller's own rows, and any number can be fetched at once.
  bool makes_rows() const { return makes_rows_ || background_ != nullptr; }

  // Whether a request may name the columns that it wants.
  bool can_skip_columns() const { return can_skip_columns_; }

  // Call it once, or once for each plane in turn.
  RowSource& Read(const Request& request);

 private:
  // Of a kind of view that has interleaved pixels.
  void DescribePixels(PixelFormat format, bool are_packed);
  void Describe(const ImageView& view);
  void Describe(const PartView& view);
  void Describe(const RowsView& view);
  void Describe(const PlanarView& view);
  void Describe(const YuvView& view);

  RowSource& ReadView(const Request& request);
  // `stored` is the request's box in the image as it is stored. Views with planes give one of them.
  RowSource& Read(const ImageView& view, const Rect& stored, const Request& request);
  RowSource& Read(const PartView& view, const Rect& stored, const Request& request);
  RowSource& Read(const RowsView& view, const Rect& stored, const Request& request);
  RowSource& Read(const PlanarView& view, const Rect& stored, const Request& request);
  RowSource& Read(const YuvView& view, const Rect& stored, const Request& request);

  // Gives the grid upright, with its elements end to end. `chroma_phase` is set for a
  // grid with an element for every two columns.
  RowSource& ReadGrid(Grid grid, PixelFormat format, const Request& request,
                      std::optional<int64_t> chroma_phase = std::nullopt);

  const Target target_;
  const Source& image_;
  const Turn turn_;
  const std::array<uint8_t, 4>* const background_;  // null unless the image is to be laid over it
  const bool reads_alpha_;
  Arena& arena_;
  PixelFormat format_ = PixelFormat::kRGB;
  int planes_ = 1;
  bool makes_rows_ = true;
  bool can_skip_columns_ = turn_.transposes;

  Stages<GridReader, 4> grid_readers_;
  Stages<Packer, 4> packers_;
  Stages<Transposer, 4> transposers_;
  Stages<Interleaver, 1> interleavers_;
  Stages<Compositor, 1> compositors_;
  Stages<YuvConverter, 1> yuv_converters_;
  Stages<YuvConverter::OtherPlane, 2> other_planes_;
  const YuvConverter* yuv_converter_ = nullptr;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_SOURCE_READERS_H_
