#include "dispatch/group_norm/checks.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "dispatch/runtime/checks.h"

namespace fusenorm::internal::group_norm {
namespace {

const char* NameOf(Activation activation) {
  switch (activation) {
    case Activation::kNone:
      return "kNone";
    case Activation::kSilu:
      return "kSilu";
    case Activation::kRelu:
      return "kRelu";
  }
  return nullptr;
}

// Keeps counts exact in float64, and every size in bytes far from overflow.
constexpr int64_t kMaxElements = std::min<uint64_t>(uint64_t{1} << 48, SIZE_MAX / 32);

Status CheckSizes(const GroupNormSpec& spec) {
  if (spec.batch < 0 || spec.channels < 0 || spec.spatial < 0) {
    return Invalid("batch is %" PRId64 ", channels is %" PRId64 " and spatial is %" PRId64
                   "; expected no negative size",
                   spec.batch, spec.channels, spec.spatial);
  }
  if (spec.groups < 1 || spec.channels % spec.groups != 0) {
    return Invalid("groups is %" PRId64 "; expected a positive divisor of the %" PRId64 " channels",
                   spec.groups, spec.channels);
  }
  // An empty tensor still has weights and moments, so a size of 0 does not excuse the others.
  int64_t elements = 1;
  for (const int64_t size : {spec.batch, std::max(spec.channels, spec.groups), spec.spatial}) {
    if (__builtin_mul_overflow(elements, std::max<int64_t>(size, 1), &elements) ||
        elements > kMaxElements) {
      return Invalid("batch %" PRId64 ", channels %" PRId64 " (in %" PRId64
                     " groups) and spatial %" PRId64 " overflow the limit of %" PRId64 " elements",
                     spec.batch, spec.channels, spec.groups, spec.spatial, kMaxElements);
    }
  }
  return {};
}

// An argument, cut to the bytes that the call uses.
struct Argument {
  const char* name;
  ConstBuffer used;
};

Argument Tensor(const Problem& problem, const char* name, ConstBuffer buffer) {
  const int64_t bytes = problem.batch * problem.SampleElements() * ElementBytes(problem.dtype);
  return {name, {buffer.data, std::min(buffer.bytes, static_cast<size_t>(bytes))}};
}

Argument MomentsArgument(Span<const Moments> moments) {
  return {"moments", {moments.data(), moments.size() * sizeof(Moments)}};
}

Status CheckTensor(const Problem& problem, const char* name, ConstBuffer buffer) {
  const int64_t element_bytes = ElementBytes(problem.dtype);
  return CheckBuffer(name, buffer, problem.batch * problem.SampleElements() * element_bytes,
                     element_bytes);
}

Status CheckOptionalWeights(const Problem& problem, std::initializer_list<Argument> arguments) {
  const int64_t element_bytes = ElementBytes(problem.weight_dtype);
  const auto bytes = static_cast<size_t>(problem.channels * element_bytes);
  for (const auto& [name, buffer] : arguments) {
    if (buffer.bytes == 0) continue;
    if (buffer.bytes != bytes) {
      return Invalid("%s has %zu bytes; expected %zu, a %" PRId64
                     "-byte value (see weight_dtype) for each of the %" PRId64 " channels",
                     name, buffer.bytes, bytes, element_bytes, problem.channels);
    }
    FUSENORM_RETURN_IF_ERROR(CheckBuffer(name, buffer, bytes, element_bytes));
  }
  return {};
}

Status CheckMomentsSize(const Problem& problem, Span<const Moments> moments, bool optional) {
  if (moments.empty() && (optional || problem.Empty())) return {};
  const auto expected = static_cast<size_t>(problem.batch * problem.groups);
  if (moments.size() != expected) {
    return Invalid("moments has %zu entries; expected %zu, for a batch of %" PRId64 " in %" PRId64
                   " groups",
                   moments.size(), expected, problem.batch, problem.groups);
  }
  const ConstBuffer buffer = MomentsArgument(moments).used;
  return CheckBuffer("moments", buffer, buffer.bytes, alignof(Moments));
}

// A NaN mean or variance passes: it is what NaN in the data gives.
Status CheckGivenMoments(const Problem& problem, Span<const Moments> moments, bool of_whole_x) {
  FUSENORM_RETURN_IF_ERROR(CheckMomentsSize(problem, moments, /*optional=*/false));
  if (problem.Empty()) return {};
  const auto count = static_cast<double>(problem.GroupElements());
  for (size_t i = 0; i < moments.size(); ++i) {
    if (of_whole_x && moments[i].count != count) {
      return Invalid("moments[%zu].count is %.17g; expected %" PRId64
                     ", as GroupNorm gives for this shape",
                     i, moments[i].count, problem.GroupElements());
    }
    if (!(moments[i].count > 0)) {
      return Invalid("moments[%zu].count is %g; expected the moments of at least one element", i,
                     moments[i].count);
    }
    if (moments[i].variance < 0) {
      return Invalid("moments[%zu].variance is %g; expected 0 or more", i, moments[i].variance);
    }
  }
  return {};
}

Status CheckApart(const Argument& output, std::initializer_list<Argument> others) {
  for (const Argument& other : others) {
    if (Overlap(output.used, other.used)) {
      return Invalid("%s (%zu bytes at %p) overlaps %s (%zu bytes at %p); expected separate memory",
                     output.name, output.used.bytes, output.used.data, other.name, other.used.bytes,
                     other.used.data);
    }
  }
  return {};
}

Status CheckSameOrApart(const Argument& output, const Argument& input) {
  if (output.used.data == input.used.data || !Overlap(output.used, input.used)) return {};
  return Invalid(
      "%s (at %p) partly overlaps the %zu bytes of %s (at %p); expected the same address or "
      "separate memory",
      output.name, output.used.data, input.used.bytes, input.name, input.used.data);
}

// All but the moments, which may be an input or an output.
Status CheckNormalization(const Problem& problem, const GroupNormTensors& tensors) {
  const Argument gamma{"gamma", tensors.gamma};
  const Argument beta{"beta", tensors.beta};
  FUSENORM_RETURN_IF_ERROR(CheckTensor(problem, "x", tensors.x));
  FUSENORM_RETURN_IF_ERROR(CheckTensor(problem, "y", tensors.y));
  FUSENORM_RETURN_IF_ERROR(CheckOptionalWeights(problem, {gamma, beta}));
  const Argument y = Tensor(problem, "y", tensors.y);
  FUSENORM_RETURN_IF_ERROR(CheckSameOrApart(y, Tensor(problem, "x", tensors.x)));
  return CheckApart(y, {gamma, beta});
}

}  // namespace

Result<Problem> CheckSpec(const GroupNormSpec& spec) {
  const DType weight_dtype = spec.weight_dtype.value_or(spec.dtype);
  FUSENORM_RETURN_IF_ERROR(CheckSizes(spec));
  FUSENORM_RETURN_IF_ERROR(CheckFloatType("dtype", spec.dtype));
  FUSENORM_RETURN_IF_ERROR(CheckFloatType("weight_dtype", weight_dtype));
  if (weight_dtype != spec.dtype && weight_dtype != DType::kF32) {
    return Invalid("weight_dtype is %s; expected kF32 or the same as dtype",
                   internal::NameOf(weight_dtype));
  }
  FUSENORM_RETURN_IF_ERROR(CheckLayout(spec.layout));
  FUSENORM_RETURN_IF_ERROR(
      CheckEnum("activation", spec.activation, NameOf, "kNone, kSilu or kRelu"));
  if (!std::isfinite(spec.epsilon) || spec.epsilon < 0) {
    return Invalid("epsilon is %g; expected a finite value of 0 or more", spec.epsilon);
  }
  if (spec.part.index < 0 || spec.part.index >= spec.part.count) {
    return Invalid("part is {%" PRId64 ", %" PRId64 "}; expected 0 <= index < count",
                   spec.part.index, spec.part.count);
  }
  return Problem{
      spec.batch,         spec.channels, spec.spatial, spec.groups, spec.channels / spec.groups,
      spec.epsilon,       spec.dtype,    weight_dtype, spec.layout, spec.activation,
      spec.output_is_cold};
}

Status CheckForward(const Problem& problem, const GroupNormTensors& tensors) {
  FUSENORM_RETURN_IF_ERROR(CheckNormalization(problem, tensors));
  FUSENORM_RETURN_IF_ERROR(CheckMomentsSize(problem, tensors.moments, /*optional=*/true));
  return CheckApart(MomentsArgument(tensors.moments), {Tensor(problem, "x", tensors.x),
                                                       Tensor(problem, "y", tensors.y),
                                                       {"gamma", tensors.gamma},
                                                       {"beta", tensors.beta}});
}

Status CheckMoments(const Problem& problem, ConstBuffer x, Span<Moments> moments) {
  FUSENORM_RETURN_IF_ERROR(CheckTensor(problem, "x", x));
  FUSENORM_RETURN_IF_ERROR(CheckMomentsSize(problem, moments, /*optional=*/false));
  return CheckApart(MomentsArgument(moments), {Tensor(problem, "x", x)});
}

Status CheckApply(const Problem& problem, const GroupNormTensors& tensors,
                  Span<const Moments> moments) {
  FUSENORM_RETURN_IF_ERROR(CheckNormalization(problem, tensors));
  FUSENORM_RETURN_IF_ERROR(CheckGivenMoments(problem, moments, /*of_whole_x=*/false));
  return CheckApart(Tensor(problem, "y", tensors.y), {MomentsArgument(moments)});
}

Status CheckBackward(const Problem& problem, const GroupNormGradients& gradients) {
  const Argument gamma{"gamma", gradients.gamma};
  const Argument beta{"beta", gradients.beta};
  const Argument dgamma{"dgamma", gradients.dgamma};
  const Argument dbeta{"dbeta", gradients.dbeta};
  FUSENORM_RETURN_IF_ERROR(CheckTensor(problem, "x", gradients.x));
  FUSENORM_RETURN_IF_ERROR(CheckTensor(problem, "dy", gradients.dy));
  if (gradients.dx.bytes != 0) FUSENORM_RETURN_IF_ERROR(CheckTensor(problem, "dx", gradients.dx));
  FUSENORM_RETURN_IF_ERROR(CheckOptionalWeights(problem, {gamma, beta, dgamma, dbeta}));
  FUSENORM_RETURN_IF_ERROR(CheckGivenMoments(problem, gradients.moments, /*of_whole_x=*/true));

  const Argument x = Tensor(problem, "x", gradients.x);
  const Argument dy = Tensor(problem, "dy", gradients.dy);
  const Argument dx = Tensor(problem, "dx", gradients.dx);
  const Argument moments = MomentsArgument(gradients.moments);
  FUSENORM_RETURN_IF_ERROR(CheckSameOrApart(dx, dy));
  FUSENORM_RETURN_IF_ERROR(CheckApart(dx, {x, gamma, beta, moments}));
  FUSENORM_RETURN_IF_ERROR(CheckApart(dgamma, {x, gamma, beta, moments, dy, dx}));
  return CheckApart(dbeta, {x, gamma, beta, moments, dy, dx, dgamma});
}

}  // namespace fusenorm::internal::group_norm
