// Runs the code that another family of CPUs would choose.

#ifndef FUSENORM_TESTS_SUPPORT_SCOPED_CPU_FAMILY_H_
#define FUSENORM_TESTS_SUPPORT_SCOPED_CPU_FAMILY_H_

#include "dispatch/runtime/cpu.h"

namespace fusenorm::test {

using internal::CpuFamily;

// Holds until the end of its scope.
class ScopedCpuFamily {
 public:
  explicit ScopedCpuFamily(CpuFamily family) : before_(internal::TunedFamily().exchange(family)) {}
  ~ScopedCpuFamily() { internal::TunedFamily() = before_; }
  ScopedCpuFamily(const ScopedCpuFamily&) = delete;
  ScopedCpuFamily& operator=(const ScopedCpuFamily&) = delete;

 private:
  CpuFamily before_;
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_SUPPORT_SCOPED_CPU_FAMILY_H_
