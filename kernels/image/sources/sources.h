// The kernels that make rows of interleaved pixels from what a caller holds.
//
// Colour pixels come out with four bytes, which is far cheaper to shuffle than three. Unless there
// is an alpha to put there, the fourth is 0.

#ifndef FUSENORM_KERNELS_IMAGE_SOURCES_SOURCES_H_
#define FUSENORM_KERNELS_IMAGE_SOURCES_SOURCES_H_

#include <cstdint>

#include "fusenorm/source.h"
#include "kernels/image/pixels.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

// Where a kernel writes. Its rows may be a negative distance apart.
struct RowsOut {
  uint8_t* Row(int64_t y) const { return first + y * stride; }

  uint8_t* first;
  int64_t stride;
};

// The same for planes of R, G and B.
struct PlanesOut {
  uint8_t* first;
  int64_t row_stride;
  int64_t plane_stride;
};

// With a byte a pixel.
struct Planes {
  int channels;              // 3 or 4
  const uint8_t* starts[4];  // each plane's top left pixel
  int64_t row_strides[4];
};

// What a row of the caller's is made of: pixels, one plane's values, or pairs of U and V.
struct Elements {
  // Of each, once a kernel has written it.
  int64_t packed_bytes() const { return bytes == 3 ? 4 : bytes; }

  int64_t bytes;   // 1 to 4
  int64_t stride;  // in bytes; may be negative or 0
  int64_t count;
};

// `transpose` takes rows in multiples of this.
inline constexpr int64_t kTransposedRows = 64;

// Each colour is (max(Y - black, 0) * luma + (U - 128) * ... + (V - 128) * ...) / 2^kShift, rounded
// half up and clamped.
struct YuvFormula {
  static constexpr int kShift = 20;
  static YuvFormula Of(YuvMatrix matrix, bool full_range);

  int32_t black;
  int32_t luma;
  int32_t red_from_v;
  int32_t green_from_u;
  int32_t green_from_v;
  int32_t blue_from_u;
};

// One row of a frame, or the two that share their chroma.
struct YuvRows {
  int64_t count;
  const uint8_t* y[2];  // the same twice for one row
  const uint8_t* u;
  const uint8_t* v;
  int64_t chroma_stride;  // 1, or 2 if the values of `u` and `v` lie in pairs
  int64_t sharing;        // 2, or 1 if each column has chroma of its own
  int64_t phase;          // pixel x has the chroma (x + phase) / sharing
  int64_t width;
  // The bytes from these rows to the ones that are likely to come next.
  int64_t y_ahead;
  int64_t chroma_ahead;

  // The hardware does not foresee a jump to another row. With this, a frame that is not in the
  // cache takes 8 to 22% less time (Zen 4).
  template <int kRows, int kChromaStride>
  [[gnu::always_inline]] void PrefetchNext(int64_t y_offset, int64_t chroma_offset) const {
    for (int row = 0; row < kRows; ++row) Prefetch(y[row], y_ahead + y_offset);
    Prefetch(u, chroma_ahead + chroma_offset);
    if (kChromaStride == 1) Prefetch(v, chroma_ahead + chroma_offset);
  }
};

// The columns to convert of a frame's rows, if not all.
struct YuvPicks {
  static constexpr int64_t kWorkBytes = 40;

  int64_t count;
  const int32_t* columns;  // in rising order, though the last may repeat
  // The kernel's own, which it keeps from call to call.
  uint8_t* work;  // kWorkBytes for each column, rounded up to 64 columns
  int64_t loads = 0;
};

struct SourceKernels {
  void (*interleave)(const Planes& planes, Size size, RowsOut to);
  // Puts each row's elements end to end. `from` is the first element of the first row.
  void (*pack)(const uint8_t* from, int64_t row_stride, int64_t rows, Elements elements,
               RowsOut to);
  // Element i of rows[j], counted from `offset` bytes on, becomes element j of row i.
  void (*transpose)(Span<const uint8_t* const> rows, int64_t offset, Elements elements, RowsOut to);
  void (*yuv_to_rgb)(const YuvFormula& formula, const YuvRows& rows, PlanesOut to);
  // The rows' chroma is shared, and every call with these picks has rows of the same shape.
  void (*pick_yuv_to_rgb)(const YuvFormula& formula, const YuvRows& rows, YuvPicks& picks,
                          PlanesOut to);
  // Lays pixels with alpha over an opaque one, whose first three bytes are in their order.
  void (*composite)(const ImageView& from, const uint8_t* background, RowsOut to);
};

extern const SourceKernels kSourceReference;
extern const PerTarget<const SourceKernels*> kSourceKernels;

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_SOURCES_SOURCES_H_
