// All that the library asks of the operating system. Each system has a file that supplies it.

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

// The library's one pointer for each thread, which starts as null. Unlike a thread_local object, it
// still works in destructors that run late, and does not stop the library from being unloaded.
namespace thread_pointer {

// When a thread ends, its pointer goes to `release`, unless it is null.
bool Create(void (*release)(void*));
void Destroy();
void* Get();
bool Set(void* pointer);

}  // namespace thread_pointer

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_PLATFORM_H_
