#include "dispatch/runtime/errors.h"

#include <cstdarg>
#include <cstdio>

namespace fusenorm::internal {
namespace {

[[gnu::format(FUSENORM_PRINTF, 2, 0)]] Status Format(StatusCode code, const char* format,
                                                     va_list values) {
  char text[256];
  std::vsnprintf(text, sizeof(text), format, values);
  return {code, text};
}

}  // namespace

Status Invalid(const char* format, ...) {
  va_list values;
  va_start(values, format);
  Status error = Format(StatusCode::kInvalidArgument, format, values);
  va_end(values);
  return error;
}

Status Unsupported(const char* format, ...) {
  va_list values;
  va_start(values, format);
  Status error = Format(StatusCode::kUnsupported, format, values);
  va_end(values);
  return error;
}

Status OutOfMemory(const char* format, ...) {
  va_list values;
  va_start(values, format);
  Status error = Format(StatusCode::kOutOfMemory, format, values);
  va_end(values);
  return error;
}

Status At(const Status& error, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const Status place = Format(error.code(), format, values);
  va_end(values);
  char text[2 * sizeof(Status)];
  std::snprintf(text, sizeof(text), "%s: %s", place.message(), error.message());
  return {error.code(), text};
}

}  // namespace fusenorm::internal
