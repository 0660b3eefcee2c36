#include "dispatch/runtime/checks.h"

namespace fusenorm::internal {

const char* NameOf(DType dtype) {
  switch (dtype) {
    case DType::kF32:
      return "kF32";
    case DType::kF16:
      return "kF16";
    case DType::kBF16:
      return "kBF16";
    case DType::kU8:
      return "kU8";
    case DType::kI8:
      return "kI8";
  }
  return nullptr;
}

const char* NameOf(Layout layout) {
  switch (layout) {
    case Layout::kNCHW:
      return "kNCHW";
    case Layout::kNHWC:
      return "kNHWC";
    case Layout::kNC4HW4:
      return "kNC4HW4";
  }
  return nullptr;
}

Status CheckFloatType(const char* name, DType dtype) {
  if (dtype == DType::kU8 || dtype == DType::kI8) {
    return Invalid("%s is %s, which only a Pipeline gives; expected kF32, kF16 or kBF16", name,
                   NameOf(dtype));
  }
  return CheckEnum(name, dtype, NameOf, "kF32, kF16 or kBF16");
}

Status CheckLayout(Layout layout) {
  return CheckEnum("layout", layout, NameOf, "kNCHW, kNHWC or kNC4HW4");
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
