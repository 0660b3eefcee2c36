// What every function of the C API does: report a Status, and check pointers and the sizes of
// structs.

#ifndef FUSENORM_DISPATCH_C_CALLS_H_
#define FUSENORM_DISPATCH_C_CALLS_H_

#include <cstddef>
#include <cstdio>
#include <cstring>
#include <exception>

#include "dispatch/runtime/errors.h"
#include "fusenorm/c.h"
#include "fusenorm/fusenorm.h"

struct fusenorm_pool {  // NOLINT(readability-identifier-naming)
  fusenorm::ThreadPool threads;
};

namespace fusenorm::internal::c {

// The C constants have the values of the C++ enums, which the library itself checks.
template <typename Enum>
constexpr bool Is(int constant, Enum value) {
  return constant == static_cast<int>(value);
}
static_assert(Is(FUSENORM_OUT_OF_MEMORY, StatusCode::kOutOfMemory) && Is(FUSENORM_I8, DType::kI8) &&
              Is(FUSENORM_NC4HW4, Layout::kNC4HW4) && Is(FUSENORM_LANCZOS, Filter::kLanczos) &&
              Is(FUSENORM_ROUND_AS_HUGGING_FACE, Rounding::kHuggingFace) &&
              Is(FUSENORM_PAD_SYMMETRIC, PaddingMode::kSymmetric) &&
              Is(FUSENORM_BGRA, PixelFormat::kBGRA) && Is(FUSENORM_BT709, YuvMatrix::kBt709) &&
              Is(FUSENORM_NO_SCALING, Scaling::kNone) &&
              Is(FUSENORM_PYTORCH_LEGACY_NEAREST, Resampling::kPyTorchLegacyNearest) &&
              Is(FUSENORM_RELU, Activation::kRelu));

// Runs `body`, which returns a Status. The C++ API's arguments hold vectors, which may throw.
template <typename Body>
fusenorm_status Report(fusenorm_error* error, const Body& body) noexcept {
  Status status;
  try {
    status = body();
  } catch (const std::exception&) {
    status = OutOfMemory("cannot allocate memory for the call's arguments");
  }
  if (error != nullptr && !status.ok())
    std::snprintf(error->message, sizeof error->message, "%s", status.message());
  return static_cast<fusenorm_status>(status.code());
}

inline Status CheckPointer(const char* name, const void* pointer) {
  return pointer != nullptr ? Status() : Invalid("%s is null", name);
}

// A struct's size in version 0.1. None ends in padding, so each new field changes its size.
template <typename Struct>
inline constexpr size_t kEarlierSize = sizeof(Struct);
template <>
inline constexpr size_t kEarlierSize<fusenorm_step> = offsetof(fusenorm_step, min_pixels);
template <>
inline constexpr size_t kEarlierSize<fusenorm_options> = offsetof(fusenorm_options, scaling);
template <>
inline constexpr size_t kEarlierSize<fusenorm_image> = offsetof(fusenorm_image, stored_height);
template <>
inline constexpr size_t kEarlierSize<fusenorm_output> = offsetof(fusenorm_output, patch_side);

template <typename Struct>
Status CheckStructSize(const char* name, size_t given) {
  if (given == sizeof(Struct) || given == kEarlierSize<Struct>) return {};
  return Invalid(
      "%s has a struct_size of %zu, which this version does not know; expected %zu, from "
      "its _init function",
      name, given, sizeof(Struct));
}

template <typename Struct>
Status CheckStruct(const char* name, const Struct* given) {
  FUSENORM_RETURN_IF_ERROR(CheckPointer(name, given));
  return CheckStructSize<Struct>(name, given->struct_size);
}

// Entry `index` of an array, which may be of an earlier version's structs. The fields that those
// lack are 0, which must always mean what the earlier version did.
template <typename Struct>
Result<Struct> Read(const char* name, const Struct* array, size_t index = 0) {
  FUSENORM_RETURN_IF_ERROR(CheckStruct(name, array));
  const size_t size = array->struct_size;
  Struct entry = {};
  std::memcpy(&entry, reinterpret_cast<const char*>(array) + index * size, size);
  if (entry.struct_size == size) return entry;
  return Invalid("%s has a struct_size of %zu; expected the first one's, %zu", name,
                 entry.struct_size, size);
}

// The body of an _init function. `set_defaults` gets a struct of zeros, and returns a Status.
template <typename Struct, typename SetDefaults>
fusenorm_status Init(const char* name, Struct* to, size_t struct_size, fusenorm_error* error,
                     const SetDefaults& set_defaults) {
  return Report(error, [&] {
    FUSENORM_RETURN_IF_ERROR(CheckPointer(name, to));
    FUSENORM_RETURN_IF_ERROR(CheckStructSize<Struct>(name, struct_size));
    Struct defaults = {};
    defaults.struct_size = struct_size;
    FUSENORM_RETURN_IF_ERROR(set_defaults(defaults));
    std::memcpy(to, &defaults, struct_size);
    return Status();
  });
}

inline Buffer BufferOf(fusenorm_buffer buffer) { return {buffer.data, buffer.bytes}; }
inline ConstBuffer BufferOf(fusenorm_const_buffer buffer) { return {buffer.data, buffer.bytes}; }

template <typename Element>
Result<Span<Element>> ElementsOf(const char* name, fusenorm_buffer buffer) {
  if (buffer.bytes % sizeof(Element) == 0)
    return Span<Element>(static_cast<Element*>(buffer.data), buffer.bytes / sizeof(Element));
  return Invalid("%s has %zu bytes; expected a multiple of %zu", name, buffer.bytes,
                 sizeof(Element));
}

inline Executor* ExecutorOf(fusenorm_pool* pool) {
  return pool != nullptr ? &pool->threads : nullptr;
}

}  // namespace fusenorm::internal::c

#endif  // FUSENORM_DISPATCH_C_CALLS_H_
