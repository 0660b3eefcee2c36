#include <malloc.h>
#include <process.h>

#include <new>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "dispatch/runtime/platform.h"

namespace fusenorm::internal {
namespace {

struct ThreadStart {
  void* (*function)(void*);
  void* argument;
};

unsigned __stdcall RunThread(void* erased) {
  const ThreadStart start = *static_cast<ThreadStart*>(erased);
  delete static_cast<ThreadStart*>(erased);
  start.function(start.argument);
  return 0;
}

// Of fiber-local storage, which unlike thread-local storage reports that a thread ends.
DWORD storage_index = FLS_OUT_OF_INDEXES;
void (*release_pointer)(void*) = nullptr;

void WINAPI OnThreadEnd(void* pointer) {
  if (pointer != nullptr) release_pointer(pointer);
}

}  // namespace

bool Thread::Start(void* (*function)(void*), void* argument) {
  auto* start = new (std::nothrow) ThreadStart{function, argument};
  if (start != nullptr) handle_ = _beginthreadex(nullptr, 0, &RunThread, start, 0, nullptr);
  if (handle_ == 0) delete start;
  return handle_ != 0;
}

void Thread::Join() const {
  auto* const thread = reinterpret_cast<HANDLE>(handle_);
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}

int CurrentCpu() { return -1; }
void LeaveCpu(int /*cpu*/) {}

int64_t ProcessId() { return GetCurrentProcessId(); }

void* AllocateBlock(size_t alignment, size_t bytes) { return _aligned_malloc(bytes, alignment); }
void FreeBlock(void* block) { _aligned_free(block); }

bool thread_pointer::Create(void (*release)(void*)) {
  release_pointer = release;
  storage_index = FlsAlloc(&OnThreadEnd);
  return storage_index != FLS_OUT_OF_INDEXES;
}

void thread_pointer::Destroy() { FlsFree(storage_index); }
void* thread_pointer::Get() { return FlsGetValue(storage_index); }
bool thread_pointer::Set(void* pointer) { return FlsSetValue(storage_index, pointer) != 0; }

}  // namespace fusenorm::internal
