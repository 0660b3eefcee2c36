// A view of a NumPy array or of a tensor, whatever its strides.

#ifndef FUSENORM_PYTHON_SRC_ARRAY_H_
#define FUSENORM_PYTHON_SRC_ARRAY_H_

#include <nanobind/ndarray.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "arguments.h"

namespace fusenorm::python {

using Element = nb::dlpack::dtype;

// kFill is to write an array that has just been allocated, which needs fewer checks.
enum class Use { kRead, kWrite, kFill };

struct Axis {
  int64_t size;
  int64_t stride;  // in bytes
};

using Shape = std::vector<int64_t>;

Element ElementOf(DType type);
std::string NameOf(Element element);
std::string ToString(const Shape& shape);
nb::tuple ToPython(const Shape& shape);

// The const methods need no GIL, except for those that raise or make a message.
struct Array {
  // `object` is a NumPy array, a tensor, or a tensor's DLPack capsule. Raises if it has so many
  // elements that a count of its bytes might overflow, as a broadcast array can.
  Array(nb::handle object, const char* argument, Use use = Use::kRead);

  size_t rank() const { return axes.size(); }
  size_t bytes() const;
  Shape shape() const;
  std::string TypeName() const;
  bool IsAligned() const;
  bool IsContiguous() const;

  void RequireElement(Element expected) const;
  void RequireShape(Span<const int64_t> expected) const;
  void RequireWritable() const;  // and aligned
  // The memory to write to. Raises unless it is writable, aligned and contiguous.
  Buffer Destination() const;

  // Moves one axis to the end.
  void MoveToEnd(size_t axis);

  const char* name;
  nb::object owner;
  std::byte* data = nullptr;
  std::vector<Axis> axes;
  Element element;  // of no bits if DLPack has no such type
  int64_t item_bytes = 0;
  bool is_writable = true;
  bool is_tensor = false;
};

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_ARRAY_H_
