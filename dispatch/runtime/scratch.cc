#include "dispatch/runtime/scratch.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "dispatch/runtime/errors.h"
#include "dispatch/runtime/platform.h"
#include "dispatch/runtime/thread_block.h"
#include "kernels/numbers.h"

namespace fusenorm::internal {

Scratch::~Scratch() {
  if (block_ == nullptr) return;
  block_->capacity <= kMostKeptBytes ? KeepThreadBlock(block_) : FreeBlock(block_);
}

Scratch::Header* Scratch::Allocate(int64_t capacity) {
  void* block = AllocateBlock(alignof(Header), sizeof(Header) + static_cast<size_t>(capacity));
  return block == nullptr ? nullptr : new (block) Header{capacity};
}

Status Scratch::Reserve(int64_t worker_bytes, int64_t workers, int64_t shared_bytes) {
  constexpr int64_t kMostBytes = PTRDIFF_MAX / 4;
  int64_t bytes = 0;
  if (__builtin_mul_overflow(worker_bytes, workers, &bytes) || bytes > kMostBytes - shared_bytes) {
    return OutOfMemory("cannot allocate %" PRId64 " bytes of scratch memory for each of %" PRId64
                       " threads",
                       worker_bytes, workers);
  }
  bytes += shared_bytes;
  if (bytes == 0) return {};

  block_ = static_cast<Header*>(TakeThreadBlock());
  if (block_ == nullptr || block_->capacity < bytes) {
    FreeBlock(block_);
    // Random crops need a little more or less each time, and a margin saves growing again for them.
    const int64_t with_margin = RoundUp(bytes + bytes / 4 + 65536, Arena::kAlignment);
    block_ = bytes < kMostKeptBytes ? Allocate(std::min(with_margin, kMostKeptBytes)) : nullptr;
    if (block_ == nullptr) block_ = Allocate(bytes);
    if (block_ == nullptr) {
      return OutOfMemory("cannot allocate %" PRId64 " bytes of scratch memory", bytes);
    }
  }
  worker_bytes_ = worker_bytes;
  shared_bytes_ = shared_bytes;
#ifdef FUSENORM_POISONS_SCRATCH
  ASAN_UNPOISON_MEMORY_REGION(memory(), bytes);
  std::memset(memory(), 0xFF, static_cast<size_t>(bytes));
  ASAN_POISON_MEMORY_REGION(memory(), block_->capacity);
#endif
  return {};
}

}  // namespace fusenorm::internal
