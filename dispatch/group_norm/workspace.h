// The scratch memory of a call on a vector target.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_WORKSPACE_H_
#define FUSENORM_DISPATCH_GROUP_NORM_WORKSPACE_H_

#include <cstdint>

#include "dispatch/group_norm/plan.h"
#include "dispatch/runtime/scratch.h"
#include "kernels/group_norm/column_kernels.h"

namespace fusenorm::internal {

// What one worker needs for a slab.
struct SlabMemory {
  Table<double> groups;
  const GroupReach* reaches;
  Table<float> floats;
  Table<double> doubles;
  Table<double> tile_sums;  // each tile's sums in turn
};

class Workspace {
 public:
  // How many arrays each table has.
  struct Needs {
    int64_t shared;  // of a value for each of the tensor's channels
    int64_t floats;
    int64_t doubles;
    int64_t tile_sums;
    bool sums_by_groups;
  };

  Status Reserve(const Plan& plan, const ColumnKernels& kernels, const Needs& needs);

  Table<double> shared() const { return {Doubles(0), shared_pitch_}; }
  SlabMemory ForWorker(int64_t worker) const;

 private:
  double* Doubles(int64_t offset) const { return doubles_ + offset; }

  Scratch scratch_;
  double* doubles_ = nullptr;
  Needs needs_{};
  int64_t shared_pitch_ = 0;
  int64_t group_pitch_ = 0;
  int64_t column_pitch_ = 0;
  int64_t sum_pitch_ = 0;
  int64_t worker_doubles_ = 0;
  GroupReach* reaches_ = nullptr;
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_GROUP_NORM_WORKSPACE_H_
