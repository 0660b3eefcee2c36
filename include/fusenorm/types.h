// The plain types that both kernel families use.

#ifndef FUSENORM_INCLUDE_FUSENORM_TYPES_H_
#define FUSENORM_INCLUDE_FUSENORM_TYPES_H_

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>

namespace fusenorm {

// The element type of a tensor. kU8 and kI8 are for images only.
enum class DType { kF32, kF16, kBF16, kU8, kI8 };

// kNC4HW4 is [N][ceil(C/4)][spatial][4]. Its unused channels get +0, or if quantized the zero
// point.
enum class Layout { kNCHW, kNHWC, kNC4HW4 };

// The caller's memory, aligned to its element type.
struct ConstBuffer {
  const void* data = nullptr;
  size_t bytes = 0;
};

struct Buffer {
  void* data = nullptr;
  size_t bytes = 0;

  constexpr operator ConstBuffer() const noexcept { return {data, bytes}; }
};

// A view of the caller's elements. Arrays and contiguous containers convert to it, and so does a
// braced list given as an argument.
template <typename T>
class Span {
  template <typename Container>
  using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<Container&>()))>;

 public:
  constexpr Span() noexcept = default;
  constexpr Span(T* data, size_t size) noexcept : data_(data), size_(size) {}

  template <typename Container,
            typename = std::enable_if_t<std::is_convertible_v<ElementOf<Container> (*)[], T (*)[]>>>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): it copies a Span correctly too
  constexpr Span(Container&& container) noexcept
      : Span(std::data(container), std::size(container)) {}

  template <typename U = T, typename = std::enable_if_t<std::is_const_v<U>>>
  constexpr Span(std::initializer_list<std::remove_const_t<T>> list) noexcept
      : Span(list.begin(), list.size()) {}

  constexpr T* data() const noexcept { return data_; }
  constexpr size_t size() const noexcept { return size_; }
  constexpr bool empty() const noexcept { return size_ == 0; }
  constexpr T* begin() const noexcept { return data_; }
  constexpr T* end() const noexcept { return data_ + size_; }
  constexpr T& operator[](size_t index) const noexcept { return data_[index]; }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace fusenorm

#endif  // FUSENORM_INCLUDE_FUSENORM_TYPES_H_
