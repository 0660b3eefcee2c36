#include "attributes.h"

#include <vector>

namespace fusenorm::python {

std::optional<Filter> ToFilterOrRandom(nb::handle value, const char* name) {
  // "random" is listed first, and the filters after it.
  const auto filter_at = [](size_t i) { return static_cast<Filter>(i - 1); };
  const size_t place =
      FindName(value, name, [&](size_t i) { return i == 0 ? "random" : FilterName(filter_at(i)); });
  return place == 0 ? std::nullopt : std::optional(filter_at(place));
}

Size ToWidthAndHeight(nb::handle value, const char* name) {
  const std::vector<int64_t> sides = ToVector<int64_t>(value, name, ToInteger);
  if (sides.size() != 1 && sides.size() != 2) {
    RaiseValueError(Mismatch(name, value, "an integer or (width, height)"));
  }
  return {sides.back(), sides.front()};
}

}  // namespace fusenorm::python
