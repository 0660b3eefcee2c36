// GroupNorm, forward and backward:
//
//   y = activation((x - mean) / sqrt(variance + epsilon) * gamma[c] + beta[c])
//
// The mean and the population variance are over each sample's group of adjacent channels. The calls
// need some scratch memory, which each calling thread keeps for its next call.

#ifndef FUSENORM_GROUP_NORM_H_
#define FUSENORM_GROUP_NORM_H_

#include <cstdint>
#include <optional>

#include "fusenorm/executor.h"
#include "fusenorm/status.h"
#include "fusenorm/types.h"

namespace fusenorm {

enum class Activation { kNone, kSilu, kRelu };

struct GroupNormSpec {
  // For engines that own their threads. The `count` parts of a call write disjoint bytes, may run
  // at once, and together give the whole call's bits. A part may be empty.
  struct Part {
    int64_t index = 0;
    int64_t count = 1;
  };

  // A tensor has at most 2^48 elements, and may have none.
  int64_t batch = 0;
  int64_t channels = 0;
  int64_t spatial = 1;  // the product of the sizes after (N, C)
  int64_t groups = 0;   // divides `channels`
  double epsilon = 1e-5;
  DType dtype = DType::kF32;
  std::optional<DType> weight_dtype;  // of gamma, beta and their gradients; `dtype` if unset
  Layout layout = Layout::kNCHW;
  Activation activation = Activation::kNone;
  Part part;
  // Says that the memory of y or dx is unlikely to be in cache, as when it is newly allocated
  // between other layers. It changes the speed alone.
  bool output_is_cold = false;
};

// Of one group of one sample. An array of them is [batch][groups].
struct Moments {
  double count = 0;
  double mean = 0;
  double variance = 0;  // divided by `count`, and without epsilon
};

// A tensor's buffer may be longer than needed, and the rest of it is left alone. Weights and
// moments have their exact size, since another size means another type or shape. What is optional
// is left out by leaving it empty.
struct GroupNormTensors {
  ConstBuffer x;
  Buffer y;               // may be x
  ConstBuffer gamma;      // optional: 1
  ConstBuffer beta;       // optional: 0
  Span<Moments> moments;  // an optional output
};

struct GroupNormGradients {
  ConstBuffer x;  // these four are as in the forward call
  ConstBuffer gamma;
  ConstBuffer beta;
  Span<const Moments> moments;
  ConstBuffer dy;

  // Each is optional, and is overwritten rather than added to.
  Buffer dx;  // may be dy
  Buffer dgamma;
  Buffer dbeta;
};

Status GroupNorm(const GroupNormSpec& spec, const GroupNormTensors& tensors,
                 Executor* executor = nullptr) noexcept;

Status GroupNormBackward(const GroupNormSpec& spec, const GroupNormGradients& gradients,
                         Executor* executor = nullptr) noexcept;

// The two halves of GroupNorm, for a tensor that is processed in tiles: take each tile's moments,
// merge them, and apply the result to each tile.
Status GroupMoments(const GroupNormSpec& spec, ConstBuffer x, Span<Moments> moments,
                    Executor* executor = nullptr) noexcept;

// The moments of two disjoint regions together. A count of 0 is the identity.
Moments Merge(const Moments& a, const Moments& b) noexcept;

// Neither reads nor writes `tensors.moments`.
Status GroupNormApply(const GroupNormSpec& spec, const GroupNormTensors& tensors,
                      Span<const Moments> moments, Executor* executor = nullptr) noexcept;

}  // namespace fusenorm

#endif  // FUSENORM_GROUP_NORM_H_
