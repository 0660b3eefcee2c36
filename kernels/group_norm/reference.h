// GroupNorm in float64, an element at a time: the scalar target, and the other targets' oracle.

#ifndef FUSENORM_KERNELS_GROUP_NORM_REFERENCE_H_
#define FUSENORM_KERNELS_GROUP_NORM_REFERENCE_H_

#include <cmath>
#include <cstdint>

#include "kernels/group_norm/problem.h"

namespace fusenorm::internal::group_norm {

// Neumaier's summation, whose error does not grow with the number of terms.
class CompensatedSum {
 public:
  void Add(double term) {
    const double sum = sum_ + term;
    lost_ += std::abs(sum_) >= std::abs(term) ? (sum_ - sum) + term : (term - sum) + sum_;
    sum_ = sum;
  }
  double Total() const { return std::isfinite(sum_) ? sum_ + lost_ : sum_; }

 private:
  double sum_ = 0;
  double lost_ = 0;
};

struct WeightGradientSums {
  CompensatedSum dgamma;
  CompensatedSum dbeta;
};

// One group of one sample.
void ReferenceForward(const Problem& problem, const ForwardData& data, int64_t sample,
                      int64_t group);

// One group of every sample. `scratch` has room for a group's channels.
void ReferenceBackward(const Problem& problem, const BackwardData& data, int64_t group,
                       WeightGradientSums* scratch);

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_KERNELS_GROUP_NORM_REFERENCE_H_
