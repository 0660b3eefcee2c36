// Counts allocations, and makes them fail. The linker's --wrap sends them here, which works in
// static programs and under sanitizers too. So these tests are a program of their own.

#ifndef FUSENORM_TESTS_SUPPORT_ALLOCATIONS_H_
#define FUSENORM_TESTS_SUPPORT_ALLOCATIONS_H_

#include <cstddef>
#include <cstdint>
#include <functional>

namespace fusenorm::test {

struct Allocations {
  int64_t count = 0;  // failed ones too
  size_t bytes = 0;
  size_t largest = 0;  // of those that succeeded
};

// What all threads ask for while `call` runs. All but the first `allowed` fail, and so do
// those of more than `most_bytes`.
Allocations AllocationsOf(const std::function<void()>& call, int64_t allowed = INT64_MAX,
                          size_t most_bytes = SIZE_MAX);

// The same on a new thread, which has no scratch memory yet.
Allocations ColdAllocationsOf(const std::function<void()>& call, int64_t allowed = INT64_MAX,
                              size_t most_bytes = SIZE_MAX);

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_SUPPORT_ALLOCATIONS_H_
