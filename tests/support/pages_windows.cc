#include <windows.h>

#include "tests/support/pages.h"

namespace fusenorm::test {
namespace {

bool (*own_handler)(uint8_t*) = nullptr;
void* registration = nullptr;

LONG WINAPI OnException(EXCEPTION_POINTERS* exception) {
  const EXCEPTION_RECORD& record = *exception->ExceptionRecord;
  const bool is_handled = record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION &&
                          own_handler(reinterpret_cast<uint8_t*>(record.ExceptionInformation[1]));
  return is_handled ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

bool Protect(uint8_t* pages, size_t bytes, DWORD access) {
  DWORD before = 0;
  return VirtualProtect(pages, bytes, access, &before) != 0;
}

}  // namespace

int64_t PageBytes() {
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  return system.dwPageSize;
}

uint8_t* MapPages(size_t bytes) {
  return static_cast<uint8_t*>(
      VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_NOACCESS));
}

void UnmapPages(uint8_t* pages, size_t /*bytes*/) { VirtualFree(pages, 0, MEM_RELEASE); }

bool OpenPages(uint8_t* pages, size_t bytes) { return Protect(pages, bytes, PAGE_READWRITE); }
bool ClosePages(uint8_t* pages, size_t bytes) { return Protect(pages, bytes, PAGE_NOACCESS); }

void HandleFaults(bool (*handler)(uint8_t*)) {
  own_handler = handler;
  if (registration != nullptr) RemoveVectoredExceptionHandler(registration);
  registration = handler != nullptr ? AddVectoredExceptionHandler(1, &OnException) : nullptr;
}

}  // namespace fusenorm::test
