#include "dispatch/runtime/targets.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "dispatch/runtime/errors.h"
#include "fusenorm/targets.h"

namespace fusenorm {
namespace internal {
namespace {

// Built at first use, so that global constructors may call the library, and trivially destroyed,
// so that global destructors may.
class Selection {
 public:
  static Selection& Get() {
    static Selection selection;
    return selection;
  }

  Span<const TargetInfo> compiled() const { return {compiled_, compiled_count_}; }
  const TargetRow* active() const { return active_.load(std::memory_order_relaxed); }
  const Status& environment_error() const { return environment_error_; }

  Status Select(const char* argument, const char* name) {
    if (name == nullptr) return Invalid("%s is null; expected one of%s", argument, usable_names_);
    for (const TargetRow& row : kTargetRows) {
      if (std::strcmp(row.name, name) != 0) continue;
      if (!kCompiledTargets[row.target] || !row.RunsOn(features_)) {
        return Unsupported("%s is \"%s\", which this %s does not support; expected one of%s",
                           argument, name, kCompiledTargets[row.target] ? "CPU" : "build",
                           usable_names_);
      }
      active_.store(&row, std::memory_order_relaxed);
      return {};
    }
    return Invalid("%s is \"%.64s\", which is unknown; expected one of%s", argument, name,
                   usable_names_);
  }

 private:
  Selection() {
    for (const TargetRow& row : kTargetRows) {
      if (!kCompiledTargets[row.target]) continue;
      compiled_[compiled_count_++] = {row.name, row.RunsOn(features_)};
      if (!row.RunsOn(features_)) continue;
      const size_t used = std::strlen(usable_names_);
      std::snprintf(usable_names_ + used, sizeof(usable_names_) - used, "%s %s",
                    used == 0 ? "" : ",", row.name);
    }
    const char* forced = std::getenv("FUSENORM_TARGET");
    if (forced != nullptr && *forced != '\0') {
      environment_error_ = Select("FUSENORM_TARGET", forced);
    } else {
      active_.store(&BestTarget(features_, kCompiledTargets), std::memory_order_relaxed);
    }
  }

  const CpuFeatures features_ = DetectCpuFeatures();
  TargetInfo compiled_[kTargetCount] = {};
  size_t compiled_count_ = 0;
  char usable_names_[16 * kTargetCount] = {};
  Status environment_error_;
  std::atomic<const TargetRow*> active_{nullptr};
};

}  // namespace

const TargetRow& BestTarget(CpuFeatures features, const PerTarget<bool>& compiled) {
  for (const TargetRow& row : kTargetRows) {
    if (compiled[row.target] && row.RunsOn(features)) return row;
  }
  return kTargetRows[kTargetCount - 1];
}

Result<Target> TargetForCall() {
  const Selection& selection = Selection::Get();
  const TargetRow* row = selection.active();
  if (row == nullptr) return selection.environment_error();
  return row->target;
}

}  // namespace internal

Span<const TargetInfo> Targets() noexcept { return internal::Selection::Get().compiled(); }

const char* ActiveTarget() noexcept {
  const internal::TargetRow* row = internal::Selection::Get().active();
  return row == nullptr ? "" : row->name;
}

Status SetTarget(const char* name) noexcept {
  return internal::Selection::Get().Select("target", name);
}

}  // namespace fusenorm
