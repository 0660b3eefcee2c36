// Nearest-neighbour resizing.

#ifndef FUSENORM_KERNELS_IMAGE_RESIZE_NEAREST_H_
#define FUSENORM_KERNELS_IMAGE_RESIZE_NEAREST_H_

#include <cstdint>

#include "kernels/interval.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::image {

// Which source pixel each output pixel of an axis takes.
class NearestAxis {
 public:
  enum class Rule {
    kExact,  // the one under the output's centre
    // Pillow's, which finds each centre by adding the scale to the one before, in doubles. The
    // roundings pile up, and decide which way a centre on the edge of two pixels goes.
    kPillow,
    kPyTorch,        // its "nearest-exact": the one under the centre, found in float32
    kPyTorchSmall,   // the same in its kernel for small outputs, which rounds differently
    kPyTorchLegacy,  // its "nearest": the one under the output's first edge, in float32
  };

  NearestAxis(int64_t source_length, int64_t resized_length, Rule rule)
      : source_length_(source_length), resized_length_(resized_length), rule_(rule) {}

  int64_t SourceOf(int64_t output) const;
  // From the first output's source to the last one's.
  Interval SourcesOf(Interval outputs) const {
    return {SourceOf(outputs.begin), SourceOf(outputs.end - 1) + 1};
  }
  // Each output's source, counted from the first one's.
  void ListSources(Interval outputs, int32_t* to) const;

 private:
  double Scale() const {
    return static_cast<double>(source_length_) / static_cast<double>(resized_length_);
  }
  double PillowsCentre(int64_t output) const;

  int64_t source_length_;
  int64_t resized_length_;
  Rule rule_;
};

// How the pixels of a row are chosen.
struct NearestJob {
  int64_t columns;       // of the output
  const int32_t* picks;  // the source pixel for each
  int64_t pixel_bytes;   // of the source
  int64_t channels;      // how many of a pixel's bytes are kept, from the first on
  uint8_t* work;         // kNearestWorkBytes for each column, rounded up to kColumnUnit columns
  bool loads_blocks = false;  // the kernel's own choice
};

inline constexpr int64_t kNearestWorkBytes = 8;

struct NearestKernels {
  void (*start)(NearestJob& job);
  // It may write kResizeOverrun bytes past the end of each row.
  void (*pick_rows)(const NearestJob& job, const uint8_t* const* rows, int64_t count, uint8_t* to,
                    int64_t stride);
};

extern const NearestKernels kNearestReference;
extern const PerTarget<const NearestKernels*> kNearestKernels;

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_NEAREST_H_
