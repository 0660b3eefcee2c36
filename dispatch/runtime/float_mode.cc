#include "dispatch/runtime/float_mode.h"

namespace fusenorm::internal {

// Writing the control register is slow, so it is left alone when it already holds the default.
#if defined(__x86_64__)

namespace {

constexpr uint32_t kDefaultMxcsr = 0x1F80;
constexpr uint32_t kExceptionFlags = 0x3F;

bool IsDefault(uint32_t mxcsr) { return (mxcsr & ~kExceptionFlags) == kDefaultMxcsr; }
void Write(uint32_t mxcsr) { asm volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory"); }

}  // namespace

DefaultFloatMode::DefaultFloatMode() : callers_(0) {
  asm volatile("stmxcsr %0" : "=m"(callers_) : : "memory");
  if (!IsDefault(callers_)) Write(kDefaultMxcsr);
}

DefaultFloatMode::~DefaultFloatMode() {
  if (!IsDefault(callers_)) Write(callers_);
}

#elif defined(__aarch64__)

DefaultFloatMode::DefaultFloatMode() : callers_(0) {
  asm volatile("mrs %0, fpcr" : "=r"(callers_) : : "memory");
  if (callers_ != 0) asm volatile("msr fpcr, xzr" : : : "memory");
}

DefaultFloatMode::~DefaultFloatMode() {
  if (callers_ != 0) asm volatile("msr fpcr, %0" : : "r"(callers_) : "memory");
}

#else

DefaultFloatMode::DefaultFloatMode() : callers_() {
  std::fegetenv(&callers_);
  std::fesetenv(FE_DFL_ENV);
}

DefaultFloatMode::~DefaultFloatMode() { std::fesetenv(&callers_); }

#endif

}  // namespace fusenorm::internal
