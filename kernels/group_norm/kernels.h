// GroupNorm's vector kernels. Each pass over a tensor either sums it or maps it to another, a panel
// at a time. Between the passes, the kernels in column_kernels.h turn sums into coefficients.

#ifndef FUSENORM_KERNELS_GROUP_NORM_KERNELS_H_
#define FUSENORM_KERNELS_GROUP_NORM_KERNELS_H_

#include <cstdint>

#include "kernels/group_norm/problem.h"
#include "kernels/simd/targets.h"

namespace fusenorm::internal {

// The floats in the widest vector. The kernels may read, and write, this many values past the end
// of a scratch array.
inline constexpr int64_t kMaxLanes = 16;

// Twice that is the most that a loop takes at a time.
inline constexpr int64_t kMaxStep = 2 * kMaxLanes;

inline constexpr int64_t kCacheLineBytes = 64;

// A map aligns the stores of runs this long, and can then stream them. Shorter runs would lose more
// to an extra partial vector than they gain.
inline constexpr int64_t kLeastAlignedRun = 512;

inline int64_t ElementsToCacheLine(const void* from, int64_t element_bytes) {
  return static_cast<int64_t>(-reinterpret_cast<uintptr_t>(from) % kCacheLineBytes) / element_bytes;
}

// A piece of one sample, as lines of equal length. Every element belongs to a column (a channel, as
// a rule), which has its own coefficients and sums.
struct Panel {
  // In rows, element i of every line belongs to column i.
  static constexpr int64_t kRows = 0;

  int64_t lines;
  int64_t length;
  int64_t stride;
  // kRows, or else each line is a run that cycles through this many columns of its own: 1 or 4.
  int64_t period;
  // With a period of 4, the last line's final columns that a map fills with +0.
  int64_t unused_lanes = 0;
};

// The coefficients, each an array with an entry for every column:
//
//   y  = (x - anchor) * scale + offset, before the activation
//   dx = dz * scale - shift - (x - pivot) * slope, where dz is dy taken back through the activation
//
// In float64, the anchor is the mean and serves as the pivot.
enum Coefficient { kAnchor, kScale, kOffset, kShift, kSlope, kPivot };
inline constexpr int kForwardCoefficients = kOffset + 1;
inline constexpr int kBackwardCoefficients = kPivot + 1;

// SiLU needs e^-y, which is 2^t for t = y * kToPowerOfTwo. So that the forward map in floats has
// t at once, its scale and offset are multiplied by this when the activation is SiLU.
inline constexpr double kToPowerOfTwo = -1.4426950408889634;

// Arrays that lie `pitch` values apart.
template <typename T>
struct Table {
  T* data;
  int64_t pitch;

  T* operator[](int array) const { return data + array * pitch; }
  Table From(int64_t column) const { return {data + column, pitch}; }
};

// The arrays of Groups::values.
enum GroupValue {
  kFirstSum,
  kSecondSum,
  kThirdSum,
  kMean,
  kVariance,
  kGroupScale,    // 1 / sqrt(variance + epsilon)
  kNeedsDoubles,  // 1 if float32 arithmetic is not accurate enough, or else 0
  kGroupPivot,
  kPivotGap,  // pivot - mean
  kSumGap,    // the same for the pivot that the channels' sums were taken about
  kGroupShift,
  kGroupSlope,
  kGroupValueCount
};

// Which groups a vector of doubles, one for each of a slab's channels, reaches into.
struct GroupReach {
  uint32_t first_group;
  uint32_t pattern;  // how its lanes fall among that group and the next ones
};

// Adjacent groups of one sample.
struct Groups {
  int64_t count;
  int64_t channels;  // of each
  double elements;   // of each
  double epsilon;
  Table<double> values;
  const GroupReach* reaches;
};

// What a job on a single row takes in place of `doubles`, which would be longer than the row.
struct RowSource {
  Groups groups;
  const double* gamma;
  const double* beta;
};

struct Job {
  Panel panel;
  DType dtype;
  Activation activation;
  const void* x;
  const void* dy;  // backward only
  Table<float> floats;
  Table<double> doubles;
  const RowSource* source;

  Table<double> sums;  // what a sum overwrites
  void* out;           // what a map writes
  // Write around the cache. Every line of rows must then begin a cache line.
  bool stream;
  // A sum of runs has time to spare for fetching `out`, which the map will then find in cache.
  bool prefetch_out;
  // For a map of rows that are not in a near cache.
  bool prefetch_rows;
};

using Kernel = void (*)(const Job& job);

struct ForwardKernels {
  Kernel sum;               // of x and x², in float64
  Kernel sum_about_anchor;  // the same of x - anchor, from `doubles`
  Kernel map_floats;
  Kernel map_doubles;
  Kernel map_single_row;
};

struct BackwardKernels {
  // Of dz, dz * (x - pivot) and dz². A float32 tensor is summed in float64, about a pivot of 0.
  Kernel sum_floats;
  Kernel sum_doubles;  // the first two only
  Kernel sum_single_row;
  Kernel map_floats;
  Kernel map_doubles;
  Kernel map_single_row;
};

// Null for the scalar target.
extern const PerTarget<const ForwardKernels*> kForwardKernels;
extern const PerTarget<const BackwardKernels*> kBackwardKernels;

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_GROUP_NORM_KERNELS_H_
