#include "kernels/group_norm/reference.h"

#include <memory>

namespace fusenorm::internal::group_norm {
namespace {

struct ChannelWeights {
  double gamma;
  double beta;
};

ChannelWeights WeightsOf(const Problem& problem, const void* gamma, const void* beta,
                         int64_t channel) {
  return {gamma != nullptr ? LoadElement(problem.weight_dtype, gamma, channel) : 1.0,
          beta != nullptr ? LoadElement(problem.weight_dtype, beta, channel) : 0.0};
}

// Calls visit(index) for each element of a channel.
template <typename Visit>
void ForEachElement(const Problem& problem, int64_t sample, int64_t channel, const Visit& visit) {
  const int64_t start = problem.ChannelStart(sample, channel);
  const int64_t stride = problem.SpatialStride();
  for (int64_t position = 0; position < problem.spatial; ++position) {
    visit(start + position * stride);
  }
}

void ZeroPaddingChannels(const Problem& problem, void* tensor, int64_t sample) {
  for (int64_t channel = problem.channels; channel < problem.StoredChannels(); ++channel) {
    ForEachElement(problem, sample, channel,
                   [&](int64_t index) { StoreElement(problem.dtype, tensor, index, 0); });
  }
}

Moments MomentsOf(const Problem& problem, const void* x, int64_t sample, int64_t group) {
  const auto count = static_cast<double>(problem.GroupElements());
  const auto average = [&](const auto& term) {
    CompensatedSum sum;
    for (int64_t i = 0; i < problem.group_channels; ++i) {
      ForEachElement(problem, sample, group * problem.group_channels + i,
                     [&](int64_t index) { sum.Add(term(LoadElement(problem.dtype, x, index))); });
    }
    return sum.Total() / count;
  };
  const double mean = average([](double value) { return value; });
  return {count, mean, average([mean](double value) { return (value - mean) * (value - mean); })};
}

double Sigmoid(double value) { return 1 / (1 + std::exp(-value)); }

double Activate(Activation activation, double z) {
  switch (activation) {
    case Activation::kNone:
      return z;
    case Activation::kSilu:
      return z * Sigmoid(z);
    case Activation::kRelu:
      return z < 0 ? 0 : z;
  }
  FUSENORM_UNREACHABLE();
}

// The gradient before the activation, from the one after it.
double ThroughActivation(Activation activation, double z, double dy) {
  switch (activation) {
    case Activation::kNone:
      return dy;
    case Activation::kRelu:
      return z <= 0 ? 0 : dy;
    case Activation::kSilu:
      const double sigmoid = Sigmoid(z);
      return dy * sigmoid * (1 + z * (1 - sigmoid));
  }
  FUSENORM_UNREACHABLE();
}

void BackwardOfSample(const Problem& problem, const BackwardData& data, int64_t sample,
                      int64_t group, WeightGradientSums* weight_sums) {
  const Moments& moments = data.moments[sample * problem.groups + group];
  const double deviation = std::sqrt(moments.variance + problem.epsilon);
  // Calls visit(channel within the group, index, gamma, normalized x, gradient before activation).
  const auto for_each = [&](const auto& visit) {
    for (int64_t i = 0; i < problem.group_channels; ++i) {
      const int64_t channel = group * problem.group_channels + i;
      const ChannelWeights weights = WeightsOf(problem, data.gamma, data.beta, channel);
      ForEachElement(problem, sample, channel, [&](int64_t index) {
        const double normal =
            (LoadElement(problem.dtype, data.x, index) - moments.mean) / deviation;
        visit(i, index, weights.gamma, normal,
              ThroughActivation(problem.activation, normal * weights.gamma + weights.beta,
                                LoadElement(problem.dtype, data.dy, index)));
      });
    }
  };

  CompensatedSum along_constant;
  CompensatedSum along_normal;
  for_each([&](int64_t i, int64_t /*index*/, double gamma, double normal, double gradient) {
    weight_sums[i].dgamma.Add(gradient * normal);
    weight_sums[i].dbeta.Add(gradient);
    along_constant.Add(gamma * gradient);
    along_normal.Add(gamma * gradient * normal);
  });
  if (data.dx == nullptr) return;

  const double shift = along_constant.Total() / moments.count;
  const double slope = along_normal.Total() / moments.count;
  for_each([&](int64_t /*i*/, int64_t index, double gamma, double normal, double gradient) {
    StoreElement(problem.dtype, data.dx, index,
                 (gamma * gradient - shift - slope * normal) / deviation);
  });
  if (group == problem.groups - 1) ZeroPaddingChannels(problem, data.dx, sample);
}

}  // namespace

void ReferenceForward(const Problem& problem, const ForwardData& data, int64_t sample,
                      int64_t group) {
  const int64_t slot = sample * problem.groups + group;
  const Moments moments = data.given_moments != nullptr ? data.given_moments[slot]
                                                        : MomentsOf(problem, data.x, sample, group);
  if (data.moments != nullptr) data.moments[slot] = moments;
  if (data.y == nullptr) return;

  const double deviation = std::sqrt(moments.variance + problem.epsilon);
  for (int64_t i = 0; i < problem.group_channels; ++i) {
    const int64_t channel = group * problem.group_channels + i;
    const ChannelWeights weights = WeightsOf(problem, data.gamma, data.beta, channel);
    ForEachElement(problem, sample, channel, [&](int64_t index) {
      const double normal = (LoadElement(problem.dtype, data.x, index) - moments.mean) / deviation;
      StoreElement(problem.dtype, data.y, index,
                   Activate(problem.activation, normal * weights.gamma + weights.beta));
    });
  }
  if (group == problem.groups - 1) ZeroPaddingChannels(problem, data.y, sample);
}

void ReferenceBackward(const Problem& problem, const BackwardData& data, int64_t group,
                       WeightGradientSums* scratch) {
  std::uninitialized_value_construct_n(scratch, problem.group_channels);
  for (int64_t sample = 0; sample < problem.batch; ++sample) {
    BackwardOfSample(problem, data, sample, group, scratch);
  }
  for (int64_t i = 0; i < problem.group_channels; ++i) {
    const int64_t channel = group * problem.group_channels + i;
    if (data.dgamma != nullptr) {
      StoreElement(problem.weight_dtype, data.dgamma, channel, scratch[i].dgamma.Total());
    }
    if (data.dbeta != nullptr) {
      StoreElement(problem.weight_dtype, data.dbeta, channel, scratch[i].dbeta.Total());
    }
  }
}

}  // namespace fusenorm::internal::group_norm
