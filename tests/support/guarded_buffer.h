// Memory between two pages that fault when touched.

#ifndef FUSENORM_TESTS_SUPPORT_GUARDED_BUFFER_H_
#define FUSENORM_TESTS_SUPPORT_GUARDED_BUFFER_H_

#include <cstddef>
#include <cstdint>

#include "tests/support/pages.h"

namespace fusenorm::test {

// Mapping is slow, under an emulator above all, so a sweep makes one and reuses it.
class GuardedBuffer {
 public:
  explicit GuardedBuffer(size_t least_bytes);
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  // The byte before begin() faults, and so does the one at end().
  uint8_t* begin() const { return begin_; }
  uint8_t* end() const { return begin_ + bytes_; }

 private:
  size_t page_;
  size_t bytes_;
  uint8_t* begin_ = nullptr;
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_SUPPORT_GUARDED_BUFFER_H_
