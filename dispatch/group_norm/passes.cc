#include "dispatch/group_norm/passes.h"

#include <algorithm>
#include <cstring>

#include "dispatch/group_norm/schedule.h"
#include "dispatch/group_norm/workspace.h"

namespace fusenorm::internal::group_norm {

void Passes::MoveTo(const Slab& slab, const Moments* moments) {
  slab_ = slab;
  state_.groups = slab.groups.size();
  state_.channels = slab.channels.size();
  state_.weights = {weights_.gamma + slab.channels.begin, weights_.beta + slab.channels.begin};
  if (moments == nullptr) return;
  moments += slab.sample * problem_.groups + slab.groups.begin;
  for (int64_t i = 0; i < state_.groups; ++i) {
    state_.group.mean[i] = moments[i].mean;
    state_.group.variance[i] = moments[i].variance;
  }
}

// A row for each position. The channels must be adjacent in memory, as those of one block are.
Panel Passes::AsRows(Interval channels) const {
  return {problem_.ChannelStart(slab_.sample, channels.begin),
          channels.begin - slab_.channels.begin,
          problem_.spatial,
          channels.size(),
          problem_.SpatialStride(),
          Panel::kRows};
}

// The lines that the plan chose. For runs, `channels` must begin at a multiple of the period. For
// joined rows, they must be all the channels.
Panel Passes::AsPlanned(Interval channels) const {
  Panel panel = AsRows(channels);
  if (plan_.period != Panel::kRows) {
    panel.period = plan_.period;
    panel.lines = DivideUp(channels.size(), plan_.period);
    panel.length = panel.stride = problem_.spatial * plan_.period;
    panel.padding_channels = panel.lines * plan_.period - channels.size();
  } else if (plan_.positions_per_row > 1) {
    panel.lines = problem_.spatial / plan_.positions_per_row;
    panel.length = panel.stride = problem_.channels * plan_.positions_per_row;
  }
  return panel;
}

// The sample's last positions, if they do not fill a joined row. Otherwise its length is 0.
Panel Passes::LeftOverRow() const {
  const int64_t length = (problem_.spatial & (plan_.positions_per_row - 1)) * problem_.channels;
  return {
      (slab_.sample + 1) * problem_.SampleElements() - length, 0, 1, length, length, Panel::kRows};
}

void Passes::Sum(Pass kernel, bool with_squares) const {
  Panel whole = AsPlanned(slab_.channels);
  if (plan_.sums_by_groups) {
    whole = {whole.start, 0, state_.groups, problem_.GroupElements(), problem_.GroupElements(), 1};
  }
  const int64_t pitch = SumsPitch(plan_);
  const auto run = [&](Panel panel, int64_t number) {
    panel.sums_offset = number * pitch;
    kernel(job_, panel);
  };
  ForEachPanel(plan_, whole, executor_, run);
  if (plan_.partial_sums == 1 && plan_.positions_per_row == 1) return;

  const Panel last = LeftOverRow();
  if (last.length != 0) run(last, plan_.partial_sums - 1);
  const Sums<double*>& all = state_.sums;
  for (double* sums : {all.plain, all.times_x, with_squares ? all.squared : nullptr}) {
    if (sums == nullptr) continue;
    // The left-over row does not reach the last columns.
    double* const end = sums + plan_.partial_sums * pitch;
    if (last.length != 0) std::fill(end - pitch + last.length, end, 0.0);
    arrays_.add_in_pairs(sums, plan_.partial_sums, pitch);
    arrays_.add_in_pairs(sums, plan_.positions_per_row, problem_.channels);
  }
}

void Passes::Map(Pass in_floats, Pass in_doubles) const {
  if (state_.AnyInFloats() && state_.AnyInDoubles()) {
    if (plan_.period == Panel::kRows) return MapMixedRows(in_floats, in_doubles);
    return MapMixedRuns(in_floats, in_doubles);
  }
  const Pass kernel = state_.AnyInFloats() ? in_floats : in_doubles;
  MapPanels(kernel, AsPlanned(slab_.channels));
  if (const Panel last = LeftOverRow(); last.length != 0) kernel(job_, last);
  if (state_.IsSingleRow()) ZeroPaddingChannels();
}

void Passes::MapPanels(Pass kernel, const Panel& whole) const {
  ForEachPanel(plan_, whole, executor_, [&](const Panel& panel, int64_t /*number*/) {
    plan_.aligns_rows ? MapAlignedRows(kernel, panel) : kernel(job_, panel);
  });
}

// Cuts contiguous rows anew, so that each begins on a cache line of the output and can be streamed.
// That leaves a short row before them and one after. On Zen 5, a large float32 tensor that is not
// itself aligned is 1.3 to 1.6 times as fast for it, with AVX-512 or AVX2.
void Passes::MapAlignedRows(Pass kernel, const Panel& panel) const {
  const int64_t bytes = ElementBytes(problem_.dtype);
  const int64_t head =
      ElementsToCacheLine(static_cast<uint8_t*>(job_.out) + panel.start * bytes, bytes);
  const int64_t tail = panel.length - head;
  Panel middle = panel;
  middle.rows_are_aligned = true;
  if (head == 0) return kernel(job_, middle);
  middle.start += head;
  middle.column = head;
  --middle.lines;
  kernel(job_, {panel.start, 0, 1, head, head, Panel::kRows});
  kernel(job_, middle);
  kernel(job_, {middle.start + middle.lines * panel.length, head, 1, tail, tail, Panel::kRows});
}

// Calls body(kernel, channels) for each stretch of adjacent groups that take the same kernel.
template <typename Body>
void Passes::ForEachStretch(Pass in_floats, Pass in_doubles, const Body& body) const {
  const bool* needs_doubles = state_.group.needs_doubles;
  for (int64_t begin = 0, end = 0; begin < state_.groups; begin = end) {
    while (end < state_.groups && needs_doubles[end] == needs_doubles[begin]) ++end;
    body(needs_doubles[begin] ? in_doubles : in_floats,
         Interval{slab_.channels.begin + begin * problem_.group_channels,
                  slab_.channels.begin + end * problem_.group_channels});
  }
}

// The stretches take turns on a band of rows, which stays in cache meanwhile.
void Passes::MapMixedRows(Pass in_floats, Pass in_doubles) const {
  constexpr int64_t kBandRows = 32;
  ForEachPanel(plan_, AsRows(slab_.channels), executor_,
               [&](const Panel& panel, int64_t /*number*/) {
                 for (int64_t top = 0; top < panel.lines; top += kBandRows) {
                   ForEachStretch(in_floats, in_doubles, [&](Pass kernel, Interval channels) {
                     Panel piece = AsRows(channels);
                     piece.lines = std::min(kBandRows, panel.lines - top);
                     piece.start = panel.start + top * panel.stride + piece.column;
                     kernel(job_, piece);
                   });
                 }
               });
}

// Where a stretch begins or ends inside a block, its channels of that block are mapped as rows.
void Passes::MapMixedRuns(Pass in_floats, Pass in_doubles) const {
  ForEachStretch(in_floats, in_doubles, [&](Pass kernel, Interval channels) {
    const int64_t begin = std::min(RoundUp(channels.begin, plan_.period), channels.end);
    const int64_t end = std::max(channels.end / plan_.period * plan_.period, begin);
    if (channels.begin < begin) MapPanels(kernel, AsRows({channels.begin, begin}));
    if (begin < end) MapPanels(kernel, AsPlanned({begin, end}));
    if (end < channels.end) MapPanels(kernel, AsRows({end, channels.end}));
  });
  ZeroPaddingChannels();
}

// A map of runs does this itself, but one of rows leaves the padding out.
void Passes::ZeroPaddingChannels() const {
  const int64_t padding = problem_.StoredChannels() - problem_.channels;
  if (padding == 0 || slab_.groups.end != problem_.groups) return;
  const int64_t bytes = ElementBytes(problem_.dtype);
  auto* first = static_cast<uint8_t*>(job_.out) +
                problem_.ChannelStart(slab_.sample, problem_.channels) * bytes;
  for (int64_t i = 0; i < problem_.spatial; ++i) {
    std::memset(first + i * kBlockChannels * bytes, 0, padding * bytes);
  }
}

}  // namespace fusenorm::internal::group_norm
