// Runs a checked GroupNorm call on a tensor that is not empty. Only scratch memory can be lacking.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_RUN_H_
#define FUSENORM_DISPATCH_GROUP_NORM_RUN_H_

#include "dispatch/group_norm/shares.h"
#include "kernels/group_norm/problem.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal::group_norm {

Status RunVectorForward(Target target, const Problem& problem, const ForwardData& data, Part part,
                        Executor* executor);
Status RunVectorBackward(Target target, const Problem& problem, const BackwardData& data, Part part,
                         Executor* executor);

void RunReferenceForward(const Problem& problem, const ForwardData& data, Part part,
                         Executor* executor);
Status RunReferenceBackward(const Problem& problem, const BackwardData& data, Part part,
                            Executor* executor);

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_RUN_H_
