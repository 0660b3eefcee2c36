// Working memory for one call.
//
// Under AddressSanitizer all of it is poisoned but the arrays that an Arena has handed out, so an
// overrun of any array is reported. It also starts as NaNs there, which show a read of a value that
// was never written.

#ifndef FUSENORM_DISPATCH_RUNTIME_SCRATCH_H_
#define FUSENORM_DISPATCH_RUNTIME_SCRATCH_H_

#include <cstddef>
#include <cstdint>

#include "fusenorm/status.h"

#if defined(__SANITIZE_ADDRESS__)
#define FUSENORM_POISONS_SCRATCH 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define FUSENORM_POISONS_SCRATCH 1
#endif
#endif

#ifdef FUSENORM_POISONS_SCRATCH
#include <sanitizer/asan_interface.h>
#endif

namespace fusenorm::internal {

// Hands out arrays, one after another, each aligned to a cache line. An Arena without memory only
// measures, so one function can both size a layout and lay it out.
class Arena {
 public:
  static constexpr int64_t kAlignment = 64;

  Arena() = default;
  explicit Arena(uint8_t* memory) : memory_(memory) {}

  // Null while measuring. The contents are undefined.
  template <typename T>
  T* Take(int64_t count) {
    const int64_t bytes = count * static_cast<int64_t>(sizeof(T));
    uint8_t* const array = memory_ == nullptr ? nullptr : memory_ + bytes_;
    bytes_ += (bytes + kAlignment - 1) & -kAlignment;
#ifdef FUSENORM_POISONS_SCRATCH
    if (bytes > 0) bytes_ += kAlignment;
    if (array != nullptr) ASAN_UNPOISON_MEMORY_REGION(array, bytes);
#endif
    return reinterpret_cast<T*>(array);
  }

  // How much has been taken.
  int64_t bytes() const { return bytes_; }

 private:
  uint8_t* memory_ = nullptr;
  int64_t bytes_ = 0;
};

// Borrows the calling thread's block of memory and gives it back, so that a warm thread allocates
// nothing. If the thread enters the library again while it waits, as a work-stealing Executor's
// may, that call gets a block of its own.
class Scratch {
 public:
  // A larger block is freed when its call ends.
  static constexpr int64_t kMostKeptBytes = 64'000'000;

  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  // Call it once, before the first write to the output, with sizes that Arenas have measured.
  Status Reserve(int64_t worker_bytes, int64_t workers, int64_t shared_bytes = 0);

  // Each call starts that part over: the arrays taken from it before may no longer be used, unless
  // they are taken again.
  Arena ForWorker(int64_t worker) const {
    return Part(shared_bytes_ + worker * worker_bytes_, worker_bytes_);
  }
  Arena Shared() const { return Part(0, shared_bytes_); }

 private:
  struct alignas(Arena::kAlignment) Header {
    int64_t capacity;  // of the memory after the header
  };

  static Header* Allocate(int64_t capacity);
  uint8_t* memory() const { return reinterpret_cast<uint8_t*>(block_ + 1); }

  Arena Part(int64_t offset, int64_t bytes) const {
    if (bytes == 0) return {};
#ifdef FUSENORM_POISONS_SCRATCH
    ASAN_POISON_MEMORY_REGION(memory() + offset, bytes);
#endif
    return Arena(memory() + offset);
  }

  Header* block_ = nullptr;
  int64_t worker_bytes_ = 0;
  int64_t shared_bytes_ = 0;
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_SCRATCH_H_
