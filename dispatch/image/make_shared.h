// std::make_shared for a library that never throws.

#ifndef FUSENORM_DISPATCH_IMAGE_MAKE_SHARED_H_
#define FUSENORM_DISPATCH_IMAGE_MAKE_SHARED_H_

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace fusenorm::internal {

// Hands out one block that was obtained beforehand, so std::allocate_shared cannot fail.
template <typename T>
struct ReservedBlock {
  using value_type = T;

  explicit ReservedBlock(void* memory) : block(memory) {}
  template <typename U>
  ReservedBlock(const ReservedBlock<U>& other) : block(other.block) {}

  T* allocate(size_t /*count*/) { return static_cast<T*>(block); }
  void deallocate(T* memory, size_t /*count*/) { ::operator delete(memory); }
  template <typename U>
  bool operator==(const ReservedBlock<U>& other) const {
    return block == other.block;
  }
  template <typename U>
  bool operator!=(const ReservedBlock<U>& other) const {
    return block != other.block;
  }

  void* block;
};

// Null if there is no memory.
template <typename T, typename... Arguments>
std::shared_ptr<const T> MakeShared(Arguments&&... arguments) {
  static_assert(alignof(T) <= alignof(std::max_align_t));
  constexpr size_t kControlBlockRoom = 128;
  void* block = ::operator new(sizeof(T) + kControlBlockRoom, std::nothrow);
  if (block == nullptr) return nullptr;
  return std::allocate_shared<T>(ReservedBlock<T>(block), std::forward<Arguments>(arguments)...);
}

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_IMAGE_MAKE_SHARED_H_
