// Cuts the fused kernel's work into sweeps of whole steps. The steps are laid along the output's
// memory rather than along each row, so their stores are aligned whatever the image's width.

#ifndef FUSENORM_KERNELS_IMAGE_NORMALIZE_SWEEP_H_
#define FUSENORM_KERNELS_IMAGE_NORMALIZE_SWEEP_H_

#include <cstdint>

#include "kernels/image/normalize.h"

namespace fusenorm::internal {

// The erase box as runs of pixel numbers, from the first that ends after a given pixel.
class ErasedRuns {
 public:
  ErasedRuns(const Rect& box, int64_t width, int64_t from);

  // Both are beyond every pixel once the runs are over.
  int64_t begin() const { return begin_; }
  int64_t end() const { return begin_ + length_; }

  [[gnu::always_inline]] void Next() { begin_ = begin_ < last_begin_ ? begin_ + period_ : kNever; }

  // A bit for each erased pixel of the step at `position`. Moves past the runs that end in it.
  [[gnu::always_inline]] int32_t TakeStep(int64_t position) {
    int32_t bits = 0;
    for (; begin_ < position + kStepPixels; Next()) {
      const int32_t from_begin = begin_ > position ? 0xFFFF << (begin_ - position) : 0xFFFF;
      if (end() > position + kStepPixels) return bits | from_begin;
      bits |= from_begin & ((1 << (end() - position)) - 1);
    }
    return bits;
  }

 private:
  static constexpr int64_t kNever = INT64_MAX / 2;

  int64_t begin_ = kNever;
  int64_t last_begin_ = 0;
  int64_t length_ = 0;
  int64_t period_ = 0;
};

struct Sweep {
  const uint8_t* row;  // the source row that holds pixel `begin`
  int64_t stride;
  int64_t width;      // at least a step
  int64_t row_begin;  // the number of that row's first pixel
  int64_t begin;
  int64_t end;  // a whole number of steps after `begin`
  uint8_t* to;  // where pixel `begin` goes, in the first plane
  int64_t plane_bytes;
  int first_lane;
  bool stream;  // if set, `to` is aligned for it in every plane
};

using SweepFunction = void (*)(const NormalizeJob& job, const Sweep& sweep);

// What a target has for the job's type and formula.
struct SweepFunctions {
  SweepFunction all_lanes;
  SweepFunction one_plane;  // null if the target cannot stream this type
};

void RunSweeps(const NormalizeJob& job, int64_t begin, int64_t end, SweepFunctions functions);

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_IMAGE_NORMALIZE_SWEEP_H_
