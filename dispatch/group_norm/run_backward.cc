// The backward call on a vector target.

#include <algorithm>

#include "dispatch/group_norm/backward_slab.h"
#include "dispatch/group_norm/run.h"
#include "dispatch/group_norm/schedule.h"
#include "dispatch/runtime/errors.h"

namespace fusenorm::internal {
namespace {

// The batch is cut into stripes of adjacent samples, each with its own sums for dgamma and dbeta.
// Their number follows from the shape alone, so threads do not change the order of the additions,
// and it keeps those sums to a sixteenth of the tensor's size.
int64_t StripeCount(const Problem& problem) {
  return std::clamp<int64_t>(problem.batch * problem.spatial / 128, 1,
                             std::min<int64_t>(problem.batch, 64));
}

bool AllowsFloats(const Problem& problem, const Weights& weights) {
  // In a small group, dx often cancels by chance.
  constexpr int64_t kLeastGroupElements = 32;
  if (!weights.suit_floats || problem.spatial == 1 ||
      problem.GroupElements() < kLeastGroupElements) {
    return false;
  }
  // Float32 terms are too coarse for a float32 dgamma or dbeta that cancels in every channel, as
  // those of a few channels may by chance.
  if (problem.dtype != DType::kF32)
    return problem.weight_dtype != DType::kF32 || problem.channels >= 4;
  if (problem.activation != Activation::kSilu) return true;
  // Far out in its tail, SiLU's derivative magnifies the error of y too much.
  constexpr double kLeastBeta = -5;
  return problem.channels >= 16 &&
         *std::min_element(weights.beta, weights.beta + problem.channels) >= kLeastBeta;
}

}  // namespace

Status RunVectorBackward(Target target, const Problem& problem, const BackwardData& data, Part part,
                         Executor* executor) {
  // A part takes its channels of every sample, so that it can finish their dgamma and dbeta.
  const int64_t stripes = StripeCount(problem);
  const Plan plan(problem, part.count > 1 ? 1 : stripes, part, executor);
  const Interval slabs = ShareOf(plan.slabs, part);
  if (slabs.size() == 0) return {};

  const ColumnKernels& columns = *kColumnKernels[target];
  Workspace workspace;
  // After the weights come gamma², and then each stripe's dgamma and dbeta.
  Workspace::Needs needs{
      Weights::kArrays + 1 + 2 * stripes, kBackwardCoefficients, BackwardSlab::kDoubleArrays,
      BackwardSlab::kSums * plan.TilesPerSum(/*by_groups=*/false), /*sums_by_groups=*/false};
  if (problem.spatial == 1) needs.floats = needs.doubles = 0;
  FUSENORM_RETURN_IF_ERROR(workspace.Reserve(plan, columns, needs));

  const Table<double> shared = workspace.shared();
  const Weights weights = WidenWeights(problem, columns, data.gamma, data.beta, shared);
  const bool allows_floats = AllowsFloats(problem, weights);
  double* const gamma_squared = shared[Weights::kArrays];
  for (int64_t i = 0; allows_floats && i < problem.channels; ++i) {
    gamma_squared[i] = weights.gamma[i] * weights.gamma[i];
  }
  const BackwardCall call{plan,          data,         *kBackwardKernels[target], columns, weights,
                          gamma_squared, allows_floats};
  double* const dgamma = shared[Weights::kArrays + 1];
  double* const dbeta = dgamma + stripes * shared.pitch;
  if (data.dgamma != nullptr) std::fill_n(dgamma, stripes * shared.pitch, 0.0);
  if (data.dbeta != nullptr) std::fill_n(dbeta, stripes * shared.pitch, 0.0);

  const Interval units{0, stripes * slabs.size()};
  ForEachSlab(plan, units, executor, [&](int64_t worker, Interval mine, Executor* for_tiles) {
    BackwardSlab runner(call, workspace.ForWorker(worker), for_tiles);
    // Within a stripe, go through memory in order.
    for (int64_t unit = mine.begin; unit < mine.end;) {
      const int64_t stripe = unit / slabs.size();
      const int64_t first = slabs.begin + unit % slabs.size();
      const int64_t end = std::min(slabs.end, first + mine.end - unit);
      const Interval samples = ShareOf(problem.batch, {stripe, stripes});
      for (int64_t sample = samples.begin; sample < samples.end; ++sample) {
        for (int64_t index = first; index < end; ++index) {
          runner.Run(plan.SlabAt(sample, index), dgamma + stripe * shared.pitch,
                     dbeta + stripe * shared.pitch);
        }
      }
      unit += end - first;
    }
  });

  const Interval channels{plan.SlabAt(0, slabs.begin).channels.begin,
                          plan.SlabAt(0, slabs.end - 1).channels.end};
  const auto finish = [&](double* sums, void* output) {
    if (output == nullptr) return;
    AddInPairs(columns, sums, stripes, shared.pitch);
    columns.narrow(
        sums + channels.begin, channels.size(), problem.weight_dtype,
        static_cast<uint8_t*>(output) + channels.begin * ElementBytes(problem.weight_dtype));
  };
  finish(dgamma, data.dgamma);
  finish(dbeta, data.dbeta);
  return {};
}

}  // namespace fusenorm::internal
