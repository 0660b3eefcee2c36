// The gains were measured on Zen 5, and are alike with AVX-512 and AVX2, unless a comment says
// otherwise. `tools/run cache-hints` measures them on another CPU.

#include "dispatch/group_norm/cache_hints.h"

#include <algorithm>
#include <cstdint>

#include "dispatch/runtime/cpu.h"

namespace fusenorm::internal::group_norm {
namespace {

// This many bytes do not stay in the last-level cache.
constexpr int64_t kBeyondCache = 14 << 20;

// In bytes.
struct Sizes {
  explicit Sizes(const Plan& plan)
      : element(ElementBytes(plan.problem.dtype)),
        slab(plan.most_slab_groups * plan.problem.GroupElements() * element),
        call((plan.direction == Direction::kForward ? 2 : 3) * plan.problem.batch *
             plan.problem.SampleElements() * element) {}

  int64_t element;
  int64_t slab;  // of one tensor
  int64_t call;  // of all its tensors
};

// A CPU makes a load wait for a recent store whose address has the same last 12 bits. So if the
// output lies just after an input's place in a page, an upward loop keeps waiting for its own
// stores. That is common: malloc puts tensors of whole pages 16 to 128 bytes apart in this sense.
// It slows runs down 1.2 to 1.7 times (Zen 4), and going downwards avoids it. Rows gain nothing.
bool ShouldDescend(const void* x, const void* dy, const void* out) {
  const auto gap = [](const void* from, const void* to) {  // 1 to 4096 bytes
    return (reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from) - 1) % 4096 + 1;
  };
  const uintptr_t upwards = std::min(gap(x, out), gap(dy, out));
  return upwards < 512 && upwards < std::min(gap(out, x), gap(out, dy));
}

// Whether the call's speed depends on main memory. Inside a model, other layers have filled the
// cache, so that is true of smaller calls too. Threads share the memory's bandwidth, so each must
// have as much.
bool WaitsForMemory(const Plan& plan, const Sizes& sizes) {
  constexpr int64_t kColdPerWorker = 4 << 20;
  return sizes.call >= kBeyondCache ||
         (plan.problem.output_is_cold && sizes.call >= kColdPerWorker * plan.workers);
}

// `writes_apart` is false if there is no output or it is an input, whose lines have just been read.
CacheHints UsualHints(const Plan& plan, const Sizes& sizes, bool writes_apart) {
  const Problem& problem = plan.problem;
  // Fetching a smaller cold output gains 10 to 40% too, but would cost a warm one up to 8% (Zen 4).
  const bool is_large = sizes.call >= (problem.output_is_cold ? 512 << 10 : 4 << 20);
  CacheHints hints;
  // Rows in main memory are up to 2.4 times as fast for it. A small call gains nothing.
  hints.prefetch_rows = is_large;
  // Main memory delivers rows up to 25% sooner if they are asked for in the order of their
  // addresses. Rows in a cache take 15% less time if only the next strips are fetched.
  hints.by_bands = WaitsForMemory(plan, sizes);
  // Runs gain up to 6% in the second-level cache, and up to 14% in main memory (Zen 3).
  hints.lead = 1024 / sizes.element;
  if (!writes_apart) return hints;

  // An output that would not stay in the cache anyway gains 20% on average from streaming. A cold
  // one need not be read before it is written, so it gains from a smaller size on: 15 to 30% inside
  // a model, where a warm one would lose up to 35% (Zen 3 and 4). A SiLU that reads the output next
  // takes the same time either way. On Zen 3, rows of 512 float32 channels lose 44%.
  hints.stream = WaitsForMemory(plan, sizes);
  // Without an activation, this gains 10 to 27% on a large batch. A small call on Zen 3 would lose
  // up to 20%, and a slab whose input and output overflow the second-level cache together 27%.
  const bool runs_stream = hints.stream && problem.spatial * plan.period >= kLeastAlignedRun;
  const bool has_small_slabs = sizes.slab <= (256 << 10);
  hints.prefetch_out = is_large && !runs_stream && has_small_slabs;
  if (!hints.stream) return hints;

  // A map's own inputs have just been summed and are in the cache. So if the next slab's are in
  // main memory, they can come in meanwhile, if there is room for them. That gains 5 to 18% (Zen 4
  // and 5). A 16-bit call would lose 8%, since its sum is slow enough to hide the wait, and a
  // backward call up to 15% (Zen 3).
  hints.prefetch_slab = plan.direction == Direction::kForward && problem.dtype == DType::kF32 &&
                        sizes.call >= kBeyondCache && sizes.slab <= kBeyondCache / 3;
  // On Zen 4 this gains up to 35% on the runs of small slabs, and 10% on the cold tensors inside a
  // model. It also fills the gaps where the CPU dropped a prefetch of the next slab, which would
  // cost up to 60%.
  if (has_small_slabs || hints.prefetch_slab) hints.lead = 8192 / sizes.element;
  return hints;
}

// One of these cores streams more slowly than it writes through the cache, and is quickest if each
// pass fetches just ahead of itself. Beyond the second-level cache, that takes 10 to 30% less time
// than the usual hints on runs, and up to 20% less on rows.
CacheHints SkylakeXHints(const Plan& plan, const Sizes& sizes) {
  const bool is_large = sizes.call >= (plan.problem.output_is_cold ? 256 << 10 : 2 << 20);
  CacheHints hints;
  if (plan.period == Panel::kRows) {
    hints.prefetch_rows = is_large;
    hints.by_bands = sizes.call >= 2 * kBeyondCache;
  } else {
    hints.lead = (sizes.call >= kBeyondCache ? 8192 : 2048) / sizes.element;
    if (is_large) hints.map_lead = 2048 / sizes.element;
  }
  return hints;
}

}  // namespace

CacheHints ChooseCacheHints(const Plan& plan, const void* x, const void* dy, const void* out) {
  const Sizes sizes(plan);
  CacheHints hints = StreamsSlowly(plan.workers)
                         ? SkylakeXHints(plan, sizes)
                         : UsualHints(plan, sizes, out != nullptr && out != x && out != dy);
  // A pass of its own for the reach would read this slab from main memory once more, and the larger
  // a group, the likelier it is to need one. On a trained VAE's gradients this gains 10 to 30%, and
  // costs a slab that needs no reach about 6% (Zen 4). The 16-bit types seldom need it.
  hints.early_reach = plan.direction == Direction::kBackward && plan.problem.dtype == DType::kF32 &&
                      sizes.slab >= kBeyondCache;
  // Skylake-X would gain 5 to 10% on some calls, but lose 20% on 14x14 maps.
  hints.descends = TunedFamily() == CpuFamily::kAmd && ShouldDescend(x, dy, out);
  if (const auto edit = CacheHintsEditor().load()) edit(hints);
  return hints;
}

std::atomic<void (*)(CacheHints&)>& CacheHintsEditor() {
  static std::atomic<void (*)(CacheHints&)> editor{nullptr};
  return editor;
}

}  // namespace fusenorm::internal::group_norm
