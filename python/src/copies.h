// Dense copies of the inputs whose strides the kernels do not take. Making them needs no GIL.

#ifndef FUSENORM_PYTHON_SRC_COPIES_H_
#define FUSENORM_PYTHON_SRC_COPIES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "array.h"

namespace fusenorm::python {

// Copies items of 2, 4 or 8 bytes into contiguous, aligned memory. No axis may be empty.
void CopyDensely(const std::byte* from, const std::vector<Axis>& axes, int64_t item_bytes, void* to,
                 Executor* executor);

class Copies {
 public:
  explicit Copies(Executor* executor = nullptr) : executor_(executor) {}

  // A floating-point array's own memory where it is aligned and contiguous, or else a copy.
  ConstBuffer Contiguous(const Array& array);
  ConstBuffer Contiguous(const std::optional<Array>& array);

  // Memory for a copy, which lasts as long as this object.
  std::byte* NewBlock(size_t bytes);

 private:
  Executor* executor_;
  std::vector<std::unique_ptr<std::byte[]>> blocks_;
};

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_COPIES_H_
