// Builds a Status from a printf format. A message names the argument, its value and what was
// expected.

#ifndef FUSENORM_DISPATCH_RUNTIME_ERRORS_H_
#define FUSENORM_DISPATCH_RUNTIME_ERRORS_H_

#include <cinttypes>

#include "fusenorm/status.h"

// To MinGW's GCC, "printf" is Microsoft's old dialect, though C++ programs get the standard one.
#if defined(__MINGW32__) && !defined(__clang__)
#define FUSENORM_PRINTF gnu_printf
#else
#define FUSENORM_PRINTF printf
#endif

#define FUSENORM_RETURN_IF_ERROR(call)                                            \
  do {                                                                            \
    if (const ::fusenorm::Status status_ = (call); !status_.ok()) return status_; \
  } while (false)

namespace fusenorm::internal {

[[gnu::cold, gnu::format(FUSENORM_PRINTF, 1, 2)]] Status Invalid(const char* format, ...);
[[gnu::cold, gnu::format(FUSENORM_PRINTF, 1, 2)]] Status Unsupported(const char* format, ...);
[[gnu::cold, gnu::format(FUSENORM_PRINTF, 1, 2)]] Status OutOfMemory(const char* format, ...);

// `error`, with the formatted place and a colon before its message.
[[gnu::cold, gnu::format(FUSENORM_PRINTF, 2, 3)]] Status At(const Status& error, const char* format,
                                                            ...);

}  // namespace fusenorm::internal

#endif  // FUSENORM_DISPATCH_RUNTIME_ERRORS_H_
