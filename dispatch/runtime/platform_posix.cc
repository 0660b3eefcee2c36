// For Linux and macOS.

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <initializer_list>

#include "dispatch/runtime/platform.h"
#include "kernels/numbers.h"

namespace fusenorm::internal {
namespace {

pthread_key_t key;

}  // namespace

bool Thread::Start(void* (*function)(void*), void* argument) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPROF}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t handle{};
  const bool started = pthread_create(&handle, nullptr, function, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  handle_ = BitsAs<uintptr_t>(handle);
  return started;
}

void Thread::Join() const { pthread_join(BitsAs<pthread_t>(handle_), nullptr); }

#if defined(__linux__)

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

#else

int CurrentCpu() { return -1; }
void LeaveCpu(int /*cpu*/) {}

#endif

int64_t ProcessId() { return getpid(); }

void* AllocateBlock(size_t alignment, size_t bytes) { return std::aligned_alloc(alignment, bytes); }
void FreeBlock(void* block) { std::free(block); }

bool thread_pointer::Create(void (*release)(void*)) {
  return pthread_key_create(&key, release) == 0;
}
void thread_pointer::Destroy() { pthread_key_delete(key); }
void* thread_pointer::Get() { return pthread_getspecific(key); }
bool thread_pointer::Set(void* pointer) { return pthread_setspecific(key, pointer) == 0; }

}  // namespace fusenorm::internal
