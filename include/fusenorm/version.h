// The library's version.

#ifndef FUSENORM_INCLUDE_FUSENORM_VERSION_H_
#define FUSENORM_INCLUDE_FUSENORM_VERSION_H_

namespace fusenorm {

// "major.minor.patch", of the library that is linked.
const char* Version() noexcept;

}  // namespace fusenorm

#endif  // FUSENORM_INCLUDE_FUSENORM_VERSION_H_
