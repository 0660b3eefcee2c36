#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <initializer_list>

#include "dispatch/runtime/platform.h"
#include "kernels/numbers.h"

namespace fusenorm::internal {
namespace {

// Where one thread keeps its block. The slots lie in one table, and not in the threads' own
// storage, so that unloading the library can free the blocks of threads that live on.
struct alignas(64) Slot {
  std::atomic<void*> block;
  std::atomic<bool> is_claimed;
};

// They are claimed from the first on. Threads beyond these keep nothing between their calls.
Slot slots[4096];
std::atomic<int> slots_used;

// The key leads from a thread to its slot. Unlike a thread_local object, it still works in
// destructors that run late, and does not stop the library from being unloaded.
pthread_key_t key;
std::atomic<bool> has_key;

void ReleaseSlot(void* erased) {
  Slot& slot = *static_cast<Slot*>(erased);
  FreeBlock(slot.block.exchange(nullptr));
  slot.is_claimed = false;
}

// Its destructor runs when the library is unloaded or the program ends. Later calls still work.
struct KeyOwner {
  KeyOwner() { has_key = pthread_key_create(&key, ReleaseSlot) == 0; }
  ~KeyOwner() {
    if (has_key.exchange(false)) pthread_key_delete(key);
    for (int i = 0; i < slots_used; ++i) FreeBlock(slots[i].block.exchange(nullptr));
  }
};

// The calling thread's slot, or null if it cannot have one.
Slot* OwnSlot() {
  static const KeyOwner owner;
  if (!has_key) return nullptr;
  if (void* known = pthread_getspecific(key)) return static_cast<Slot*>(known);
  for (Slot& slot : slots) {
    if (slot.is_claimed || slot.is_claimed.exchange(true)) continue;
    const int count = static_cast<int>(&slot - slots) + 1;
    for (int used = slots_used; used < count && !slots_used.compare_exchange_weak(used, count);) {
    }
    if (pthread_setspecific(key, &slot) == 0) return &slot;
    slot.is_claimed = false;
    break;
  }
  return nullptr;
}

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

void* TakeThreadBlock() {
  Slot* slot = OwnSlot();
  return slot == nullptr ? nullptr : slot->block.exchange(nullptr);
}

void KeepThreadBlock(void* block) {
  Slot* slot = OwnSlot();
  FreeBlock(slot == nullptr ? block : slot->block.exchange(block));
}

}  // namespace fusenorm::internal
