// Pages of memory and their faults. Each operating system has a file that supplies these.

#ifndef FUSENORM_TESTS_SUPPORT_PAGES_H_
#define FUSENORM_TESTS_SUPPORT_PAGES_H_

#include <cstddef>
#include <cstdint>

namespace fusenorm::test {

int64_t PageBytes();

// They start closed. Null on failure.
uint8_t* MapPages(size_t bytes);
void UnmapPages(uint8_t* pages, size_t bytes);

// Touching a closed page faults. False on failure.
bool OpenPages(uint8_t* pages, size_t bytes);
bool ClosePages(uint8_t* pages, size_t bytes);

// Until it is replaced by null, `handler` gets the address of each fault. If it returns true, the
// access is made again; if not, the fault is reported as usual.
void HandleFaults(bool (*handler)(uint8_t* address));

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_SUPPORT_PAGES_H_
