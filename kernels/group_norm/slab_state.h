// What the kernels know about the slab that they are working on, and the terms that they all use.
//
//   slab        Adjacent whole groups of one sample, or a few small samples. It goes through all
//               its passes while it is in cache. In kNHWC it is usually the sample.
//   panel       A piece of a slab that one kernel call takes, as lines of equal length.
//   column      What has its own coefficients and sums: a channel, as a rule. Each panel that it
//               runs through gives it a partial sum, and these are added in pairs.
//   run         A line that stays in one column (kNCHW), or cycles through a block's four
//               (kNC4HW4).
//   row         A line whose element i is in column i (kNHWC). Narrow rows are joined to fill whole
//               vectors.
//   band, strip A few rows, and one or two vectors' worth of columns. The loops go down a band
//               strip by strip.
//   single row  A slab with `spatial` of 1. Its coefficients are made in registers, not in arrays.
//   stripe      Adjacent samples, whose dgamma and dbeta are added up in order.
//   z, dz       The value before the activation, and its gradient.
//   anchor      The x from which z is measured. In float32 it is the float nearest to where z is 0.
//   pivot       A value near the mean, from which the sums and dx measure x.
//   reach       How far from its pivot a channel's x gets.
//   in floats, in doubles: which arithmetic a group takes for each element.
//   marked      A group that needs doubles, or a second sum. A mixed slab has groups of both kinds,
//               and each pass skips the runs and strips that are not its own.
//
//   kNCHW: a line is a run                   kNHWC: a line is a row
//           positions ->                               channels ->
//         +-----------+-----------+                  +---------------+---------------+
//    c0   | panel 0   | panel 1   | )                | panel 0       |               |
//    c1   | panel 2   | panel 3   | ) slab 0      p  |               |               |
//    c2   | ...       |           | ) (groups     o  +---------------+               |
//    c3   |           |           | )  0 and 1)   s  | panel 1       |               |
//         +-----------+-----------+               |  |               |               |
//    c4   |           |           |   slab 1      v  +---------------+---------------+
//                                                      slab 0          slab 1
//
// A group's bits depend on the target, the types, the layout, the activation and epsilon; on the
// sample's shape, which fixes the panels and so the order of the additions; for dgamma and dbeta on
// the batch's size, which fixes the stripes; and on the group's own values and weights. They do not
// depend on slabs, threads, parts, addresses or other groups.

#ifndef FUSENORM_KERNELS_GROUP_NORM_SLAB_STATE_H_
#define FUSENORM_KERNELS_GROUP_NORM_SLAB_STATE_H_

#include <cstdint>

#include "kernels/group_norm/problem.h"

namespace fusenorm::internal::group_norm {

// The floats in the widest vector. Kernels may read and write this many values past the end of each
// array here, so that their loops need no partial vectors.
inline constexpr int64_t kMaxLanes = 16;

// Sums over elements of a term u. Forward, u is x - pivot. Backward it is dz, which is dy taken
// back through the activation.
template <typename T, typename Squared = T, typename Reach = Squared>
struct Sums {
  T plain;          // of u
  T times_x;        // of u * (x - pivot)
  Squared squared;  // of u², which only the backward pass in floats takes
  Reach reach;      // backward only, and not a sum: the largest |x - pivot|
};

// Arrays with a value for each column, from which the passes compute
//
//   z  = (x - anchor) * scale + offset, and y = activation(z)
//   dx = dz * scale - ((x - pivot) * slope + shift)
template <typename F>
struct Coefficients {
  F* anchor;
  F* scale;
  F* offset;
  F* pivot;  // in floats only; in doubles, the anchor serves as the pivot
  F* slope;
  F* shift;
};

// Arrays with a value for each group.
struct GroupValues {
  double* mean;
  double* variance;
  double* scale;       // 1 / sqrt(variance + epsilon)
  double* pivot;       // a value near the mean, to measure x from
  Sums<double*> sums;  // backward, with dz * gamma as the term
  // 1 if the group is unusual, or else 0. It then needs doubles (see precision-inl.h), or while the
  // moments are being found, a second sum.
  double* mark;

  // Backward only.
  double* sums_gap;  // the pivot that the group's sums were taken about, minus the mean
  double* slope;
  double* shift;
  // For a group that is marked only because its dx may cancel, the mean of dx². Otherwise 0.
  double* doubted_square;
};

// Which groups the lanes of a vector of doubles belong to, where each lane is a channel.
struct LaneGroups {
  uint32_t first_group;
  uint32_t pattern;  // how the lanes fall among that group and the next ones; see groups-inl.h
};

struct Weights {
  double* gamma;  // for each channel
  double* beta;
  double* extreme;  // for each group, 1 if its gamma or beta rules floats out, or else 0
};

struct SlabState {
  Problem problem;
  bool allows_floats;   // or else every group takes doubles
  bool sums_by_groups;  // the sums have a value for each group, not for each channel
  // If not 0, the coefficients recur up to this many columns, for rows that hold several positions.
  int64_t repeat_up_to;
  const LaneGroups* lane_groups;

  int64_t start;  // the index of its first element in the tensor
  // Several samples count as one that has all their groups and channels, and their weights in turn.
  int64_t samples;
  int64_t groups;
  int64_t channels;
  int64_t marked_groups;
  Weights weights;  // from the slab's first channel on
  GroupValues group;
  Coefficients<float> floats;
  Coefficients<double> doubles;
  float* marks;              // if IsMixed(), each column has its group's mark
  Sums<double*> sums;        // what the last sum pass found
  Sums<double*> float_sums;  // backward: the pass in floats' sums, during the one in doubles

  bool AnyInFloats() const { return marked_groups != groups; }
  bool AnyInDoubles() const { return marked_groups != 0; }
  bool IsMixed() const { return marked_groups != 0 && marked_groups != groups; }
  // The index in the tensor of an element of one of the slab's channels.
  int64_t IndexOf(int64_t channel, int64_t position) const {
    return start + problem.ChannelStart(0, channel) + position * problem.SpatialStride();
  }
  // Such a slab has one element for each channel, so arrays of coefficients would be larger than
  // the data. Making them in registers instead is 1.4 to 1.5 times as fast (Zen 5, AVX-512 or
  // AVX2).
  bool IsSingleRow() const { return problem.spatial == 1; }
};

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_KERNELS_GROUP_NORM_SLAB_STATE_H_
