// The backward call's work on one slab.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_BACKWARD_SLAB_H_
#define FUSENORM_DISPATCH_GROUP_NORM_BACKWARD_SLAB_H_

#include <cstdint>

#include "dispatch/group_norm/normalization.h"
#include "dispatch/group_norm/passes.h"

namespace fusenorm::internal {

struct BackwardCall {
  const Plan& plan;
  const BackwardData& data;
  const BackwardKernels& kernels;
  const ColumnKernels& columns;
  Weights weights;
  const double* gamma_squared;  // if it allows floats
  bool allows_floats;
};

// Sums each channel's dz and dz * (x - mean), where dz is dy taken back through the activation.
// dgamma and dbeta follow from those, and so do the two terms that dx loses to the moments.
class BackwardSlab {
  // In SlabMemory::doubles, the arrays that are free until dx is written.
  static constexpr int kKeptSums = kShift;

 public:
  static constexpr int kDoubleArrays = kSlope + 1;
  static constexpr int kSums = 3;

  BackwardSlab(const BackwardCall& call, const SlabMemory& memory, Executor* for_tiles);
  BackwardSlab(const BackwardSlab&) = delete;
  BackwardSlab& operator=(const BackwardSlab&) = delete;

  // Writes dx, and adds to the sums of the tensor's channels, as far as they are wanted.
  void Run(const Slab& slab, double* dgamma, double* dbeta);

 private:
  void RunSingleRow(int64_t start);
  void RunTiled(int64_t first_channel, int64_t in_doubles);
  void SumInFloats(const double* gamma_squared);
  // Returns how many groups need doubles after all.
  int64_t CheckCancellation() const;
  void SumInDoubles(int64_t in_doubles);
  void FindSlopes();
  void WriteDx(int64_t in_doubles);

  const BackwardCall& call_;
  const Problem& problem_;
  const ColumnKernels& columns_;
  const SlabMemory memory_;
  Passes passes_;
  Groups groups_{};
  Weights weights_{};
  int64_t channels_ = 0;
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_GROUP_NORM_BACKWARD_SLAB_H_
