// The floating-point modes that a caller may be in.

#ifndef FUSENORM_TESTS_SUPPORT_FLOAT_MODES_H_
#define FUSENORM_TESTS_SUPPORT_FLOAT_MODES_H_

#include <cfenv>
#include <cstdint>

namespace fusenorm::test {

// kTrapping raises SIGFPE for any exception, inexact results too. A CPU that lacks it or
// kFlushToZero stays in the default mode.
enum class FloatMode { kUpward, kDownward, kTowardZero, kFlushToZero, kTrapping };

inline constexpr FloatMode kFloatModes[] = {FloatMode::kUpward, FloatMode::kDownward,
                                            FloatMode::kTowardZero, FloatMode::kFlushToZero,
                                            FloatMode::kTrapping};

// Threads that start within its scope inherit the mode.
class ScopedFloatMode {
 public:
  explicit ScopedFloatMode(FloatMode mode);
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;
  ~ScopedFloatMode();

  // Whether the thread is still in the mode.
  bool Holds() const;

 private:
  std::fenv_t before_;
  uint64_t controls_;
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_SUPPORT_FLOAT_MODES_H_
