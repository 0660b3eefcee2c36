// The argument checks of the GroupNorm calls.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_CHECKS_H_
#define FUSENORM_DISPATCH_GROUP_NORM_CHECKS_H_

#include "fusenorm/group_norm.h"
#include "kernels/group_norm/problem.h"

namespace fusenorm::internal::group_norm {

Result<Problem> CheckSpec(const GroupNormSpec& spec);

Status CheckForward(const Problem& problem, const GroupNormTensors& tensors);
Status CheckMoments(const Problem& problem, ConstBuffer x, Span<Moments> moments);
Status CheckApply(const Problem& problem, const GroupNormTensors& tensors,
                  Span<const Moments> moments);
Status CheckBackward(const Problem& problem, const GroupNormGradients& gradients);

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_CHECKS_H_
