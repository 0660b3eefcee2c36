// The seam between the stages before the window. Each stage is a RowSource, and most pull their own
// rows from another.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_ROW_SOURCE_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_ROW_SOURCE_H_

#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

#include "dispatch/runtime/scratch.h"
#include "kernels/image/pixels.h"
#include "kernels/image/resize/resize.h"
#include "kernels/image/sources/sources.h"

namespace fusenorm::internal::image {

// Gives rows of an image as interleaved pixels, in a span of columns that is fixed when it is made.
class RowSource {
 public:
  // Gives the first of `rows`, and perhaps some or all of the others. Asking in rising order is
  // quickest.
  //
  // A source that has to make its rows is told how many its reader holds at once. It writes these
  // from number `place` on in its buffer, and keeps the rows before that place as they are.
  virtual ImageView Fetch(Interval rows, int64_t place) = 0;

 protected:
  ~RowSource() = default;
};

// The buffer of a source that makes its rows. They lie end to end, which suits the fused kernel.
class RowBuffer {
 public:
  RowBuffer(int64_t rows, int64_t width, PixelFormat format, Arena& arena)
      : width_(width),
        format_(format),
        stride_(width * PixelBytes(format)),
        bytes_(arena.Take<uint8_t>(rows * stride_ + kResizeOverrun)) {}

  int64_t width() const { return width_; }
  int64_t stride() const { return stride_; }
  uint8_t* Row(int64_t place) const { return bytes_ + place * stride_; }
  RowsOut From(int64_t place) const { return {Row(place), stride_}; }
  ImageView View(int64_t place, int64_t rows) const {
    return {Row(place), rows, width_, format_, stride_};
  }

 private:
  int64_t width_;
  PixelFormat format_;
  int64_t stride_;
  uint8_t* bytes_;
};

// Room for row sources of one kind, without allocating.
template <typename Stage, size_t kMost>
class Stages {
 public:
  Stages() {}  // NOLINT(modernize-use-equals-default): that would zero the unused stages

  template <typename... Arguments>
  Stage& Add(Arguments&&... arguments) {
    return *new (room_[count_++]) Stage(std::forward<Arguments>(arguments)...);
  }

  size_t size() const { return count_; }
  Stage& operator[](size_t index) { return *std::launder(reinterpret_cast<Stage*>(room_[index])); }

 private:
  static_assert(std::is_trivially_destructible_v<Stage>);
  alignas(Stage) uint8_t room_[kMost][sizeof(Stage)];
  size_t count_ = 0;
};

// What a reader asks of a stage that resizes.
struct ResizeRequest {
  Size from;
  Size to;
  int64_t planes;  // more than 1 if the source gives the channels apart, as grey rows
  PixelFormat source_format;
  PixelFormat format;  // the source's, that without its alpha, or for planes one with four bytes
  Interval rows;       // the part of the resized image that may be fetched
  Interval columns;
  int64_t held_rows;
  bool source_can_skip = false;  // whether it saves work by leaving columns out
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_ROW_SOURCE_H_
