#include "tests/support/watched_pages.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

namespace fusenorm::test {
namespace {

WatchedPages* watched = nullptr;

}  // namespace

WatchedPages::WatchedPages(int64_t pages)
    : page_bytes_(sysconf(_SC_PAGESIZE)), memory_(pages * page_bytes_ - 1) {
  EXPECT_EQ(mprotect(memory_.begin(), pages * page_bytes_, PROT_NONE), 0);
  watched = this;
  struct sigaction handler = {};
  handler.sa_sigaction = &OnFault;
  handler.sa_flags = SA_SIGINFO;
  EXPECT_EQ(sigaction(SIGSEGV, &handler, &earlier_handler_), 0);
}

WatchedPages::~WatchedPages() { sigaction(SIGSEGV, &earlier_handler_, nullptr); }

void WatchedPages::OnFault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  WatchedPages& self = *watched;
  auto* page = static_cast<uint8_t*>(fault->si_addr);
  page -= reinterpret_cast<uintptr_t>(page) % self.page_bytes_;
  if (page < self.memory_.begin() || page >= self.memory_.end()) {
    // A real fault, which now happens again and is reported as usual.
    sigaction(SIGSEGV, &self.earlier_handler_, nullptr);
    return;
  }
  uint8_t*& oldest = self.open_[self.visits_ % kOpenPages];
  if (oldest != nullptr) mprotect(oldest, self.page_bytes_, PROT_NONE);
  mprotect(oldest = page, self.page_bytes_, PROT_READ);
  self.visits_ = self.visits_ + 1;
}

}  // namespace fusenorm::test
