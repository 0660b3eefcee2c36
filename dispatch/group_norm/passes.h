// A pass over one slab: cuts it into tiles, and runs a kernel on each.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_PASSES_H_
#define FUSENORM_DISPATCH_GROUP_NORM_PASSES_H_

#include <cstdint>

#include "dispatch/group_norm/plan.h"
#include "dispatch/group_norm/workspace.h"
#include "kernels/group_norm/column_kernels.h"

namespace fusenorm::internal {

// Adds up `count` blocks of `size` values into the first, in pairs, to keep rounding errors small.
void AddInPairs(const ColumnKernels& columns, double* blocks, int64_t count, int64_t size);

class Passes {
 public:
  // `dy`, `out` and `executor` may be null.
  Passes(const Plan& plan, const ColumnKernels& columns, const SlabMemory& memory, const void* x,
         const void* dy, void* out, Executor* executor);

  void MoveTo(const Slab& slab);

  // Call after writing the first `arrays` coefficients for the slab's channels.
  void FinishFloats(int arrays) const;
  void FinishDoubles(int arrays) const;

  // These leave the totals in the first `sums` arrays of SlabMemory::tile_sums. Groups can be
  // summed only where each is contiguous.
  void SumChannels(Kernel kernel, int sums) const;
  void SumGroups(Kernel kernel, int sums) const;

  // Writes the slab's output, each group with the kernel that kNeedsDoubles picks for it.
  void Map(Kernel in_floats, Kernel in_doubles, int64_t groups_in_doubles) const;

  // Where there is one position, a slab is a single row.
  void RunSingleRow(Kernel kernel, const RowSource& source) const;
  void MapSingleRow(Kernel kernel, const RowSource& source) const;
  void ZeroSingleRow() const;

 private:
  struct Region {
    Panel panel;
    int64_t start;   // in the tensor
    int64_t column;  // in the slab
  };

  Job JobFor(const Region& region) const;
  template <typename Body>
  void ForEachTile(const Region& region, const Body& body) const;
  void Sum(Kernel kernel, int sums, const Region& region, int64_t tiles) const;
  template <typename Body>
  void ForEachStretch(Kernel in_floats, Kernel in_doubles, const Body& body) const;
  void MapMixedRows(Kernel in_floats, Kernel in_doubles) const;
  void MapMixedRuns(Kernel in_floats, Kernel in_doubles) const;
  void MapRegion(Kernel kernel, const Region& region) const;
  void MapAlignedRows(Kernel kernel, const Region& tile) const;

  void ClearUnusedLanes() const;

  Region RegionOf(Interval channels) const;
  Region NarrowRows(Interval channels) const;
  Region LastFoldedRow() const;
  bool AlignsRows() const;

  const Plan& plan_;
  const Problem& problem_;
  const ColumnKernels& columns_;
  const SlabMemory& memory_;
  const uint8_t* x_;
  const uint8_t* dy_;
  uint8_t* out_;
  Executor* executor_;
  int64_t element_bytes_;
  bool stream_ = false;
  bool prefetch_out_ = false;
  bool prefetch_rows_ = false;
  Slab slab_{};
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_GROUP_NORM_PASSES_H_
