// The two passes of a resize, with Pillow's bits: each sums pixels times 22-bit weights, and rounds
// to uint8.
//
// The horizontal pass takes a band of source rows, and leaves its result in a ring. A slot of the
// ring holds one bundle of rows (see weight_table.h): a lane for each value of a row, with that
// value from each of the bundle's rows in it. So the vertical pass multiplies slots as they are.

#ifndef FUSENORM_KERNELS_IMAGE_RESIZE_RESIZE_H_
#define FUSENORM_KERNELS_IMAGE_RESIZE_RESIZE_H_

#include <cstdint>

#include "kernels/image/resize/weight_table.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

// The vertical pass may round its values up to a multiple of this, so it writes past a row's end.
inline constexpr int64_t kResizeOverrun = 64;
inline constexpr int kMostBandRows = 16;  // of one plane
inline constexpr int kMostBandPlanes = 3;
// The horizontal pass starts at a multiple of this many columns, and may fill its slots up to one.
inline constexpr int64_t kColumnUnit = 16;

struct HorizontalJob {
  // From one output's first tap to the next one's, in the rows that the pass is given.
  double Spacing() const { return skips ? static_cast<double>(axis.MostTaps()) : axis.scale; }

  Axis axis;
  Interval columns;     // of the resized image
  int64_t pixel_bytes;  // of the source
  int64_t channels;     // how many of a pixel's bytes are resized, from the first on
  int64_t planes;       // of the source; if there are several, each is a grey image
  bool skips;           // whether those rows hold only the TappedPixels
};

// How a target will do a job.
struct HorizontalPlan {
  Bundling bundling;        // of the weights that it needs
  int64_t band_rows;        // a whole number of bundles
  int64_t work_bytes;       // of memory for its own use
  int64_t picks;            // see picking-inl.h; 0 for the other ways
  bool loads_once = false;  // whether a vector's picks all come from one load
  int64_t band_planes = 1;  // how many planes a band has: one, or all
};

struct HorizontalPass {
  HorizontalJob job;
  HorizontalPlan plan;
  int64_t row_bytes;  // of the source, from the first tap to the last
  WeightTable weights;
  uint8_t* work;
};

// If it has several planes, each one's rows and slots follow those of the one before.
struct Band {
  static constexpr int kMostRows = kMostBandPlanes * kMostBandRows;

  const uint8_t* rows[kMostRows];  // at the first tap. Past the image's end, any of its rows.
  int32_t* slots[kMostRows];       // for each bundle of them
  int64_t ahead;                   // about how far on the next band's rows lie, in bytes
};

struct Ring {
  // `bundle` is at least `origin`, and less than two turns further.
  int32_t* Slot(int64_t bundle) const {
    const int64_t slot = bundle - origin;
    return lanes + (slot < slots ? slot : slot - slots) * slot_lanes;
  }

  int32_t* lanes;
  int64_t slots;
  int64_t slot_lanes;
  int64_t origin;  // a bundle that belongs in the first slot
};

struct ResizeKernels {
  WeightFormat weight_format;
  void (*fill_weights)(const WeightTable& table);

  HorizontalPlan (*plan_horizontal)(const HorizontalJob& job);
  // Once, after the weights are filled.
  void (*start_horizontal)(const HorizontalPass& pass);
  // `columns` count from the job's first, and go to the start of the slots.
  void (*filter_horizontally)(const HorizontalPass& pass, const Band& band, Interval columns);

  // Makes the first `values` of each of the table's `rows`, whose bundles are all in the ring.
  void (*filter_vertically)(const WeightTable& weights, Interval rows, const Ring& ring,
                            int64_t values, uint8_t* to, int64_t stride);
};

extern const ResizeKernels kResizeReference;
extern const PerTarget<const ResizeKernels*> kResizeKernels;

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_RESIZE_H_
