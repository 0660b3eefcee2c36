// GroupNorm's vector kernels. A pass over a slab either sums it or maps it to the output, a panel
// at a time. The other kernels run between the passes, and turn sums into coefficients.

#ifndef FUSENORM_KERNELS_GROUP_NORM_KERNELS_H_
#define FUSENORM_KERNELS_GROUP_NORM_KERNELS_H_

#include <cstdint>

#include "kernels/group_norm/slab_state.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::group_norm {

inline constexpr int64_t kCacheLineBytes = 64;

// A map aligns its stores to cache lines in runs this long, and can then stream them. Shorter runs
// would lose more to the extra partial vector than they gain.
inline constexpr int64_t kLeastAlignedRun = 512;

inline int64_t ElementsToCacheLine(const void* from, int64_t element_bytes) {
  return static_cast<int64_t>(-reinterpret_cast<uintptr_t>(from) % kCacheLineBytes) / element_bytes;
}

// A piece of a slab, as lines of equal length. Every element belongs to a column, which has its own
// coefficients and sums. As a rule, a column is a channel.
struct Panel {
  // The lines are rows: element i of every line belongs to column i.
  static constexpr int64_t kRows = 0;

  int64_t start;   // the index of its first element in the tensor
  int64_t column;  // that element's column in the slab
  int64_t lines;
  int64_t length;
  int64_t stride;
  // kRows, or else the lines are runs: each cycles through this many columns of its own, 1 or 4.
  int64_t period;
  int64_t padding_channels = 0;   // at the end of the last line's cycle; a map writes +0 to them
  bool rows_are_aligned = false;  // each begins a cache line of the output
  int64_t sums_offset = 0;  // where its partial sums begin in SlabState::sums, before `column`

  // The lines from `begin` up to `end`.
  Panel Lines(int64_t begin, int64_t end) const {
    Panel part = *this;
    part.start += begin * stride;
    part.column += begin * period;
    part.lines = end - begin;
    if (end != lines) part.padding_channels = 0;
    return part;
  }

  // How many elements may be read from `index` in a line on. Other threads may be writing between
  // the lines, and after the last.
  int64_t Readable(int64_t line, int64_t index) const {
    return (stride == length ? lines - line : 1) * length - index;
  }
};

// None of these changes a result. dispatch/group_norm/cache_hints.cc chooses them.
struct CacheHints {
  bool stream = false;         // a map writes around the cache where it can
  bool prefetch_out = false;   // a sum of runs fetches the output, for the map that follows
  bool prefetch_rows = false;  // a map of rows fetches the rows that come next
  bool by_bands = false;       // rows are fetched in the order of memory, not a strip at a time
  bool prefetch_slab = false;  // a forward map of long runs fetches the next slab
  bool early_reach = false;    // the backward sum finds the reach too, in case it is needed
  bool descends = false;       // a map of runs goes from high addresses to low ones
  // How many elements ahead a sum of runs fetches its inputs.
  int64_t lead = 0;
  // How many elements ahead a map of runs fetches its output, and the inputs of long runs.
  int64_t map_lead = 0;
};

struct Job {
  const SlabState& slab;
  const void* x;
  const void* dy;  // forward, it is x again and is not read
  void* out;       // y or dx
  CacheHints cache;
};

// Which of SlabState::sums a pass fills, for each column.
enum class Finds { kSums, kSumsAndSquares, kReach, kAll };

constexpr bool HasSums(Finds finds) { return finds != Finds::kReach; }
constexpr bool HasSquares(Finds finds) {
  return finds == Finds::kSumsAndSquares || finds == Finds::kAll;
}
constexpr bool HasReach(Finds finds) { return finds == Finds::kReach || finds == Finds::kAll; }

using Pass = void (*)(const Job& job, const Panel& panel);

// Both tables list their kernels in the order in which they run. forward.cc and backward.cc say
// what each does.
struct ForwardKernels {
  bool (*allows_floats)(const Problem& problem);
  bool (*guess_pivots)(SlabState& slab, const Job& job);
  Pass sum;
  bool (*find_moments)(SlabState& slab);
  Pass sum_about_pivot;
  void (*refine_moments)(SlabState& slab);
  void (*prepare_map)(SlabState& slab);
  Pass map_floats;
  Pass map_doubles;
};

struct BackwardKernels {
  bool (*allows_floats)(const Problem& problem);
  bool (*float_sums_suffice)(const Problem& problem);
  void (*prepare_sum_floats)(SlabState& slab);
  Pass sum_floats;
  Pass sum_floats_with_reach;  // takes the place of it and find_reach; for float32 only
  void (*finish_sum_floats)(SlabState& slab);
  bool (*doubt_floats)(SlabState& slab);
  Pass find_reach;
  void (*settle_doubts)(SlabState& slab, const Job& job);
  void (*prepare_sum_doubles)(SlabState& slab);
  Pass sum_doubles;
  void (*finish_sum_doubles)(SlabState& slab);
  void (*prepare_map)(SlabState& slab);
  Pass map_floats;
  Pass map_doubles;
  void (*add_weight_gradients)(const SlabState& slab, double* dgamma, double* dbeta);
};

// What both directions do to plain arrays; see arrays.cc.
struct ArrayKernels {
  void (*widen)(DType dtype, const void* from, int64_t count, double absent, double* to);
  void (*narrow)(const double* from, int64_t count, DType dtype, void* to);
  void (*add_in_pairs)(double* arrays, int64_t count, int64_t size);
  void (*keep_largest)(double* arrays, int64_t count, int64_t size);
  void (*find_extreme_weights)(Weights weights, int64_t groups, int64_t group_channels);
  void (*find_lane_groups)(int64_t group_channels, int64_t channels, LaneGroups* to);
};

// Null for the scalar target, which runs reference.h instead.
extern const PerTarget<const ForwardKernels*> kForwardKernels;
extern const PerTarget<const BackwardKernels*> kBackwardKernels;
extern const PerTarget<const ArrayKernels*> kArrayKernels;

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_KERNELS_GROUP_NORM_KERNELS_H_
