// How the vector kernels cover a tensor. Each sample is cut into slabs of whole groups, which go
// through all their passes while they are in cache; or small samples are joined into one slab. A
// pass cuts a slab into panels.
//
// A group's bits depend on its panels, so those follow from the sample's shape alone. Slabs have no
// bearing on the bits, and suit the number of threads or parts.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_PLAN_H_
#define FUSENORM_DISPATCH_GROUP_NORM_PLAN_H_

#include <cstdint>

#include "dispatch/group_norm/shares.h"
#include "kernels/group_norm/kernels.h"

namespace fusenorm::internal::group_norm {

// The longest run in a panel, and about the fewest elements that are worth a panel of their own.
inline constexpr int64_t kPanelElements = 16384;

// The most columns that any target's loop takes at a time.
inline constexpr int64_t kWidestStrip = 2 * kMaxLanes;

enum class Direction { kForward, kBackward };

struct Slab {
  Interval samples;
  // These two count on through the samples, from the first one's 0.
  Interval groups;
  Interval channels;
};

struct Plan {
  // The threads, or else the parts, are to share the slabs of this many `samples`.
  Plan(const Problem& checked, Direction call_direction, int64_t samples, Part part,
       const Executor* executor);

  // The slab takes as many of `samples` as it can, from the first on.
  Slab SlabAt(Interval samples, int64_t index) const;

  const Problem& problem;
  Direction direction;
  int64_t period;  // see Panel
  // Whether a sum takes each group as one run, and not each channel as a column.
  bool sums_by_groups;
  // Narrow rows are joined, so that they fill whole vectors. This is a power of two.
  int64_t positions_per_row = 1;
  // Whether a map shifts its rows so that each begins a cache line; see Passes::MapAlignedRows.
  bool aligns_rows = false;
  int64_t panel_rows = 1;
  int64_t partial_sums;        // of each column: one from each panel that it runs through
  int64_t group_multiple = 1;  // a slab begins at a multiple of this many groups
  int64_t slabs;               // in a sample
  int64_t most_slab_samples = 1;
  int64_t most_slab_groups;
  int64_t workers;
};

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_PLAN_H_
