// The argument checks that both kernel families make. `name` is the argument's name.

#ifndef FUSENORM_DISPATCH_RUNTIME_CHECKS_H_
#define FUSENORM_DISPATCH_RUNTIME_CHECKS_H_

#include <cstddef>
#include <cstdint>

#include "dispatch/runtime/errors.h"
#include "fusenorm/types.h"

namespace fusenorm::internal {

// Each public enum has a NameOf, which spells a value as users do, or gives null for a number that
// is none of its values.
const char* NameOf(DType dtype);
const char* NameOf(Layout layout);

// `choices` lists the enum's values for the message.
template <typename Enum>
Status CheckEnum(const char* name, Enum value, const char* (*name_of)(Enum), const char* choices) {
  if (name_of(value) != nullptr) return {};
  return Invalid("%s is %d; expected %s", name, static_cast<int>(value), choices);
}

// Refuses kU8 and kI8 too.
Status CheckFloatType(const char* name, DType dtype);
Status CheckLayout(Layout layout);

// The buffer holds at least `bytes`, and unless that is 0, is not null and is aligned.
Status CheckBuffer(const char* name, ConstBuffer buffer, size_t bytes, size_t alignment);

inline bool Overlap(ConstBuffer a, ConstBuffer b) {
  const auto a_begin = reinterpret_cast<uintptr_t>(a.data);
  const auto b_begin = reinterpret_cast<uintptr_t>(b.data);
  if (a.bytes == 0 || b.bytes == 0) return false;
  return a_begin <= b_begin ? b_begin - a_begin < a.bytes : a_begin - b_begin < b.bytes;
}

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_CHECKS_H_
