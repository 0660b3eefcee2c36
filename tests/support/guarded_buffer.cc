#include "tests/support/guarded_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace fusenorm::test {

GuardedBuffer::GuardedBuffer(size_t least_bytes)
    : page_(static_cast<size_t>(sysconf(_SC_PAGESIZE))), bytes_((least_bytes / page_ + 1) * page_) {
  void* mapped = mmap(nullptr, bytes_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped != MAP_FAILED) begin_ = static_cast<uint8_t*>(mapped) + page_;
  if (begin_ == nullptr || mprotect(begin_, bytes_, PROT_READ | PROT_WRITE) != 0) {
    std::perror("cannot map a guarded buffer");
    std::abort();
  }
}

GuardedBuffer::~GuardedBuffer() { munmap(begin_ - page_, bytes_ + 2 * page_); }

}  // namespace fusenorm::test
