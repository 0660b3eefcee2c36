// The three forms of the results: a table, JSON and a plot.

#ifndef FUSENORM_BENCH_REPORT_H_
#define FUSENORM_BENCH_REPORT_H_

#include <ostream>
#include <string>
#include <vector>

#include "bench/measure.h"

namespace fusenorm::bench {

// The CPU, its caches and the number of threads in use.
std::string DescribeMachine(const Method& method);

// Prints each row as it comes, to standard output.
class Table {
 public:
  Table(const std::vector<Row>& rows, const Method& method);
  void Print(const Measured& measured);

 private:
  void PrintHeading() const;

  std::vector<TargetInfo> targets_;
  int label_width_ = 0;
  std::string section_;
};

// In Google Benchmark's format, with the two ratios as counters.
void WriteJson(const std::vector<Measured>& results, std::ostream& out);

// An SVG image of each cell's time as a multiple of the floor.
void WritePlot(const std::vector<Measured>& results, const Method& method, std::ostream& out);

}  // namespace fusenorm::bench

#endif  // FUSENORM_BENCH_REPORT_H_
