#include "dispatch/platform.h"

#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <initializer_list>

namespace fusenorm::internal {
namespace {

// A key, unlike a thread_local object, still works in destructors that run late. Its destructor is
// the C library's, so it stays valid after a shared library that holds this code is unloaded.
struct BlockSlot {
  pthread_key_t key{};
  const bool usable = pthread_key_create(&key, std::free) == 0;

  static const BlockSlot& Get() {
    static const BlockSlot slot;
    return slot;
  }
};

}  // namespace

bool Thread::Start(void* (*function)(void*), void* argument) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPROF}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const bool started = pthread_create(&handle_, nullptr, function, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

void Thread::Join() const { pthread_join(handle_, nullptr); }

int CurrentCpu() { return sched_getcpu(); }

void LeaveCpu(int cpu) {
  if (cpu < 0 || cpu >= CPU_SETSIZE || CurrentCpu() != cpu) return;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0 || CPU_COUNT(&allowed) < 2) return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (sched_setaffinity(0, sizeof(others), &others) == 0) {
    sched_setaffinity(0, sizeof(allowed), &allowed);
  }
}

int64_t ProcessId() { return getpid(); }

void* TakeThreadBlock() {
  const BlockSlot& slot = BlockSlot::Get();
  void* block = slot.usable ? pthread_getspecific(slot.key) : nullptr;
  if (block != nullptr) pthread_setspecific(slot.key, nullptr);
  return block;
}

void KeepThreadBlock(void* block) {
  const BlockSlot& slot = BlockSlot::Get();
  std::free(TakeThreadBlock());
  if (!slot.usable || pthread_setspecific(slot.key, block) != 0) std::free(block);
}

}  // namespace fusenorm::internal
