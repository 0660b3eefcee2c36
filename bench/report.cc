#include "bench/report.h"

#include <algorithm>
#include <cstdio>
#include <fstream>

namespace fusenorm::bench {
namespace {

std::string CpuName() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const size_t colon = line.find(": ");
    if (line.rfind("model name", 0) == 0 && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  return "unnamed CPU";
}

std::string Padded(std::string text, size_t width) {
  text.resize(std::max(text.size(), width), ' ');
  return text;
}

std::string Label(const Row& row) {
  return "  " + Padded(Name(row.dtype), 5) + Padded(Name(row.layout), 7) + row.size;
}

// To three significant digits, or to the unit.
void PrintNumber(int width, double value) {
  const int decimals = (value < 99.95) + (value < 9.995) + (value < 0.9995);
  std::printf("%*.*f", width, decimals, value);
}

}  // namespace

std::string DescribeMachine(const Method& method) {
  std::string text = CpuName();
  for (const auto& cache : benchmark::CPUInfo::Get().caches) {
    if (cache.type == "Instruction") continue;
    text += ", L" + std::to_string(cache.level) + ' ' + std::to_string(cache.size / 1024) + " KiB";
  }
  const int threads = method.executor == nullptr ? 1 : method.executor->Concurrency();
  return text + ", " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
}

Table::Table(const std::vector<Row>& rows, const Method& method) : targets_(method.targets) {
  for (const Row& row : rows) {
    label_width_ = std::max({label_width_, static_cast<int>(Label(row).size()),
                             static_cast<int>(row.Section().size())});
  }
  std::printf(
      "%s\n"
      "us: microseconds a call. The floor only writes the output, or copies the input to it.\n"
      "gain: the speed-up over scalar. /floor: the time as a multiple of the floor's.\n",
      DescribeMachine(method).c_str());
}

void Table::PrintHeading() const {
  std::printf("\n%-*s%8s", label_width_, section_.c_str(), "floor");
  for (const TargetInfo& target : targets_) {
    std::printf(IsScalar(target) ? " |%8s" : " | %-20s", target.name);
  }
  std::printf("\n%*s%8s", label_width_, "", "us");
  for (const TargetInfo& target : targets_) {
    std::printf(" |%8s%s", "us", IsScalar(target) ? "" : "  gain /floor");
  }
  std::printf("\n");
}

void Table::Print(const Measured& measured) {
  if (section_ != measured.row->Section()) {
    section_ = measured.row->Section();
    PrintHeading();
  }
  std::printf("%-*s", label_width_, Label(*measured.row).c_str());
  PrintNumber(8, Microseconds(measured.floor));
  for (size_t i = 0; i < targets_.size(); ++i) {
    const std::optional<Timing>& timing = measured.targets[i];
    std::printf(" |");
    if (!timing) {
      std::printf("%-21s", "     unsupported");
      continue;
    }
    PrintNumber(8, Microseconds(*timing));
    if (IsScalar(targets_[i])) continue;
    if (const std::optional<double> gain = measured.SpeedUp(*timing)) {
      std::printf("%5.*fx", *gain < 9.95 ? 1 : 0, *gain);
    } else {
      std::printf("%6s", "-");
    }
    std::printf("%7.2f", measured.TimesFloor(*timing));
  }
  std::printf("\n");
  std::fflush(stdout);
}

void WriteJson(const std::vector<Measured>& results, std::ostream& out) {
  benchmark::JSONReporter json;
  json.SetOutputStream(&out);
  json.ReportContext({});
  for (const Measured& measured : results) {
    std::vector<Timing> timings = {measured.floor};
    for (const std::optional<Timing>& timing : measured.targets) {
      if (!timing) continue;
      benchmark::UserCounters& counters = timings.emplace_back(*timing).counters;
      counters["times_floor"] = measured.TimesFloor(*timing);
      if (const auto gain = measured.SpeedUp(*timing)) counters["gain_over_scalar"] = *gain;
    }
    json.ReportRuns(timings);
  }
  json.Finalize();
}

}  // namespace fusenorm::bench
