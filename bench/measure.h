// Times one row of the matrix with Google Benchmark.

#ifndef FUSENORM_BENCH_MEASURE_H_
#define FUSENORM_BENCH_MEASURE_H_

#include <benchmark/benchmark.h>

#include <optional>
#include <vector>

#include "bench/matrix.h"

namespace fusenorm::bench {

struct Method {
  std::vector<TargetInfo> targets;  // the columns
  int rounds = 5;
  double round_seconds = 0.008;  // the least that one cell runs in a round
  Executor* executor = nullptr;
};

// A cell's median round.
using Timing = benchmark::BenchmarkReporter::Run;

inline double Microseconds(const Timing& timing) { return timing.GetAdjustedRealTime(); }

struct Measured {
  const Row* row = nullptr;
  Timing floor;
  std::vector<std::optional<Timing>> targets;  // one a column; empty if it is unsupported
  std::optional<double> scalar_microseconds;   // if scalar is among the columns

  double TimesFloor(const Timing& timing) const {
    return Microseconds(timing) / Microseconds(floor);
  }
  std::optional<double> SpeedUp(const Timing& timing) const {
    if (!scalar_microseconds) return std::nullopt;
    return *scalar_microseconds / Microseconds(timing);
  }
};

bool IsScalar(const TargetInfo& target);

Result<Measured> Measure(const Row& row, const Method& method, Arena& arena);

}  // namespace fusenorm::bench

#endif  // FUSENORM_BENCH_MEASURE_H_
