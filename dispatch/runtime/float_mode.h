// Results must not depend on the caller's rounding, flush-to-zero or trapping modes.

#ifndef FUSENORM_DISPATCH_RUNTIME_FLOAT_MODE_H_
#define FUSENORM_DISPATCH_RUNTIME_FLOAT_MODE_H_

#include <cfenv>
#include <cstdint>

namespace fusenorm::internal {

// Puts the thread in IEEE's default mode for as long as it lives. The constructor and destructor
// are opaque calls, so arithmetic that reads its inputs from memory and writes its results to
// memory stays between them.
class DefaultFloatMode {
 public:
  [[gnu::noinline]] DefaultFloatMode();
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  [[gnu::noinline]] ~DefaultFloatMode();

 private:
#if defined(__x86_64__)
  uint32_t callers_;
#elif defined(__aarch64__)
  uint64_t callers_;
#else
  std::fenv_t callers_;
#endif
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_FLOAT_MODE_H_
