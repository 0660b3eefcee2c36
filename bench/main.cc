// Runs the benchmark matrix. docs/benchmarks.md describes the method.

#include <regex.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

#include "bench/report.h"

namespace fusenorm::bench {
namespace {

constexpr char kUsage[] = R"(usage: bench [OPTION]... [FILTER]

Times each kernel on each target. FILTER is a regular expression; a row runs if its name, such as
normalize/f16/nchw/224x224/cache, holds a match.

  --filter REGEX    the same as FILTER
  --list            print the rows' names, and time nothing
  --targets A,B     the columns (default: all that are compiled in)
  --threads N       give each call a pool of N threads (default: 1, no pool)
  --rounds N        take the median of N rounds (default: 5)
  --round-ms N      the least time for one cell in one round (default: 8)
  --json FILE       also write the results in Google Benchmark's JSON format
  --plot FILE       also draw them as an SVG image
)";

struct Arguments {
  std::string filter = ".";
  std::string json;
  std::string plot;
  bool list = false;
  int threads = 1;
  Method method;
};

[[noreturn]] void Fail(const std::string& message, int exit_status = 2) {
  std::fprintf(stderr, "bench: %s\n", message.c_str());
  std::exit(exit_status);
}

int ParseCount(const std::string& option, const std::string& text) {
  char* end = nullptr;
  const int64_t count = std::strtoll(text.c_str(), &end, 10);
  if (*end != '\0' || count < 1 || count > 10000) {
    Fail(option + " is '" + text + "'; expected a whole number from 1 to 10000");
  }
  return static_cast<int>(count);
}

TargetInfo FindTarget(const std::string& name) {
  std::string known;
  for (const TargetInfo& target : Targets()) {
    if (name == target.name) return target;
    known.append(" ").append(target.name);
  }
  Fail("--targets holds '" + name + "'; expected some of:" + known);
}

std::vector<TargetInfo> ParseTargets(const std::string& text) {
  std::vector<TargetInfo> targets;
  std::istringstream names(text);
  for (std::string name; std::getline(names, name, ',');) targets.push_back(FindTarget(name));
  return targets;
}

Arguments Parse(int argc, char** argv) {
  Arguments arguments;
  arguments.method.targets.assign(Targets().begin(), Targets().end());
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const std::string option = word.substr(0, word.find('='));
    const auto value = [&] {
      std::string text;
      if (option != word) text = word.substr(option.size() + 1);
      if (option == word && i + 1 < argc) text = argv[++i];
      if (text.empty()) Fail(option + " needs a value");
      return text;
    };
    if (word == "--help" || word == "-h") {
      std::fputs(kUsage, stdout);
      std::exit(0);
    } else if (word == "--list") {
      arguments.list = true;
    } else if (option == "--filter" || option == "--benchmark_filter") {
      arguments.filter = value();
    } else if (option == "--targets") {
      arguments.method.targets = ParseTargets(value());
    } else if (option == "--threads") {
      arguments.threads = ParseCount(option, value());
    } else if (option == "--rounds") {
      arguments.method.rounds = ParseCount(option, value());
    } else if (option == "--round-ms") {
      arguments.method.round_seconds = ParseCount(option, value()) / 1000.0;
    } else if (option == "--json") {
      arguments.json = value();
    } else if (option == "--plot") {
      arguments.plot = value();
    } else if (word.empty() || word[0] == '-' || arguments.filter != ".") {
      Fail("unexpected argument '" + word + "'; see --help");
    } else {
      arguments.filter = word;
    }
  }
  return arguments;
}

std::vector<Row> MatchingRows(const std::string& filter) {
  regex_t pattern;
  if (regcomp(&pattern, filter.c_str(), REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) {
    Fail("the filter '" + filter + "' is not a regular expression");
  }
  std::vector<Row> rows;
  for (Row& row : AllRows()) {
    if (regexec(&pattern, row.Name().c_str(), 0, nullptr, 0) == 0) rows.push_back(std::move(row));
  }
  regfree(&pattern);
  if (rows.empty()) Fail("no row matches '" + filter + "'; --list prints their names");
  return rows;
}

// Before the run, so that a bad path does not waste it.
std::ofstream Open(const std::string& path) {
  std::ofstream file;
  if (path.empty()) return file;
  file.open(path);
  if (!file) Fail("cannot write " + path);
  return file;
}

void Close(std::ofstream& file, const std::string& path) {
  file.close();
  if (!file) Fail("cannot write " + path, 1);
  std::fprintf(stderr, "wrote %s\n", path.c_str());
}

std::vector<Measured> MeasureAll(const std::vector<Row>& rows, const Method& method) {
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  Table table(rows, method);
  Arena arena;
  std::vector<Measured> results;
  for (const Row& row : rows) {
    const size_t number = results.size() + 1;
    const bool opens_section = number == 1 || results.back().row->Section() != row.Section();
    if (on_terminal || opens_section) {
      std::fprintf(stderr, "[%zu/%zu] %s%s", number, rows.size(), row.Name().c_str(),
                   on_terminal ? "" : "\n");
    }
    const Result<Measured> measured = Measure(row, method, arena);
    if (on_terminal) std::fputs("\r\033[K", stderr);
    if (!measured.ok()) Fail(row.Name() + ": " + measured.status().message(), 1);
    table.Print(results.emplace_back(*measured));
  }
  return results;
}

void Run(Arguments arguments) {
  const std::vector<Row> rows = MatchingRows(arguments.filter);
  if (arguments.list) {
    for (const Row& row : rows) std::puts(row.Name().c_str());
    return;
  }
  std::ofstream json = Open(arguments.json);
  std::ofstream plot = Open(arguments.plot);
  ThreadPool pool(arguments.threads);
  if (arguments.threads > 1) arguments.method.executor = &pool;

  const std::vector<Measured> results = MeasureAll(rows, arguments.method);
  if (json.is_open()) {
    WriteJson(results, json);
    Close(json, arguments.json);
  }
  if (plot.is_open()) {
    WritePlot(results, arguments.method, plot);
    Close(plot, arguments.plot);
  }
}

}  // namespace
}  // namespace fusenorm::bench

int main(int argc, char** argv) {
  int only_the_name = 1;
  benchmark::Initialize(&only_the_name, argv);
  fusenorm::bench::Run(fusenorm::bench::Parse(argc, argv));
}
