#include "tests/support/float_modes.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace fusenorm::test {
namespace {

#if defined(__x86_64__)
uint64_t Controls() { return _mm_getcsr() & ~uint32_t{_MM_EXCEPT_MASK}; }
void FlushToZero() {
  constexpr uint32_t kDenormalsAreZero = 0x40;
  _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | kDenormalsAreZero);
}
void Trap() { _mm_setcsr(Controls() & ~uint32_t{_MM_MASK_MASK}); }
#elif defined(__aarch64__)
uint64_t Controls() {
  uint64_t fpcr;
  asm volatile("mrs %0, fpcr" : "=r"(fpcr));
  return fpcr;
}
void FlushToZero() { asm volatile("msr fpcr, %0" : : "r"(Controls() | 1 << 24)); }
void Trap() {}
#else
uint64_t Controls() { return std::fegetround(); }
void FlushToZero() {}
void Trap() {}
#endif

}  // namespace

ScopedFloatMode::ScopedFloatMode(FloatMode mode) {
  std::fegetenv(&before_);
  if (mode == FloatMode::kUpward) std::fesetround(FE_UPWARD);
  if (mode == FloatMode::kDownward) std::fesetround(FE_DOWNWARD);
  if (mode == FloatMode::kTowardZero) std::fesetround(FE_TOWARDZERO);
  if (mode == FloatMode::kFlushToZero) FlushToZero();
  if (mode == FloatMode::kTrapping) Trap();
  controls_ = Controls();
}

ScopedFloatMode::~ScopedFloatMode() { std::fesetenv(&before_); }

bool ScopedFloatMode::Holds() const { return Controls() == controls_; }

}  // namespace fusenorm::test
