// Runs the code that another family of CPUs would choose.

#ifndef FUSENORM_TESTS_SUPPORT_TUNED_FOR_H_
#define FUSENORM_TESTS_SUPPORT_TUNED_FOR_H_

#include "dispatch/runtime/cpu.h"

namespace fusenorm::test {

using internal::CpuFamily;

// Holds until the end of its scope.
class TunedFor {
 public:
  explicit TunedFor(CpuFamily family) : before_(internal::TunedFamily().exchange(family)) {}
  ~TunedFor() { internal::TunedFamily() = before_; }
  TunedFor(const TunedFor&) = delete;
  TunedFor& operator=(const TunedFor&) = delete;

 private:
  CpuFamily before_;
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_SUPPORT_TUNED_FOR_H_
