// Shows what each of GroupNorm's cache hints gains, by timing calls with it and without it. The
// public API has no such switch, so this is the one benchmark that includes a private header.
//
// Usage: cache_hints [HINT...]

#include "dispatch/group_norm/cache_hints.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include "fusenorm/group_norm.h"

namespace fusenorm::bench {
namespace {

using internal::group_norm::CacheHints;

struct Hint {
  const char* name;
  std::optional<Layout> layout;     // the only one that it acts on
  bool (*switch_off)(CacheHints&);  // returns whether it was on
};

template <auto kField>
bool SwitchOff(CacheHints& hints) {
  return static_cast<bool>(std::exchange(hints.*kField, {}));
}

constexpr Hint kHints[] = {
    {"stream", {}, SwitchOff<&CacheHints::stream>},
    {"prefetch_out", Layout::kNCHW, SwitchOff<&CacheHints::prefetch_out>},
    {"prefetch_rows", Layout::kNHWC, SwitchOff<&CacheHints::prefetch_rows>},
    {"by_bands", Layout::kNHWC, SwitchOff<&CacheHints::by_bands>},
    {"prefetch_slab", Layout::kNCHW, SwitchOff<&CacheHints::prefetch_slab>},
    {"early_reach", {}, SwitchOff<&CacheHints::early_reach>},
    {"descends", Layout::kNCHW, SwitchOff<&CacheHints::descends>},
    {"lead", Layout::kNCHW, SwitchOff<&CacheHints::lead>},
    {"map_lead", Layout::kNCHW, SwitchOff<&CacheHints::map_lead>},
};

enum class Setting {
  kPlain,
  kCold,        // each call writes other memory, and says so with output_is_cold
  kAdjacent,    // the output begins just after the input's place in a page, as malloc leaves it
  kCorrelated,  // dy is x itself, so the backward call needs each group's reach
};
constexpr const char* kSettingNames[] = {"", "cold", "adjacent", "correlated"};

// All are float32, in 32 groups.
struct Case {
  int64_t batch, channels, spatial;
  Layout layout;
  Setting setting = Setting::kPlain;
};

constexpr Case kCases[] = {
    {1, 128, 256, Layout::kNCHW},
    {8, 512, 49, Layout::kNCHW},
    {1, 320, 1024, Layout::kNCHW},
    {1, 320, 2048, Layout::kNHWC},
    {1, 128, 256, Layout::kNCHW, Setting::kAdjacent},
    {1, 256, 196, Layout::kNCHW, Setting::kAdjacent},
    {1, 320, 1024, Layout::kNCHW, Setting::kAdjacent},
    {1, 320, 1024, Layout::kNCHW, Setting::kCold},
    {1, 320, 1024, Layout::kNHWC, Setting::kCold},
    {1, 320, 4096, Layout::kNCHW, Setting::kCold},
    {1, 320, 4096, Layout::kNHWC, Setting::kCold},
    {160, 512, 196, Layout::kNCHW},
    {160, 512, 196, Layout::kNHWC},
    {64, 256, 1024, Layout::kNCHW},
    {1, 128, 131072, Layout::kNCHW},
    {1, 128, 131072, Layout::kNHWC},
    {1, 128, 131072, Layout::kNHWC, Setting::kCorrelated},
};

// Floats that begin a page, with a spare page after them.
class Memory {
 public:
  static constexpr size_t kPage = 1024;

  Memory(size_t count, uint32_t seed) : values_(count + 2 * kPage) {
    std::minstd_rand random(seed);
    for (float& value : values_) value = static_cast<float>(random() % 65536) * 0x1p-14f - 2;
  }

  Buffer At(size_t first, size_t count) {
    const size_t to_page = -reinterpret_cast<uintptr_t>(values_.data()) / sizeof(float) % kPage;
    return {values_.data() + to_page + first, count * sizeof(float)};
  }

 private:
  std::vector<float> values_;
};

constexpr size_t kMostElements = size_t{1} << 24;
constexpr size_t kOutputElements = 2 * kMostElements;  // far more than a cache holds

struct Memories {
  Memory x{kMostElements, 1}, dy{kMostElements, 2}, outputs{kOutputElements, 3}, weights{2048, 4};
};

class Call {
 public:
  Call(const Case& shape, bool is_backward, Memories& memories)
      : setting_(shape.setting),
        is_backward_(is_backward),
        count_(shape.batch * shape.channels * shape.spatial),
        moments_(shape.batch * 32),
        memories_(memories) {
    spec_.batch = shape.batch;
    spec_.channels = shape.channels;
    spec_.spatial = shape.spatial;
    spec_.groups = 32;
    spec_.layout = shape.layout;
    spec_.output_is_cold = setting_ == Setting::kCold;
    Check(GroupMoments(spec_, memories.x.At(0, count_), moments_));
  }

  void Run() {
    if (setting_ == Setting::kCold) turn_ = (turn_ + 1) % (kOutputElements / count_);
    const size_t into_page = setting_ == Setting::kAdjacent ? 16 : Memory::kPage / 2;
    const Buffer out = memories_.outputs.At(turn_ * count_ + into_page, count_);
    const Buffer x = memories_.x.At(0, count_);
    const Buffer dy = setting_ == Setting::kCorrelated ? x : memories_.dy.At(0, count_);
    const auto weights = [&](size_t i) { return memories_.weights.At(i * 512, spec_.channels); };
    if (is_backward_) {
      return Check(GroupNormBackward(
          spec_, {x, weights(0), weights(1), moments_, dy, out, weights(2), weights(3)}));
    }
    GroupNormTensors tensors;
    tensors.x = x;
    tensors.y = out;
    tensors.gamma = weights(0);
    tensors.beta = weights(1);
    Check(GroupNorm(spec_, tensors));
  }

  // Processor time, so that other programs' turns do not count. It is for about as many elements
  // whatever the size, after a call that settles the caches.
  double Time() {
    Run();
    const std::clock_t start = std::clock();
    for (size_t done = 0; done < kMostElements / 2; done += count_) Run();
    return static_cast<double>(std::clock() - start);
  }

 private:
  static void Check(const Status& status) {
    if (status.ok()) return;
    std::fprintf(stderr, "cache_hints: %s\n", status.message());
    std::exit(1);
  }

  GroupNormSpec spec_;
  Setting setting_;
  bool is_backward_;
  size_t count_;
  size_t turn_ = 0;
  std::vector<Moments> moments_;
  Memories& memories_;
};

const Hint* hint_to_switch_off = nullptr;
bool was_on = false;

void EditHints(CacheHints& hints) {
  if (hint_to_switch_off != nullptr) was_on = hint_to_switch_off->switch_off(hints);
}

// Prints the time without the hint over the time with it, or nothing if the call does not use it.
void Measure(const Hint& hint, const Case& shape, bool is_backward, Memories& memories) {
  if (hint.layout.value_or(shape.layout) != shape.layout) return;
  Call call(shape, is_backward, memories);
  hint_to_switch_off = &hint;
  was_on = false;
  call.Run();
  if (!was_on) return;
  std::vector<double> ratios(21);
  for (double& ratio : ratios) {
    hint_to_switch_off = nullptr;
    const double with = call.Time();
    hint_to_switch_off = &hint;
    ratio = call.Time() / with;
  }
  std::sort(ratios.begin(), ratios.end());
  std::printf("%-14s %-8s %3d x %3d x %-6d %s %-10s  %.2f (%.2f to %.2f)\n", hint.name,
              is_backward ? "backward" : "forward", static_cast<int>(shape.batch),
              static_cast<int>(shape.channels), static_cast<int>(shape.spatial),
              shape.layout == Layout::kNCHW ? "nchw" : "nhwc",
              kSettingNames[static_cast<int>(shape.setting)], ratios[10], ratios[5], ratios[15]);
  std::fflush(stdout);
}

int Run(const std::vector<std::string_view>& names) {
  std::vector<Hint> hints;
  for (const Hint& hint : kHints) {
    if (names.empty() || std::count(names.begin(), names.end(), hint.name) != 0)
      hints.push_back(hint);
  }
  if (hints.size() < names.size()) {
    std::fputs("usage: cache_hints [HINT...], where the hints are:\n", stderr);
    for (const Hint& hint : kHints) std::fprintf(stderr, "  %s\n", hint.name);
    return 2;
  }
  std::puts("Speed with a hint over speed without, on the calls that use it: median (quartiles)");
  internal::group_norm::CacheHintsEditor() = &EditHints;
  Memories memories;
  for (const Hint& hint : hints) {
    for (const bool is_backward : {false, true}) {
      for (const Case& shape : kCases) Measure(hint, shape, is_backward, memories);
    }
  }
  return 0;
}

}  // namespace
}  // namespace fusenorm::bench

int main(int argc, char** argv) { return fusenorm::bench::Run({argv + 1, argv + argc}); }
