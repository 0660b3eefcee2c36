#include "dispatch/checks.h"

namespace fusenorm::internal {

Status CheckFloatType(const char* name, DType dtype) {
  if (dtype == DType::kU8) {
    return Invalid("%s is kU8, which only a Pipeline gives; expected kF32, kF16 or kBF16", name);
  }
  return CheckEnum(name, dtype, DType::kBF16, "kF32, kF16 or kBF16");
}

Status CheckLayout(Layout layout) {
  return CheckEnum("layout", layout, Layout::kNC4HW4, "kNCHW, kNHWC or kNC4HW4");
}

Status CheckBuffer(const char* name, ConstBuffer buffer, size_t bytes, size_t alignment) {
  if (bytes == 0) return {};
  const auto address = reinterpret_cast<uintptr_t>(buffer.data);
  if (address == 0) return Invalid("%s is null; expected a buffer of %zu bytes", name, bytes);
  if (buffer.bytes < bytes) {
    return Invalid("%s has %zu bytes; expected %zu", name, buffer.bytes, bytes);
  }
  if ((address & (alignment - 1)) != 0) {
    return Invalid("%s is at %p; expected an address aligned to its %zu-byte elements", name,
                   buffer.data, alignment);
  }
  if (address > UINTPTR_MAX - bytes) {
    return Invalid("%s is at %p, where %zu bytes overflow the address space", name, buffer.data,
                   bytes);
  }
  return {};
}

}  // namespace fusenorm::internal
