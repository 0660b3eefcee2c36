// Builds a Status from a printf format.

#ifndef FUSENORM_JPEG_ERRORS_H_
#define FUSENORM_JPEG_ERRORS_H_

#include <cinttypes>
#include <cstdarg>
#include <cstdio>

#include "fusenorm/status.h"

namespace fusenorm::internal::jpeg {

[[gnu::cold, gnu::format(printf, 2, 3)]] inline Status Error(StatusCode code, const char* format,
                                                             ...) {
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return {code, message};
}

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_ERRORS_H_
