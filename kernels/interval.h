// A run of indexes, from `begin` up to but not including `end`.

#ifndef FUSENORM_KERNELS_INTERVAL_H_
#define FUSENORM_KERNELS_INTERVAL_H_

#include <cstdint>

namespace fusenorm::internal {

struct Interval {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_INTERVAL_H_
