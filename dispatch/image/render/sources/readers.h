// The row sources that lead from the caller's memory to upright, interleaved pixels.
//
// Each numbers its rows from a `first_row` on. Those that take a Grid give its elements as grey
// rows unless they are whole pixels.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_READERS_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_READERS_H_

#include <array>
#include <cstdint>
#include <optional>

#include "dispatch/image/render/sources/grid.h"
#include "dispatch/image/render/sources/row_source.h"
#include "kernels/image/sources/sources.h"

namespace fusenorm::internal::image {

// Gives rows where they lie, and as many at once as are evenly spaced.
class GridReader final : public RowSource {
 public:
  GridReader(const Grid& grid, PixelFormat format, int64_t first_row)
      : grid_(grid), format_(format), first_row_(first_row) {}

  ImageView Fetch(Interval rows, int64_t place) override;

 private:
  Grid grid_;
  PixelFormat format_;
  int64_t first_row_;
};

// Copies rows whose elements do not lie end to end, or lie backwards.
class Packer final : public RowSource {
 public:
  // `format` is that of the copies.
  Packer(Target target, const Grid& grid, PixelFormat format, int64_t first_row, int64_t held_rows,
         Arena& arena);

  ImageView Fetch(Interval rows, int64_t place) override;

 private:
  const SourceKernels& kernels_;
  GridReader reader_;
  Elements elements_;
  RowBuffer buffer_;
};

// Gives a grid's columns as rows. One column would use a few bytes of every cache line that it
// crosses, so it makes a strip of neighbouring columns at once, and serves later calls from that.
class Transposer final : public RowSource {
 public:
  // Which of the grid's rows become columns.
  struct Choice {
    std::optional<TappedPixels> tapped;  // unset for all; the first is the grid's first row
    // Set if a row of the grid serves two pixels. Pixel x then has the row (x + chroma_phase) / 2.
    std::optional<int64_t> chroma_phase;
  };

  Transposer(Target target, const Grid& grid, const Choice& choice, PixelFormat format,
             int64_t first_row, int64_t held_rows, Arena& arena);

  ImageView Fetch(Interval rows, int64_t place) override;

 private:
  void ListRows();
  void MakeStrip(int64_t first);
  uint8_t* Strip() const { return strips_ + slot_ * strip_rows_ * stride_; }

  const SourceKernels& kernels_;
  Grid grid_;
  Choice choice_;
  PixelFormat format_;
  int64_t first_row_;
  int64_t width_;  // in elements
  int64_t padded_width_;
  int64_t stride_;  // of the rows that it makes
  int64_t strip_rows_;
  const uint8_t** starts_;  // of the chosen rows
  // The reader may still hold rows of earlier strips, so there are slots for several.
  uint8_t* strips_;
  int slot_ = 0;
  uint32_t held_slots_ = 0;  // a bit for each
  Interval made_ = {0, 0};   // the columns in the current slot
};

// Joins planes into interleaved pixels.
class Interleaver final : public RowSource {
 public:
  Interleaver(Target target, int64_t width, PixelFormat format, int64_t held_rows, Arena& arena)
      : kernels_(*kSourceKernels[target]), buffer_(held_rows, width, format, arena) {}

  // For each channel in turn.
  void AddPlane(RowSource& plane) { planes_[channels_++] = &plane; }

  ImageView Fetch(Interval rows, int64_t place) override;

 private:
  const SourceKernels& kernels_;
  RowBuffer buffer_;
  RowSource* planes_[4] = {};
  int channels_ = 0;
};

// Lays pixels with alpha over a colour.
class Compositor final : public RowSource {
 public:
  // The source gives rows of this width and format. `background` is in the order R, G, B.
  Compositor(Target target, RowSource& source, int64_t width, PixelFormat format,
             const std::array<uint8_t, 4>& background, int64_t held_rows, Arena& arena);

  ImageView Fetch(Interval rows, int64_t place) override;

 private:
  const SourceKernels& kernels_;
  RowSource& source_;
  uint8_t background_[3];  // in the pixels' order
  RowBuffer buffer_;
};

// Converts a frame's rows to three planes, and gives the red one. The others come from an
// OtherPlane, which must be asked for the same rows afterwards.
class YuvConverter final : public RowSource {
 public:
  struct Frame {
    // It asks each for two rows at most.
    RowSource* y;  // its rows are numbered as the converter's are, and the chroma's from 0
    // Both are the same source if it gives pairs, and then `u_place` is U's place in each.
    RowSource* u;
    RowSource* v;
    int64_t u_place;
    // Pixel (x, y) has the chroma ((x + column_phase) / 2, (y + row_phase) / 2). Without a
    // column_phase, each column has its own.
    std::optional<int64_t> column_phase;
    int64_t row_phase;
    int64_t width;                       // of the rows that `y` gives
    std::optional<TappedPixels> tapped;  // if set, only these of their columns are converted
  };

  YuvConverter(Target target, const YuvFormula& formula, const Frame& frame, int64_t held_rows,
               Arena& arena);

  class OtherPlane final : public RowSource {
   public:
    OtherPlane(const YuvConverter& converter, int colour)
        : converter_(converter), colour_(colour) {}

    ImageView Fetch(Interval rows, int64_t place) override {
      return converter_.buffer_.View(colour_ * converter_.held_rows_ + place, rows.size());
    }

   private:
    const YuvConverter& converter_;
    int colour_;
  };

  ImageView Fetch(Interval rows, int64_t place) override;

 private:
  const SourceKernels& kernels_;
  YuvFormula formula_;
  Frame frame_;
  int64_t held_rows_;
  RowBuffer buffer_;
  int32_t* columns_ = nullptr;
  YuvPicks picks_ = {};
  // The rows that were converted last. The next step is guessed to be as long as the last one.
  const uint8_t* last_y_ = nullptr;
  const uint8_t* last_u_ = nullptr;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_READERS_H_
