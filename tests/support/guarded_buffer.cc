#include "tests/support/guarded_buffer.h"

#include <cstdio>
#include <cstdlib>

namespace fusenorm::test {

GuardedBuffer::GuardedBuffer(size_t least_bytes)
    : page_(static_cast<size_t>(PageBytes())), bytes_((least_bytes / page_ + 1) * page_) {
  if (uint8_t* mapped = MapPages(bytes_ + 2 * page_)) begin_ = mapped + page_;
  if (begin_ == nullptr || !OpenPages(begin_, bytes_)) {
    std::perror("cannot map a guarded buffer");
    std::abort();
  }
}

GuardedBuffer::~GuardedBuffer() { UnmapPages(begin_ - page_, bytes_ + 2 * page_); }

}  // namespace fusenorm::test
