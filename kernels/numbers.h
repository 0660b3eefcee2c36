// Small helpers on numbers and their bits.

#ifndef FUSENORM_KERNELS_NUMBERS_H_
#define FUSENORM_KERNELS_NUMBERS_H_

#include <cstdint>
#include <cstring>

// Follows a switch that returns for each value of a checked enum. Such a switch has no default, so
// that the build fails there when the enum gains a value.
#define FUSENORM_UNREACHABLE() __builtin_unreachable()

namespace fusenorm::internal {

constexpr int64_t DivideUp(int64_t n, int64_t divisor) { return (n + divisor - 1) / divisor; }
constexpr int64_t RoundUp(int64_t n, int64_t multiple) { return DivideUp(n, multiple) * multiple; }

template <typename To, typename From>
To BitsAs(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_NUMBERS_H_
