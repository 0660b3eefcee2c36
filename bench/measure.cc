#include "bench/measure.h"

#include <algorithm>
#include <string_view>

#include "bench/floor.h"

namespace fusenorm::bench {
namespace {

// A cell whose rounds have taken this many times their share is timed no further. That keeps the
// scalar reference, which can take a second over a batch, from ruling the length of a run.
constexpr double kMostShares = 3;

class LastRun : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override { run = runs.front(); }

  Run run;
};

bool Quicker(const Timing& a, const Timing& b) { return Microseconds(a) < Microseconds(b); }

// One target, or one candidate for the floor.
class Cell {
 public:
  Cell(std::string name, std::function<void()> call, int64_t period = 1)
      : name_(std::move(name)), call_(std::move(call)), period_(period) {}

  void RunRound(const Method& method) {
    if (seconds_ > kMostShares * method.rounds * method.round_seconds) return;
    auto* timed = benchmark::RegisterBenchmark(name_.c_str(), [this](benchmark::State& state) {
      while (state.KeepRunningBatch(period_)) {
        for (int64_t i = 0; i < period_; ++i) call_();
        benchmark::ClobberMemory();
      }
    });
    timed->UseRealTime()->Unit(benchmark::kMicrosecond);
    if (rounds_.empty()) {
      timed->MinTime(method.round_seconds);
    } else {
      // From the quickest round, so that one stall does not shorten all that follow it.
      const Timing& quickest = *std::min_element(rounds_.begin(), rounds_.end(), Quicker);
      const auto calls =
          1 + static_cast<int64_t>(method.round_seconds * 1e6 / Microseconds(quickest));
      timed->Iterations(calls);
      // Undoes what the cell before did to the cache, by streaming for instance.
      if (calls > 1) call_();
    }
    LastRun reporter;
    benchmark::RunSpecifiedBenchmarks(&reporter, ".");
    benchmark::ClearRegisteredBenchmarks();
    seconds_ += reporter.run.real_accumulated_time;
    reporter.run.run_name = {};
    reporter.run.run_name.function_name = name_;
    rounds_.push_back(reporter.run);
  }

  Timing Median() const {
    std::vector<Timing> sorted = rounds_;
    std::sort(sorted.begin(), sorted.end(), Quicker);
    return sorted[(sorted.size() - 1) / 2];
  }

 private:
  std::string name_;
  std::function<void()> call_;
  int64_t period_;
  std::vector<Timing> rounds_;
  double seconds_ = 0;
};

}  // namespace

bool IsScalar(const TargetInfo& target) { return std::string_view(target.name) == "scalar"; }

Result<Measured> Measure(const Row& row, const Method& method, Arena& arena) {
  arena.Reset();
  const Result<Work> work = row.prepare(arena);
  if (!work.ok()) return work.status();

  Status failure;
  const auto check = [&](const Status& status) {
    if (!status.ok()) failure = status;
  };
  std::vector<Cell> floors;
  for (auto& call : FloorCandidates(*work, method.executor)) {
    floors.emplace_back(row.Name() + "/floor", std::move(call));
  }
  std::vector<Cell> cells;
  cells.reserve(method.targets.size());
  for (const TargetInfo& target : method.targets) {
    cells.emplace_back(
        row.Name() + '/' + target.name, [&] { check(work->run(method.executor)); }, work->period);
  }

  // The cells take turns, so that a drift in the machine's speed leaves their ratios alone.
  for (int round = 0; round < method.rounds; ++round) {
    for (Cell& floor : floors) floor.RunRound(method);
    for (size_t i = 0; i < cells.size(); ++i) {
      if (!method.targets[i].supported) continue;
      check(SetTarget(method.targets[i].name));
      cells[i].RunRound(method);
      if (!failure.ok()) return failure;
    }
  }

  Measured measured;
  measured.row = &row;
  measured.floor = floors.front().Median();
  for (const Cell& floor : floors) {
    measured.floor = std::min(measured.floor, floor.Median(), Quicker);
  }
  measured.targets.resize(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!method.targets[i].supported) continue;
    const Timing median = cells[i].Median();
    measured.targets[i] = median;
    if (IsScalar(method.targets[i])) measured.scalar_microseconds = Microseconds(median);
  }
  return measured;
}

}  // namespace fusenorm::bench
