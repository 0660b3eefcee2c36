// How the vector kernels cover a tensor. Each sample is cut into slabs of whole groups, which are
// worked on from the first pass to the last while they are in cache. A pass cuts a slab into tiles.
//
// A group's bits depend on its tiles, so those follow from the sample's shape alone. Slabs have no
// bearing on the bits, and suit the number of threads or parts.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_PLAN_H_
#define FUSENORM_DISPATCH_GROUP_NORM_PLAN_H_

#include <cstdint>

#include "dispatch/group_norm/split.h"
#include "kernels/group_norm/kernels.h"

namespace fusenorm::internal {

// The length of the runs that a tile is made of, at most.
inline constexpr int64_t kTileElements = 16384;

struct Slab {
  int64_t sample;
  Interval groups;
  Interval channels;
};

struct Plan {
  // `samples` of the problem's are to be shared among the threads, or else among the parts.
  Plan(const Problem& problem, int64_t samples, Part part, const Executor* executor);

  Slab SlabAt(int64_t sample, int64_t index) const;

  // The most tiles that lie along one column's sum.
  int64_t TilesPerSum(bool by_groups) const;

  const Problem& problem;
  int64_t period;    // of the panels
  int64_t fold = 1;  // positions in a row, to make narrow rows up to whole vectors
  int64_t tile_rows = 1;
  int64_t grain = 1;  // a slab begins at a multiple of this many groups
  int64_t slabs;      // in a sample
  int64_t most_slab_groups;
  int64_t workers;
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_GROUP_NORM_PLAN_H_
