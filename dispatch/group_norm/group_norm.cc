// The public GroupNorm calls: check, deal with an empty tensor, pick the target.

#include "fusenorm/group_norm.h"

#include <algorithm>
#include <cstring>

#include "dispatch/group_norm/checks.h"
#include "dispatch/group_norm/run.h"
#include "dispatch/runtime/errors.h"
#include "dispatch/runtime/float_mode.h"
#include "dispatch/runtime/targets.h"
#include "kernels/group_norm/merge.h"

namespace fusenorm {
namespace internal::group_norm {
namespace {

template <typename AnyBuffer>
auto DataOrNull(AnyBuffer buffer) {
  return buffer.bytes == 0 ? nullptr : buffer.data;
}

Moments* DataOrNull(Span<Moments> moments) { return moments.empty() ? nullptr : moments.data(); }

Status Forward(const Problem& problem, const ForwardData& data, Part part, Executor* executor) {
  const Result<Target> target = TargetForCall();
  if (!target.ok()) return target.status();
  if (problem.Empty()) {
    if (data.moments != nullptr) {
      const Interval share = ShareOf(problem.batch * problem.groups, part);
      std::fill(data.moments + share.begin, data.moments + share.end, Moments{});
    }
    return {};
  }
  if (*target != Target::kScalar) return RunVectorForward(*target, problem, data, part, executor);
  RunReferenceForward(problem, data, part, executor);
  return {};
}

Status Backward(const Problem& problem, const BackwardData& data, Part part, Executor* executor) {
  const Result<Target> target = TargetForCall();
  if (!target.ok()) return target.status();
  if (problem.Empty()) {
    const Interval bytes = ShareOf(problem.channels * ElementBytes(problem.weight_dtype), part);
    for (void* sums : {data.dgamma, data.dbeta}) {
      if (sums != nullptr) std::memset(static_cast<uint8_t*>(sums) + bytes.begin, 0, bytes.size());
    }
    return {};
  }
  if (data.dx == nullptr && data.dgamma == nullptr && data.dbeta == nullptr) return {};
  if (*target != Target::kScalar) return RunVectorBackward(*target, problem, data, part, executor);
  return RunReferenceBackward(problem, data, part, executor);
}

// Checks the spec and calls `run` with it. Comparisons depend on the floating-point mode too.
template <typename Run>
Status WithProblem(const GroupNormSpec& spec, const Run& run) {
  const DefaultFloatMode mode;
  const Result<Problem> problem = CheckSpec(spec);
  return problem.ok() ? run(*problem) : problem.status();
}

}  // namespace
}  // namespace internal::group_norm

using namespace internal::group_norm;

Status GroupNorm(const GroupNormSpec& spec, const GroupNormTensors& tensors,
                 Executor* executor) noexcept {
  return WithProblem(spec, [&](const Problem& problem) {
    FUSENORM_RETURN_IF_ERROR(CheckForward(problem, tensors));
    const ForwardData data{tensors.x.data,           DataOrNull(tensors.gamma),
                           DataOrNull(tensors.beta), /*given_moments=*/nullptr,
                           tensors.y.data,           DataOrNull(tensors.moments)};
    return Forward(problem, data, spec.part, executor);
  });
}

Status GroupMoments(const GroupNormSpec& spec, ConstBuffer x, Span<Moments> moments,
                    Executor* executor) noexcept {
  return WithProblem(spec, [&](const Problem& problem) {
    FUSENORM_RETURN_IF_ERROR(CheckMoments(problem, x, moments));
    ForwardData data{};
    data.x = x.data;
    data.moments = DataOrNull(moments);
    return Forward(problem, data, spec.part, executor);
  });
}

Status GroupNormApply(const GroupNormSpec& spec, const GroupNormTensors& tensors,
                      Span<const Moments> moments, Executor* executor) noexcept {
  return WithProblem(spec, [&](const Problem& problem) {
    FUSENORM_RETURN_IF_ERROR(CheckApply(problem, tensors, moments));
    const ForwardData data{tensors.x.data,           DataOrNull(tensors.gamma),
                           DataOrNull(tensors.beta), moments.data(),
                           tensors.y.data,           /*moments=*/nullptr};
    return Forward(problem, data, spec.part, executor);
  });
}

Status GroupNormBackward(const GroupNormSpec& spec, const GroupNormGradients& gradients,
                         Executor* executor) noexcept {
  return WithProblem(spec, [&](const Problem& problem) {
    FUSENORM_RETURN_IF_ERROR(CheckBackward(problem, gradients));
    const BackwardData data{gradients.x.data,
                            DataOrNull(gradients.gamma),
                            DataOrNull(gradients.beta),
                            gradients.moments.data(),
                            gradients.dy.data,
                            DataOrNull(gradients.dx),
                            DataOrNull(gradients.dgamma),
                            DataOrNull(gradients.dbeta)};
    return Backward(problem, data, spec.part, executor);
  });
}

Moments Merge(const Moments& a, const Moments& b) noexcept {
  const internal::DefaultFloatMode mode;
  Moments both;
  MergeInto(a, b, &both);
  return both;
}

}  // namespace fusenorm
