#include "tests/group_norm/standard.h"

#include <algorithm>
#include <cmath>

namespace fusenorm::test {
namespace {

// In halves, which keeps the error within a few roundings.
double Sum(const double* values, int64_t count) {
  if (count <= 2) return count == 2 ? values[0] + values[1] : values[0];
  return Sum(values, count / 2) + Sum(values + count / 2, count - count / 2);
}

double Mean(const double* values, int64_t count) {
  return Sum(values, count) / static_cast<double>(count);
}

struct Normalized {
  Values values;
  Values deviations;  // of each group
};

Normalized Normalize(const Example& example) {
  const int64_t size = example.group_size();
  Normalized result{example.x, {}};
  Values squares(size);
  for (size_t start = 0; start < example.x.size(); start += size) {
    double* group = &result.values[start];
    for (int round = 0; round < 2; ++round) {
      const double mean = Mean(group, size);
      for (int64_t i = 0; i < size; ++i) group[i] -= mean;
    }
    for (int64_t i = 0; i < size; ++i) squares[i] = group[i] * group[i];
    result.deviations.push_back(std::sqrt(Mean(squares.data(), size) + example.spec.epsilon));
    for (int64_t i = 0; i < size; ++i) group[i] /= result.deviations.back();
  }
  return result;
}

double GammaOf(const Example& example, int64_t channel) {
  return example.gamma.empty() ? 1 : example.gamma[channel];
}

double BeforeActivation(const Example& example, int64_t channel, double normalized) {
  return normalized * GammaOf(example, channel) +
         (example.beta.empty() ? 0 : example.beta[channel]);
}

double Derivative(Activation activation, double y) {
  if (activation == Activation::kNone) return 1;
  if (activation == Activation::kRelu) return y > 0 ? 1 : 0;
  const double sigmoid = 1 / (1 + std::exp(-y));
  return sigmoid + y * sigmoid * (1 - sigmoid);
}

double Threshold(DType dtype) {
  if (dtype == DType::kF32) return 0x1p-13;
  return dtype == DType::kF16 ? 0x1p-10 : 0x1p-7;
}

// Less what no float16 result can avoid.
double Error(DType dtype, double got, double golden) {
  return std::max(std::abs(got - golden) - (dtype == DType::kF16 ? 0x1p-25 : 0), 0.0);
}

testing::AssertionResult GradientMeetsStandard(const Example& example, const char* name,
                                               DType dtype, const Values& got, const Values& golden,
                                               double largest) {
  for (const double value : golden) largest = std::max(largest, std::abs(value));
  const double allowed = largest * (example.spec.dtype == DType::kF32 ? 0x1p-18 : Threshold(dtype));
  for (size_t i = 0; i < golden.size(); ++i) {
    if (!(Error(dtype, got[i], golden[i]) <= allowed)) {
      return testing::AssertionFailure() << name << '[' << i << "] is " << got[i] << ", not within "
                                         << allowed << " of " << golden[i] << ": " << example;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace

Values GoldenY(const Example& example) {
  Values y = Normalize(example).values;
  for (size_t i = 0; i < y.size(); ++i) {
    y[i] = BeforeActivation(example, example.ChannelOf(i), y[i]);
    if (example.spec.activation == Activation::kSilu) y[i] /= 1 + std::exp(-y[i]);
    if (example.spec.activation == Activation::kRelu) y[i] = std::max(y[i], 0.0);
  }
  return y;
}

Gradients GoldenGradients(const Example& example) {
  const int64_t size = example.group_size();
  const Normalized normalized = Normalize(example);
  Gradients g{Values(example.x.size()), Values(example.spec.channels),
              Values(example.spec.channels)};
  Values products(size);
  for (size_t start = 0; start < example.x.size(); start += size) {
    const double* normal = &normalized.values[start];
    double* dx = &g.dx[start];
    for (int64_t i = 0; i < size; ++i) {
      const int64_t channel = example.ChannelOf(start + i);
      const double y = BeforeActivation(example, channel, normal[i]);
      const double dz = example.dy[start + i] * Derivative(example.spec.activation, y);
      g.dgamma[channel] += dz * normal[i];
      g.dbeta[channel] += dz;
      dx[i] = dz * GammaOf(example, channel);
      products[i] = dx[i] * normal[i];
    }
    const double shift = Mean(dx, size);
    const double slope = Mean(products.data(), size);
    for (int64_t i = 0; i < size; ++i) {
      dx[i] = (dx[i] - shift - slope * normal[i]) / normalized.deviations[start / size];
    }
  }
  return g;
}

void CancelWithBeta(Example& example) {
  const Values normalized = Normalize(example).values;
  example.beta.resize(example.spec.channels);
  for (int64_t channel = 0; channel < example.spec.channels; ++channel) {
    // Of a few elements, the one whose product lies nearest to a value that beta can have.
    double nearest = INFINITY;
    for (int64_t i = 0; i < std::min<int64_t>(example.spec.spatial, 256); ++i) {
      const double product =
          normalized[channel * example.spec.spatial + i] * GammaOf(example, channel);
      const double rounded = RoundTo(example.weight_dtype(), product);
      if (const double miss = std::abs(rounded / product - 1); miss < nearest) {
        nearest = miss;
        example.beta[channel] = -rounded;
      }
    }
  }
}

testing::AssertionResult MeetsStandard(const Example& example, const Values& y) {
  const DType dtype = example.spec.dtype;
  const double threshold = Threshold(dtype);
  const double f32_limit = example.spec.activation == Activation::kSilu ? 0x1p-19 : 0x1p-21;
  const double tight_limit = dtype == DType::kF32 ? f32_limit : threshold;
  const Values golden = GoldenY(example);
  double total = 0;
  for (size_t i = 0; i < golden.size(); ++i) {
    const double error = Error(dtype, y[i], golden[i]) / (std::abs(golden[i]) + 1e-7);
    if (!(error < (std::abs(golden[i]) >= 0x1p-10 ? tight_limit : 10 * threshold))) {
      return testing::AssertionFailure() << "y[" << i << "] is " << y[i] << ", not " << golden[i]
                                         << ", a relative error of " << error << ": " << example;
    }
    total += error;
  }
  const double mean_error = total / static_cast<double>(golden.size());
  if (mean_error < threshold) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the mean error is " << mean_error << ": " << example;
}

testing::AssertionResult MeetsStandard(const Example& example, const Gradients& gradients) {
  const Gradients golden = GoldenGradients(example);
  const DType weight_dtype = example.weight_dtype();
  auto meets = GradientMeetsStandard(example, "dx", example.spec.dtype, gradients.dx, golden.dx, 0);
  if (!meets) return meets;
  meets =
      GradientMeetsStandard(example, "dgamma", weight_dtype, gradients.dgamma, golden.dgamma, 1);
  if (!meets) return meets;
  return GradientMeetsStandard(example, "dbeta", weight_dtype, gradients.dbeta, golden.dbeta, 1);
}

testing::AssertionResult ForwardMeetsStandard(const Example& example, const Way& way) {
  return MeetsStandard(example, Forward(example, way).y);
}

testing::AssertionResult BackwardMeetsStandard(const Example& example, const Way& way) {
  return MeetsStandard(example, Backward(example, way));
}

}  // namespace fusenorm::test
