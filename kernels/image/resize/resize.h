// Resizing with Pillow's arithmetic: weights in 22-bit fixed point, the horizontal pass first, and
// each pass rounded to uint8.

#ifndef FUSENORM_KERNELS_IMAGE_RESIZE_RESIZE_H_
#define FUSENORM_KERNELS_IMAGE_RESIZE_RESIZE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "fusenorm/steps.h"
#include "kernels/image/pixels.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

inline constexpr int kWeightBits = 22;

// Kernels may write this many bytes past the end of an output row.
inline constexpr int64_t kResizeOverrun = 64;

// How one axis maps output pixels to source pixels.
struct Axis {
  Axis(int64_t source_length, int64_t resized_length, Filter filter, bool antialias)
      : length(source_length),
        scale(static_cast<double>(source_length) / static_cast<double>(resized_length)),
        stretch(antialias ? std::max(scale, 1.0) : 1.0),
        support((filter == Filter::kBicubic ? 2 : 1) * stretch) {}

  double Centre(int64_t index) const { return (static_cast<double>(index) + 0.5) * scale; }

  // The source pixels that an output pixel is made from.
  Interval Taps(int64_t index) const {
    return {std::max<int64_t>(static_cast<int64_t>(Centre(index) - support + 0.5), 0),
            std::min(static_cast<int64_t>(Centre(index) + support + 0.5), length)};
  }
  Interval Taps(Interval outputs) const {
    return {Taps(outputs.begin).begin, Taps(outputs.end - 1).end};
  }
  int64_t MostTaps() const { return std::min(static_cast<int64_t>(2 * support) + 2, length); }

  int64_t length;
  double scale;
  double stretch;
  double support;
};

struct ResizeJob {
  Axis Vertical() const { return {source.height, resized.height, filter, antialias}; }
  Axis Horizontal() const { return {source.width, resized.width, filter, antialias}; }

  ImageView source;
  Size resized;
  Filter filter;
  bool antialias;
  Interval rows;  // the part of the resized image that will be asked for
  Interval columns;
  PixelFormat format;  // of the result: kGray for grey, otherwise kRGB or kRGBA
};

// A resize keeps its weights and its latest rows in scratch memory, aligned to 64 bytes.
struct ResizeKernels {
  // Enough for the job, and for any job with fewer of its rows.
  size_t (*scratch_bytes)(const ResizeJob& job);
  void (*start)(const ResizeJob& job, uint8_t* scratch);
  // Makes `rows`, in the job's columns. Asking in rising order is quickest.
  void (*make_rows)(const ResizeJob& job, uint8_t* scratch, Interval rows, uint8_t* to,
                    int64_t stride);
};

// For bilinear and bicubic.
extern const ResizeKernels kResizeReference;
extern const PerTarget<const ResizeKernels*> kResizeKernels;

extern const ResizeKernels kNearestReference;
extern const PerTarget<const ResizeKernels*> kNearestKernels;

// The source pixel under an output pixel's centre.
constexpr int64_t NearestIndex(int64_t index, int64_t source_length, int64_t resized_length) {
  return (2 * index + 1) * source_length / (2 * resized_length);
}

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_RESIZE_H_
