// All that the library asks of the operating system. A port adds a file like platform_posix.cc.

#ifndef FUSENORM_DISPATCH_RUNTIME_PLATFORM_H_
#define FUSENORM_DISPATCH_RUNTIME_PLATFORM_H_

#include <cstddef>
#include <cstdint>

namespace fusenorm::internal {

// Unlike std::thread, it reports a failure to start without throwing.
class Thread {
 public:
  // The thread takes none of the process's asynchronous signals.
  bool Start(void* (*function)(void*), void* argument);
  void Join() const;

 private:
  uintptr_t handle_ = 0;
};

// The CPU that the calling thread is on, or -1 if that is unknown.
int CurrentCpu();

// If the calling thread is on `cpu` and may run on another, moves it. Its affinity ends unchanged.
void LeaveCpu(int cpu);

// Differs in a forked child.
int64_t ProcessId();

// Null if there is no memory. `bytes` is a multiple of `alignment`.
void* AllocateBlock(size_t alignment, size_t bytes);
void FreeBlock(void* block);

// Each thread can keep one such block, which is freed when the thread ends or the library is
// unloaded. Taking gives it back, or null. Keeping frees the block that the thread had.
void* TakeThreadBlock();
void KeepThreadBlock(void* block);

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_PLATFORM_H_
