#include "dispatch/group_norm/passes.h"

#include <algorithm>
#include <cstring>

#include "dispatch/group_norm/schedule.h"
#include "dispatch/group_norm/workspace.h"

namespace fusenorm::internal::group_norm {

void Passes::MoveTo(const Slab& slab, const Moments* moments) {
  slab_ = slab;
  state_.start = problem_.ChannelStart(slab.samples.begin, slab.channels.begin);
  state_.samples = slab.samples.size();
  state_.groups = slab.groups.size();
  state_.channels = slab.channels.size();
  state_.weights = {weights_.gamma + slab.channels.begin, weights_.beta + slab.channels.begin,
                    weights_.extreme + slab.groups.begin};
  if (moments == nullptr) return;
  moments += slab.samples.begin * problem_.groups + slab.groups.begin;
  for (int64_t i = 0; i < state_.groups; ++i) {
    state_.group.mean[i] = moments[i].mean;
    state_.group.variance[i] = moments[i].variance;
  }
}

// With the lines that the plan chose.
Panel Passes::WholeSlab() const {
  const int64_t channels = state_.channels;
  if (plan_.period != Panel::kRows) {
    const int64_t lines = DivideUp(channels, plan_.period);
    const int64_t length = problem_.spatial * plan_.period;
    return {state_.start, 0, lines, length, length, plan_.period, lines * plan_.period - channels};
  }
  const int64_t positions = plan_.positions_per_row;
  return {state_.start,
          0,
          problem_.spatial / positions,
          channels * positions,
          problem_.SpatialStride() * positions,
          Panel::kRows};
}

// The sample's last positions, if they do not fill a joined row. Otherwise its length is 0.
Panel Passes::LeftOverRow() const {
  const int64_t length = (problem_.spatial & (plan_.positions_per_row - 1)) * problem_.channels;
  return {
      slab_.samples.end * problem_.SampleElements() - length, 0, 1, length, length, Panel::kRows};
}

void Passes::Sum(Pass kernel, Finds finds) const {
  Panel whole = WholeSlab();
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
  const auto total = [&](double* sums, decltype(arrays_.add_in_pairs) combine) {
    // The left-over row does not reach the last columns.
    double* const end = sums + plan_.partial_sums * pitch;
    if (last.length != 0) std::fill(end - pitch + last.length, end, 0.0);
    combine(sums, plan_.partial_sums, pitch);
    combine(sums, plan_.positions_per_row, problem_.channels);
  };
  if (HasSums(finds)) {
    total(all.plain, arrays_.add_in_pairs);
    total(all.times_x, arrays_.add_in_pairs);
  }
  if (HasSquares(finds)) total(all.squared, arrays_.add_in_pairs);
  if (HasReach(finds)) total(all.reach, arrays_.keep_largest);
}

void Passes::Map(Pass in_floats, Pass in_doubles) const {
  // In a mixed slab, each kernel skips what the other writes.
  const auto with_each_kernel = [&](const auto& run) {
    if (state_.AnyInFloats()) run(in_floats);
    if (state_.AnyInDoubles()) run(in_doubles);
  };
  ForEachPanel(plan_, WholeSlab(), executor_, [&](const Panel& panel, int64_t /*number*/) {
    with_each_kernel([&](Pass kernel) {
      plan_.aligns_rows ? MapAlignedRows(kernel, panel) : kernel(job_, panel);
    });
  });
  if (const Panel last = LeftOverRow(); last.length != 0) {
    with_each_kernel([&](Pass kernel) { kernel(job_, last); });
  }
  if (state_.IsSingleRow()) ZeroPaddingChannels();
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

// A map of runs does this itself, but one of rows leaves the padding out.
void Passes::ZeroPaddingChannels() const {
  const int64_t padding = problem_.StoredChannels() - problem_.channels;
  if (padding == 0 || slab_.groups.end != problem_.groups) return;
  const int64_t bytes = ElementBytes(problem_.dtype);
  auto* first = static_cast<uint8_t*>(job_.out) +
                problem_.ChannelStart(slab_.samples.begin, problem_.channels) * bytes;
  for (int64_t i = 0; i < problem_.spatial; ++i) {
    std::memset(first + i * kBlockChannels * bytes, 0, padding * bytes);
  }
}

}  // namespace fusenorm::internal::group_norm
