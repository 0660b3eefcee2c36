// Gives slabs and panels to threads.

#ifndef FUSENORM_DISPATCH_GROUP_NORM_SCHEDULE_H_
#define FUSENORM_DISPATCH_GROUP_NORM_SCHEDULE_H_

#include <algorithm>
#include <cstdint>

#include "dispatch/group_norm/plan.h"

namespace fusenorm::internal::group_norm {

// Calls body(worker, units, executor) on intervals that cover `units`, each unit being a slab of
// one or more samples. Threads take whole units, which keeps a slab in one core's cache, and get no
// executor. A few large units that would leave some threads idle come last instead, with the
// executor to share their panels out on.
template <typename Body>
void ForEachSlab(const Plan& plan, Interval units, Executor* executor, const Body& body) {
  if (plan.workers == 1) return body(0, units, nullptr);

  const int64_t slab_elements = plan.most_slab_groups * plan.problem.GroupElements();
  const int64_t panels =
      plan.period == Panel::kRows ? plan.partial_sums : slab_elements / kPanelElements;
  int64_t left_over = units.size() / 8 < plan.workers ? units.size() % plan.workers : 0;
  if (panels < 2 * left_over || plan.problem.spatial == 1) left_over = 0;

  ForEachShare(executor, plan.workers, {units.begin, units.end - left_over},
               [&](int64_t worker, Interval share) { body(worker, share, nullptr); });
  if (left_over != 0) body(0, Interval{units.end - left_over, units.end}, executor);
}

// Cuts `whole` into panels, and calls body(panel, number) on each. The panels that a column runs
// through are numbered from 0, so the number says which of the column's partial sums is the
// panel's.
template <typename Body>
void ForEachPanel(const Plan& plan, const Panel& whole, Executor* executor, const Body& body) {
  const bool rows = whole.period == Panel::kRows;
  if (rows ? whole.lines <= plan.panel_rows
           : whole.length <= kPanelElements && executor == nullptr) {
    return body(whole, 0);
  }
  const int64_t lines = rows ? plan.panel_rows : DivideUp(kPanelElements, whole.length);
  const int64_t across = rows ? 1 : DivideUp(whole.length, kPanelElements);
  const Interval panels{0, DivideUp(whole.lines, lines) * across};
  const int64_t workers = executor == nullptr ? 1 : plan.workers;
  ForEachShare(executor, workers, panels, [&](int64_t /*worker*/, Interval share) {
    for (int64_t index = share.begin; index < share.end; ++index) {
      const int64_t top = index / across * lines;
      const int64_t left = index % across * kPanelElements;
      Panel panel = whole.Lines(top, std::min(top + lines, whole.lines));
      panel.start += left;
      if (!rows) panel.length = std::min(kPanelElements, whole.length - left);
      body(panel, rows ? index : index % across);
    }
  });
}

}  // namespace fusenorm::internal::group_norm

#endif  // FUSENORM_DISPATCH_GROUP_NORM_SCHEDULE_H_
