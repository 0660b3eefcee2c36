// Working memory for one call.

#ifndef FUSENORM_DISPATCH_SCRATCH_H_
#define FUSENORM_DISPATCH_SCRATCH_H_

#include <cstddef>
#include <cstdint>

#include "fusenorm/status.h"

namespace fusenorm::internal {

// Borrows the calling thread's block and gives it back, so a warm thread allocates nothing. The
// caller reserves for all its workers before the first write. If the thread enters the library
// again while it waits, as a work-stealing Executor's may, that call gets a block of its own.
class Scratch {
 public:
  static constexpr size_t kAlignment = 64;

  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  // The contents are undefined. Reserving 0 bytes does nothing.
  Status Reserve(size_t bytes);
  uint8_t* data() const;

 private:
  struct Header;
  Header* block_ = nullptr;
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_SCRATCH_H_
