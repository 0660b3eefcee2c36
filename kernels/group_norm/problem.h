// A GroupNorm call whose arguments have been checked.

#ifndef FUSENORM_KERNELS_GROUP_NORM_PROBLEM_H_
#define FUSENORM_KERNELS_GROUP_NORM_PROBLEM_H_

#include <cstdint>

#include "fusenorm/group_norm.h"
#include "kernels/elements.h"

namespace fusenorm::internal::group_norm {

// The channels in a block of Layout::kNC4HW4. Padding channels fill the last block up.
inline constexpr int64_t kBlockChannels = 4;

struct Problem {
  int64_t batch;
  int64_t channels;
  int64_t spatial;
  int64_t groups;
  int64_t group_channels;
  double epsilon;
  DType dtype;
  DType weight_dtype;
  Layout layout;
  Activation activation;
  bool output_is_cold;

  bool Empty() const { return batch == 0 || GroupElements() == 0; }
  int64_t GroupElements() const { return group_channels * spatial; }
  int64_t SampleElements() const { return StoredChannels() * spatial; }

  int64_t StoredChannels() const {
    switch (layout) {
      case Layout::kNCHW:
      case Layout::kNHWC:
        return channels;
      case Layout::kNC4HW4:
        return RoundUp(channels, kBlockChannels);
    }
    FUSENORM_UNREACHABLE();
  }

  // The distance between a channel's elements: how many channels are interleaved.
  int64_t SpatialStride() const {
    switch (layout) {
      case Layout::kNCHW:
        return 1;
      case Layout::kNHWC:
        return channels;
      case Layout::kNC4HW4:
        return kBlockChannels;
    }
    FUSENORM_UNREACHABLE();
  }

  // The index of a channel's first element.
  int64_t ChannelStart(int64_t sample, int64_t channel) const {
    const int64_t within = channel < SpatialStride() ? channel : channel % SpatialStride();
    return sample * SampleElements() + (channel - within) * spatial + within;
  }
};

// In both of these, what the caller left out is null.
struct ForwardData {
  const void* x;
  const void* gamma;
  const void* beta;
  const Moments* given_moments;  // used in place of x's own
  void* y;
  Moments* moments;
};

struct BackwardData {
  const void* x;
  const void* gamma;
  const void* beta;
  const Moments* moments;
  const void* dy;
  void* dx;
  void* dgamma;
  void* dbeta;
};

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_KERNELS_GROUP_NORM_PROBLEM_H_
