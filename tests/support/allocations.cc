#include "tests/support/allocations.h"

#include <atomic>
#include <cerrno>
#include <new>
#include <thread>

namespace fusenorm::test {
namespace {

std::atomic<int64_t> count{0};
std::atomic<int64_t> limit{INT64_MAX};
std::atomic<size_t> total{0};
std::atomic<size_t> byte_limit{SIZE_MAX};
std::atomic<size_t> largest{0};

bool Grant(size_t bytes) {
  total += bytes;
  if (count++ >= limit || bytes > byte_limit) return false;
  for (size_t known = largest; known < bytes && !largest.compare_exchange_weak(known, bytes);) {
  }
  return true;
}

}  // namespace

Allocations AllocationsOf(const std::function<void()>& call, int64_t allowed, size_t most_bytes) {
  count = 0;
  total = 0;
  largest = 0;
  limit = allowed;
  byte_limit = most_bytes;
  call();
  limit = INT64_MAX;
  byte_limit = SIZE_MAX;
  return {count, total, largest};
}

Allocations ColdAllocationsOf(const std::function<void()>& call, int64_t allowed,
                              size_t most_bytes) {
  Allocations allocations;
  std::thread([&] { allocations = AllocationsOf(call, allowed, most_bytes); }).join();
  return allocations;
}

}  // namespace fusenorm::test

#define WRAP(Result, name, parameters, arguments, refusal)                     \
  extern "C" Result __real_##name parameters;                                  \
  extern "C" [[gnu::used]] Result __wrap_##name parameters {                   \
    return fusenorm::test::Grant(bytes) ? __real_##name arguments : (refusal); \
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
WRAP(void*, malloc, (size_t bytes), (bytes), nullptr)
WRAP(void*, calloc, (size_t n, size_t bytes), (n, bytes), nullptr)
WRAP(void*, realloc, (void* old, size_t bytes), (old, bytes), nullptr)
WRAP(void*, aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes), nullptr)
WRAP(int, posix_memalign, (void** to, size_t alignment, size_t bytes), (to, alignment, bytes),
     ENOMEM)
// The forms of operator new.
WRAP(void*, _Znwm, (size_t bytes), (bytes), throw std::bad_alloc())
WRAP(void*, _Znam, (size_t bytes), (bytes), throw std::bad_alloc())
WRAP(void*, _ZnwmSt11align_val_t, (size_t bytes, size_t alignment), (bytes, alignment),
     throw std::bad_alloc())
WRAP(void*, _ZnwmRKSt9nothrow_t, (size_t bytes, const void* tag), (bytes, tag), nullptr)
// NOLINTEND(bugprone-macro-parentheses)
