#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/pages.h"

namespace fusenorm::test {
namespace {

#if defined(__APPLE__)
constexpr int kFault = SIGBUS;
#else
constexpr int kFault = SIGSEGV;
#endif

bool (*own_handler)(uint8_t*) = nullptr;
struct sigaction earlier_action;

void OnFault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  if (!own_handler(static_cast<uint8_t*>(fault->si_addr))) HandleFaults(nullptr);
}

}  // namespace

int64_t PageBytes() { return sysconf(_SC_PAGESIZE); }

uint8_t* MapPages(size_t bytes) {
  void* mapped = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return mapped == MAP_FAILED ? nullptr : static_cast<uint8_t*>(mapped);
}

void UnmapPages(uint8_t* pages, size_t bytes) { munmap(pages, bytes); }

bool OpenPages(uint8_t* pages, size_t bytes) {
  return mprotect(pages, bytes, PROT_READ | PROT_WRITE) == 0;
}

bool ClosePages(uint8_t* pages, size_t bytes) { return mprotect(pages, bytes, PROT_NONE) == 0; }

void HandleFaults(bool (*handler)(uint8_t*)) {
  own_handler = handler;
  struct sigaction action = {};
  action.sa_sigaction = &OnFault;
  action.sa_flags = SA_SIGINFO;
  handler != nullptr ? sigaction(kFault, &action, &earlier_action)
                     : sigaction(kFault, &earlier_action, nullptr);
}

}  // namespace fusenorm::test
