// Where an element lies in each layout, worked out without the library's help.

#ifndef FUSENORM_TESTS_GROUP_NORM_INDEXING_H_
#define FUSENORM_TESTS_GROUP_NORM_INDEXING_H_

#include <fusenorm/group_norm.h>

#include <cstdint>

namespace fusenorm::test {

inline int64_t StoredChannels(const GroupNormSpec& spec) {
  return spec.layout == Layout::kNC4HW4 ? (spec.channels + 3) / 4 * 4 : spec.channels;
}

inline int64_t IndexOf(const GroupNormSpec& spec, int64_t n, int64_t c, int64_t s) {
  const int64_t start = n * StoredChannels(spec) * spec.spatial;
  if (spec.layout == Layout::kNCHW) return start + c * spec.spatial + s;
  if (spec.layout == Layout::kNHWC) return start + s * spec.channels + c;
  return start + (c / 4 * spec.spatial + s) * 4 + c % 4;
}

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_GROUP_NORM_INDEXING_H_
