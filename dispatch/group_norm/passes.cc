#include "dispatch/group_norm/passes.h"

#include <algorithm>

#include "dispatch/runtime/parallel.h"
#include "kernels/group_norm/reference.h"

namespace fusenorm::internal {
namespace {

// Once a call's tensors come to this, its output would not stay in the last-level cache anyway.
constexpr int64_t kStreamFromBytes = 14 << 20;

// Below this, prefetching costs a map more than it saves.
constexpr int64_t kPrefetchRowsFromBytes = 4 << 20;

// A slab's input and output fit the second-level cache together if each is no larger than this.
constexpr int64_t kPrefetchUpToBytes = 256 << 10;

// Makes the first `period` values of each array recur up to `length`.
template <typename T>
void Repeat(Table<T> table, int arrays, int64_t period, int64_t length) {
  for (int array = 0; array < arrays; ++array) {
    for (int64_t done = period; done < length; done *= 2) {
      std::copy_n(table[array], std::min(done, length - done), table[array] + done);
    }
  }
}

}  // namespace

void AddInPairs(const ColumnKernels& columns, double* blocks, int64_t count, int64_t size) {
  for (; count > 1; count -= count / 2) {
    columns.accumulate(blocks + (count - count / 2) * size, count / 2 * size, blocks);
  }
}

Passes::Passes(const Plan& plan, const ColumnKernels& columns, const SlabMemory& memory,
               const void* x, const void* dy, void* out, Executor* executor)
    : plan_(plan),
      problem_(plan.problem),
      columns_(columns),
      memory_(memory),
      x_(static_cast<const uint8_t*>(x)),
      dy_(static_cast<const uint8_t*>(dy)),
      out_(static_cast<uint8_t*>(out)),
      executor_(executor),
      element_bytes_(ElementBytes(problem_.dtype)) {
  const int64_t tensors = dy == nullptr ? 2 : 3;
  const int64_t call_bytes = tensors * problem_.batch * problem_.SampleElements() * element_bytes_;
  prefetch_rows_ = call_bytes >= kPrefetchRowsFromBytes;
  // In place, the output's cache lines have just been read.
  if (out == nullptr || out == x || out == dy) return;
  const int64_t slab_bytes = plan.most_slab_groups * problem_.GroupElements() * element_bytes_;
  stream_ = call_bytes >= kStreamFromBytes;
  const bool runs_stream = stream_ && problem_.spatial * plan.period >= kLeastAlignedRun;
  prefetch_out_ = !runs_stream && slab_bytes <= kPrefetchUpToBytes;
}

void Passes::MoveTo(const Slab& slab) { slab_ = slab; }

// Whether the slab's rows are contiguous and alike in their alignment, and enough to pay for two
// partial ones.
bool Passes::AlignsRows() const {
  return plan_.period == Panel::kRows && plan_.slabs == 1 && problem_.spatial >= 16 * plan_.fold &&
         problem_.channels * plan_.fold % kMaxStep == 0;
}

void Passes::FinishFloats(int arrays) const {
  if (plan_.fold == 1 && !AlignsRows()) return;
  Repeat(memory_.floats, arrays, problem_.channels, problem_.channels * plan_.fold + kMaxStep);
}

void Passes::FinishDoubles(int arrays) const {
  if (plan_.fold == 1 && !AlignsRows()) return;
  Repeat(memory_.doubles, arrays, problem_.channels, problem_.channels * plan_.fold + kMaxStep);
}

// Any channels of kNHWC, or any within one block of kNC4HW4.
Passes::Region Passes::NarrowRows(Interval channels) const {
  return {{problem_.spatial, channels.size(), problem_.SpatialStride(), Panel::kRows},
          problem_.ChannelStart(slab_.sample, channels.begin),
          channels.begin - slab_.channels.begin};
}

// The channels begin a block, and are all there are if rows are folded.
Passes::Region Passes::RegionOf(Interval channels) const {
  Region region = NarrowRows(channels);
  if (plan_.period == 1) {
    region.panel = {channels.size(), problem_.spatial, problem_.spatial, 1};
  } else if (plan_.period == kBlockChannels) {
    const int64_t blocks = DivideUp(channels.size(), kBlockChannels);
    const int64_t length = problem_.spatial * kBlockChannels;
    region.panel = {blocks, length, length, kBlockChannels,
                    blocks * kBlockChannels - channels.size()};
  } else if (plan_.fold > 1) {
    const int64_t length = problem_.channels * plan_.fold;
    region.panel = {problem_.spatial / plan_.fold, length, length, Panel::kRows};
  }
  return region;
}

// The positions that folding leaves over.
Passes::Region Passes::LastFoldedRow() const {
  const int64_t length = (problem_.spatial & (plan_.fold - 1)) * problem_.channels;
  return {{1, length, length, Panel::kRows},
          (slab_.sample + 1) * problem_.SampleElements() - length,
          0};
}

Job Passes::JobFor(const Region& region) const {
  const int64_t offset = region.start * element_bytes_;
  Job job;
  job.panel = region.panel;
  job.dtype = problem_.dtype;
  job.activation = problem_.activation;
  job.x = x_ + offset;
  job.dy = dy_ == nullptr ? nullptr : dy_ + offset;
  job.floats = memory_.floats.From(region.column);
  job.doubles = memory_.doubles.From(region.column);
  job.source = nullptr;
  job.sums = memory_.tile_sums.From(region.column);
  job.out = out_ == nullptr ? nullptr : out_ + offset;
  job.stream = false;
  job.prefetch_out = prefetch_out_;
  job.prefetch_rows = prefetch_rows_;
  return job;
}

// Calls body(tile, its place along the sums of its columns).
template <typename Body>
void Passes::ForEachTile(const Region& region, const Body& body) const {
  const Panel& panel = region.panel;
  const bool rows = panel.period == Panel::kRows;
  if (rows ? panel.lines <= plan_.tile_rows
           : panel.length <= kTileElements && executor_ == nullptr) {
    return body(region, 0);
  }
  const int64_t lines = rows ? plan_.tile_rows : DivideUp(kTileElements, panel.length);
  const int64_t across = rows ? 1 : DivideUp(panel.length, kTileElements);
  const int64_t tiles = DivideUp(panel.lines, lines) * across;
  const auto run = [&](int64_t index) {
    const int64_t down = index / across;
    const int64_t along = index % across;
    Region tile = region;
    tile.panel.lines = std::min(lines, panel.lines - down * lines);
    tile.start += down * lines * panel.stride;
    if (!rows) {
      tile.panel.length = std::min(kTileElements, panel.length - along * kTileElements);
      if ((down + 1) * lines < panel.lines) tile.panel.unused_lanes = 0;
      tile.start += along * kTileElements;
      tile.column += down * lines * panel.period;
    }
    body(tile, rows ? down : along);
  };
  // A worker takes adjacent tiles, so that prefetching runs on from one to the next.
  const int64_t workers = executor_ == nullptr ? 1 : std::min(plan_.workers, tiles);
  const int64_t chunks = workers == 1 ? 1 : std::min(4 * workers, tiles);
  ForEachUnit(executor_, workers, chunks, [&](int64_t /*worker*/, int64_t chunk) {
    const Interval share = ShareOf(tiles, {chunk, chunks});
    for (int64_t index = share.begin; index < share.end; ++index) run(index);
  });
}

void Passes::Sum(Kernel kernel, int sums, const Region& region, int64_t tiles) const {
  const int64_t tile_size = sums * memory_.tile_sums.pitch;
  ForEachTile(region, [&](const Region& tile, int64_t place) {
    Job job = JobFor(tile);
    job.sums.data += place * tile_size;
    kernel(job);
  });
  AddInPairs(columns_, memory_.tile_sums.data, tiles, tile_size);
}

void Passes::SumGroups(Kernel kernel, int sums) const {
  const int64_t length = problem_.GroupElements();
  const Region region{{slab_.groups.size(), length, length, 1},
                      problem_.ChannelStart(slab_.sample, slab_.channels.begin),
                      0};
  Sum(kernel, sums, region, plan_.TilesPerSum(/*by_groups=*/true));
}

void Passes::SumChannels(Kernel kernel, int sums) const {
  const int64_t tiles = plan_.TilesPerSum(/*by_groups=*/false);
  if (plan_.fold > 1) {
    if (const Region last = LastFoldedRow(); last.panel.length != 0) {
      Job job = JobFor(last);
      job.sums.data += (tiles - 1) * sums * job.sums.pitch;
      kernel(job);
      for (int sum = 0; sum < sums; ++sum) {
        std::fill(job.sums[sum] + last.panel.length, job.sums[sum + 1], 0.0);
      }
    }
  }
  Sum(kernel, sums, RegionOf(slab_.channels), tiles);
  for (int sum = 0; sum < sums && plan_.fold > 1; ++sum) {
    AddInPairs(columns_, memory_.tile_sums[sum], plan_.fold, problem_.channels);
  }
}

void Passes::RunSingleRow(Kernel kernel, const RowSource& source) const {
  Job job = JobFor(NarrowRows(slab_.channels));
  job.source = &source;
  kernel(job);
}

void Passes::MapSingleRow(Kernel kernel, const RowSource& source) const {
  RunSingleRow(kernel, source);
  ClearUnusedLanes();
}

void Passes::ZeroSingleRow() const {
  const Region row = NarrowRows(slab_.channels);
  std::fill_n(out_ + row.start * element_bytes_, row.panel.length * element_bytes_, 0);
  ClearUnusedLanes();
}

void Passes::ClearUnusedLanes() const {
  if (problem_.layout == Layout::kNC4HW4 && slab_.groups.end == problem_.groups) {
    ZeroUnusedLanes(problem_, out_, slab_.sample);
  }
}

// Begins the rows anew where a cache line does.
void Passes::MapAlignedRows(Kernel kernel, const Region& tile) const {
  const int64_t length = tile.panel.length;
  const int64_t head = ElementsToCacheLine(out_ + tile.start * element_bytes_, element_bytes_);
  Region middle = tile;
  if (head != 0) {
    kernel(JobFor({{1, head, head, Panel::kRows}, tile.start, 0}));
    middle = {{tile.panel.lines - 1, length, length, Panel::kRows}, tile.start + head, head};
  }
  Job job = JobFor(middle);
  job.stream = stream_;
  kernel(job);
  if (head != 0) {
    const int64_t start = middle.start + middle.panel.lines * length;
    kernel(JobFor({{1, length - head, length - head, Panel::kRows}, start, head}));
  }
}

void Passes::MapRegion(Kernel kernel, const Region& region) const {
  const Panel& panel = region.panel;
  const bool align_rows = AlignsRows();
  ForEachTile(region, [&](const Region& tile, int64_t /*place*/) {
    if (align_rows) return MapAlignedRows(kernel, tile);
    Job job = JobFor(tile);
    job.stream = stream_ && panel.period != Panel::kRows;
    kernel(job);
  });
}

// Calls body(kernel, channels) for each stretch of groups that take the same kernel.
template <typename Body>
void Passes::ForEachStretch(Kernel in_floats, Kernel in_doubles, const Body& body) const {
  const double* needs_doubles = memory_.groups[kNeedsDoubles];
  const int64_t groups = slab_.groups.size();
  for (int64_t begin = 0, end = 0; begin < groups; begin = end) {
    while (end < groups && needs_doubles[end] == needs_doubles[begin]) ++end;
    body(needs_doubles[begin] == 0 ? in_floats : in_doubles,
         Interval{slab_.channels.begin + begin * problem_.group_channels,
                  slab_.channels.begin + end * problem_.group_channels});
  }
}

// The stretches take turns on a few rows, which stay in cache meanwhile.
void Passes::MapMixedRows(Kernel in_floats, Kernel in_doubles) const {
  constexpr int64_t kRowsAtATime = 32;
  ForEachTile(NarrowRows(slab_.channels), [&](const Region& tile, int64_t /*place*/) {
    for (int64_t top = 0; top < tile.panel.lines; top += kRowsAtATime) {
      ForEachStretch(in_floats, in_doubles, [&](Kernel kernel, Interval channels) {
        Region piece = NarrowRows(channels);
        piece.panel.lines = std::min(kRowsAtATime, tile.panel.lines - top);
        piece.start = tile.start + top * tile.panel.stride + piece.column;
        kernel(JobFor(piece));
      });
    }
  });
}

// A block that two stretches share is written a few lanes at a time.
void Passes::MapMixedRuns(Kernel in_floats, Kernel in_doubles) const {
  ForEachStretch(in_floats, in_doubles, [&](Kernel kernel, Interval channels) {
    const int64_t begin = std::min(RoundUp(channels.begin, plan_.period), channels.end);
    const int64_t end = std::max(channels.end / plan_.period * plan_.period, begin);
    if (channels.begin < begin) MapRegion(kernel, NarrowRows({channels.begin, begin}));
    if (begin < end) MapRegion(kernel, RegionOf({begin, end}));
    if (end < channels.end) MapRegion(kernel, NarrowRows({end, channels.end}));
  });
  ClearUnusedLanes();
}

void Passes::Map(Kernel in_floats, Kernel in_doubles, int64_t groups_in_doubles) const {
  if (groups_in_doubles != 0 && groups_in_doubles != slab_.groups.size()) {
    if (plan_.period == Panel::kRows) return MapMixedRows(in_floats, in_doubles);
    return MapMixedRuns(in_floats, in_doubles);
  }
  const Kernel kernel = groups_in_doubles == 0 ? in_floats : in_doubles;
  MapRegion(kernel, RegionOf(slab_.channels));
  if (const Region last = LastFoldedRow(); last.panel.length != 0) kernel(JobFor(last));
}

}  // namespace fusenorm::internal
