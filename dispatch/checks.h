// The argument checks that both kernel families make. `name` is the argument's name.

#ifndef FUSENORM_DISPATCH_CHECKS_H_
#define FUSENORM_DISPATCH_CHECKS_H_

#include <cstddef>
#include <cstdint>

#include "dispatch/errors.h"
#include "fusenorm/types.h"

namespace fusenorm::internal {

// For enums whose values run from 0 to `last`. `choices` lists them for the message.
template <typename Enum>
Status CheckEnum(const char* name, Enum value, Enum last, const char* choices) {
  if (static_cast<unsigned>(value) <= static_cast<unsigned>(last)) return {};
  return Invalid("%s is %d; expected %s", name, static_cast<int>(value), choices);
}

// Refuses kU8 too.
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

#endif  // FUSENORM_DISPATCH_CHECKS_H_
