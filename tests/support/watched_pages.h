// Memory that counts how often a reader comes to each of its pages, which shows repeated work
// without a clock.

#ifndef FUSENORM_TESTS_SUPPORT_WATCHED_PAGES_H_
#define FUSENORM_TESTS_SUPPORT_WATCHED_PAGES_H_

#include <csignal>
#include <cstdint>

#include "tests/support/guarded_buffer.h"

namespace fusenorm::test {

// The pages hold zeros and fault when read. The handler opens the page, and closes the one that it
// opened kOpenPages faults before. Only one may exist at a time, and only one thread may read it.
class WatchedPages {
 public:
  static constexpr int kOpenPages = 40;

  explicit WatchedPages(int64_t pages);
  ~WatchedPages();

  const uint8_t* data() const { return memory_.begin(); }
  int64_t page_bytes() const { return page_bytes_; }
  int64_t visits() const { return visits_; }

 private:
  static bool OnFault(uint8_t* address);

  int64_t page_bytes_;
  GuardedBuffer memory_;
  uint8_t* open_[kOpenPages] = {};
  volatile sig_atomic_t visits_ = 0;
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_SUPPORT_WATCHED_PAGES_H_
