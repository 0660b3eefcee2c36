// A GroupNorm call whose arguments have been checked.

#ifndef FUSENORM_KERNELS_GROUP_NORM_PROBLEM_H_
#define FUSENORM_KERNELS_GROUP_NORM_PROBLEM_H_

#include <cstdint>

#include "fusenorm/group_norm.h"
#include "kernels/elements.h"

namespace fusenorm::internal {

// The channels in a block of Layout::kNC4HW4.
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

  bool Empty() const { return batch == 0 || GroupElements() == 0; }
  int64_t GroupElements() const { return group_channels * spatial; }
  int64_t StoredChannels() const {
    return layout == Layout::kNC4HW4 ? RoundUp(channels, kBlockChannels) : channels;
  }
  int64_t SampleElements() const { return StoredChannels() * spatial; }

  // The index of a channel's first element, and the distance between its elements.
  int64_t ChannelStart(int64_t sample, int64_t channel) const {
    const int64_t start = sample * SampleElements();
    if (layout == Layout::kNHWC) return start + channel;
    const int64_t lane = layout == Layout::kNC4HW4 ? channel % kBlockChannels : 0;
    return start + (channel - lane) * spatial + lane;
  }
  int64_t SpatialStride() const {
    if (layout == Layout::kNHWC) return channels;
    return layout == Layout::kNC4HW4 ? kBlockChannels : 1;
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

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_GROUP_NORM_PROBLEM_H_
