#include "tests/support/watched_pages.h"

#include <gtest/gtest.h>

namespace fusenorm::test {
namespace {

WatchedPages* watched = nullptr;

}  // namespace

WatchedPages::WatchedPages(int64_t pages)
    : page_bytes_(PageBytes()), memory_(pages * page_bytes_ - 1) {
  EXPECT_TRUE(ClosePages(memory_.begin(), pages * page_bytes_));
  watched = this;
  HandleFaults(&OnFault);
}

WatchedPages::~WatchedPages() { HandleFaults(nullptr); }

bool WatchedPages::OnFault(uint8_t* address) {
  WatchedPages& self = *watched;
  uint8_t* const page = address - reinterpret_cast<uintptr_t>(address) % self.page_bytes_;
  if (page < self.memory_.begin() || page >= self.memory_.end()) return false;
  uint8_t*& oldest = self.open_[self.visits_ % kOpenPages];
  if (oldest != nullptr) ClosePages(oldest, self.page_bytes_);
  self.visits_ = self.visits_ + 1;
  return OpenPages(oldest = page, self.page_bytes_);
}

}  // namespace fusenorm::test
