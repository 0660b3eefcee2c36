// From Python's arguments to the library's, and from a Status to an exception. Arguments arrive as
// plain handles, so that an error can name the one at fault.

#ifndef FUSENORM_PYTHON_SRC_ARGUMENTS_H_
#define FUSENORM_PYTHON_SRC_ARGUMENTS_H_

#include <nanobind/nanobind.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "fusenorm/fusenorm.h"

namespace fusenorm::python {

namespace nb = nanobind;

[[noreturn]] void RaiseValueError(const std::string& message);
[[noreturn]] void RaiseTypeError(const std::string& message);

// str(value).
std::string ToString(nb::handle value);

// "NAME is VALUE, but must be EXPECTED".
std::string Mismatch(const char* name, nb::handle value, const std::string& expected);

nb::object ExceptionOf(StatusCode code, const std::string& message);
void Check(const Status& status);  // raises that

template <typename T>
T Unwrap(Result<T> result) {
  Check(result.status());
  return *std::move(result);
}

bool ToBool(nb::handle value, const char* name);
int64_t ToInteger(nb::handle value, const char* name);
int ToInt(nb::handle value, const char* name);
uint64_t ToUnsigned(nb::handle value, const char* name);
double ToDouble(nb::handle value, const char* name);
Layout ToLayout(nb::handle value);
Orientation ToOrientation(nb::handle value, const char* name);
Range ToRange(nb::handle value, const char* name);
Filter ToFilter(nb::handle value, const char* name);
const char* FilterName(Filter filter);
// Pixel values: a tuple of them, or a lone one.
std::vector<uint8_t> ToFill(nb::handle value, const char* name);

// The items of a tuple or list. `expected` describes it in the error.
nb::tuple ToTuple(nb::handle value, const char* name, const char* expected);

template <size_t kCount, typename T>
std::array<T, kCount> ToArray(nb::handle value, const char* name, const char* expected,
                              T (*convert)(nb::handle, const char*)) {
  const nb::tuple items = ToTuple(value, name, expected);
  if (items.size() != kCount) RaiseValueError(Mismatch(name, value, expected));
  std::array<T, kCount> result{};
  for (size_t i = 0; i < kCount; ++i) result[i] = convert(items[i], name);
  return result;
}

// A tuple of numbers, or a lone number.
template <typename T, typename Convert>
std::vector<T> ToVector(nb::handle value, const char* name, const Convert& convert) {
  if (!nb::isinstance<nb::tuple>(value)) return {static_cast<T>(convert(value, name))};
  std::vector<T> result;
  for (nb::handle item : value) result.push_back(static_cast<T>(convert(item, name)));
  return result;
}

// The first index at which `name_at` gives the string `value`. It gives null after the last name.
template <typename NameAt>
size_t FindName(nb::handle value, const char* name, const NameAt& name_at) {
  const bool is_text = nb::isinstance<nb::str>(value);
  for (size_t i = 0; is_text && name_at(i) != nullptr; ++i) {
    if (PyUnicode_CompareWithASCIIString(value.ptr(), name_at(i)) == 0) return i;
  }
  std::string expected;
  for (size_t i = 0; name_at(i) != nullptr; ++i) {
    expected += std::string(i == 0 ? "one of '" : ", '") + name_at(i) + "'";
  }
  if (!is_text) RaiseTypeError(Mismatch(name, value, expected));
  RaiseValueError(Mismatch(name, value, expected));
}

template <typename T>
using Choices = std::initializer_list<std::pair<const char*, T>>;

template <typename T>
T ToChoice(nb::handle value, const char* name, Choices<T> choices) {
  const auto* list = choices.begin();
  const auto name_at = [&](size_t i) { return i < choices.size() ? list[i].first : nullptr; };
  return list[FindName(value, name, name_at)].second;
}

// For an enum whose names are also given back to Python. Its values are consecutive, and `name_of`
// is a switch that gives null for any other number.
template <typename Enum>
Enum ToEnum(nb::handle value, const char* name, const char* (*name_of)(Enum)) {
  return static_cast<Enum>(
      FindName(value, name, [&](size_t i) { return name_of(static_cast<Enum>(i)); }));
}

// Binds a function whose arguments are positional. nanobind refuses None unless each argument is
// declared to take it, which this does.
template <typename Return, typename... Arguments>
void Define(nb::module_& module, const char* name, Return (*function)(Arguments...)) {
  module.def(name, function, (static_cast<void>(sizeof(Arguments)), nb::arg().none())...);
}

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_ARGUMENTS_H_
