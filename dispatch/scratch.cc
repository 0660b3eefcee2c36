#include "dispatch/scratch.h"

#include <cstdlib>
#include <new>

#include "dispatch/errors.h"
#include "dispatch/platform.h"

namespace fusenorm::internal {

struct alignas(Scratch::kAlignment) Scratch::Header {
  size_t capacity;
};

Scratch::~Scratch() {
  if (block_ != nullptr) KeepThreadBlock(block_);
}

Status Scratch::Reserve(size_t bytes) {
  if (bytes == 0) return {};
  if (block_ == nullptr) block_ = static_cast<Header*>(TakeThreadBlock());
  if (block_ != nullptr && block_->capacity >= bytes) return {};
  std::free(block_);
  block_ = nullptr;
  if (bytes < SIZE_MAX / 4) {
    // Random crops need a little more or less each time. The margin saves growing again for them,
    // and costs nothing while its pages are untouched.
    const size_t capacity = (2 * bytes + 65536) / kAlignment * kAlignment;
    void* memory = std::aligned_alloc(kAlignment, sizeof(Header) + capacity);
    if (memory != nullptr) block_ = new (memory) Header{capacity};
  }
  if (block_ == nullptr) return OutOfMemory("cannot allocate %zu bytes of scratch memory", bytes);
  return {};
}

uint8_t* Scratch::data() const {
  return block_ == nullptr ? nullptr : reinterpret_cast<uint8_t*>(block_ + 1);
}

}  // namespace fusenorm::internal
