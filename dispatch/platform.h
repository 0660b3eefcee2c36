// All that the library asks of the operating system. A port writes these anew.

#ifndef FUSENORM_DISPATCH_PLATFORM_H_
#define FUSENORM_DISPATCH_PLATFORM_H_

#include <pthread.h>

#include <cstdint>

namespace fusenorm::internal {

// Unlike std::thread, it reports a failure to start without throwing.
class Thread {
 public:
  // The thread takes none of the process's asynchronous signals.
  bool Start(void* (*function)(void*), void* argument);
  void Join() const;

 private:
  pthread_t handle_{};
};

// The CPU that the calling thread is on, or -1 if that is unknown.
int CurrentCpu();

// If the calling thread is on `cpu` and may run on another, moves it. Its affinity ends unchanged.
void LeaveCpu(int cpu);

// Differs in a forked child.
int64_t ProcessId();

// Each thread has a slot for one block from std::malloc or std::aligned_alloc, which is freed when
// the thread ends. Taking empties the slot. Keeping frees what the slot held.
void* TakeThreadBlock();
void KeepThreadBlock(void* block);

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_PLATFORM_H_
