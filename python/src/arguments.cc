#include "arguments.h"

#include "gil.h"

namespace fusenorm::python {
namespace {

// Replaces the error that a conversion of Python's has set with one that names the argument.
[[noreturn]] void RaiseConversionError(const char* name, nb::handle value, const char* expected) {
  const bool out_of_range = PyErr_ExceptionMatches(PyExc_OverflowError) != 0;
  PyErr_Clear();
  if (out_of_range) RaiseValueError(Mismatch(name, value, expected));
  RaiseTypeError(Mismatch(name, value, expected));
}

}  // namespace

void RaiseValueError(const std::string& message) { throw nb::value_error(message.c_str()); }

void RaiseTypeError(const std::string& message) { throw nb::type_error(message.c_str()); }

std::string ToString(nb::handle value) {
  return nb::str(CallPython(nb::handle(&PyUnicode_Type), value)).c_str();
}

std::string Mismatch(const char* name, nb::handle value, const std::string& expected) {
  const nb::object shown = CallPython(nb::module_::import_("reprlib").attr("repr"), value);
  return std::string(name) + " is " + ToString(shown) + ", but must be " + expected;
}

nb::object ExceptionOf(StatusCode code, const std::string& message) {
  return CallPython(code == StatusCode::kOutOfMemory ? PyExc_MemoryError : PyExc_ValueError,
                    nb::str(message.c_str()));
}

void Check(const Status& status) {
  if (status.ok()) return;
  const nb::object error = ExceptionOf(status.code(), status.message());
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

bool ToBool(nb::handle value, const char* name) {
  if (value.ptr() == Py_True || value.ptr() == Py_False) return value.ptr() == Py_True;
  if (PyNumber_Check(value.ptr()) == 0) RaiseTypeError(Mismatch(name, value, "True or False"));
  const int truth = EnterPython([&] { return PyObject_IsTrue(value.ptr()); });
  if (truth < 0) RaiseConversionError(name, value, "True or False");
  return truth != 0;
}

int64_t ToInteger(nb::handle value, const char* name) {
  const int64_t result = EnterPython([&] { return PyLong_AsLongLong(value.ptr()); });
  if (result == -1 && PyErr_Occurred() != nullptr) {
    RaiseConversionError(name, value, "a 64-bit integer");
  }
  return result;
}

int ToInt(nb::handle value, const char* name) {
  const int64_t wide = ToInteger(value, name);
  if (static_cast<int>(wide) != wide) RaiseValueError(Mismatch(name, value, "a 32-bit integer"));
  return static_cast<int>(wide);
}

uint64_t ToUnsigned(nb::handle value, const char* name) {
  const nb::object integer = nb::steal(EnterPython([&] { return PyNumber_Index(value.ptr()); }));
  const uint64_t result = integer.is_valid() ? PyLong_AsUnsignedLongLong(integer.ptr()) : 0;
  if (PyErr_Occurred() != nullptr) {
    RaiseConversionError(name, value, "an integer from 0 to 2**64 - 1");
  }
  return result;
}

double ToDouble(nb::handle value, const char* name) {
  const double result = EnterPython([&] { return PyFloat_AsDouble(value.ptr()); });
  if (result == -1 && PyErr_Occurred() != nullptr) RaiseConversionError(name, value, "a number");
  return result;
}

Layout ToLayout(nb::handle value) {
  return ToChoice<Layout>(
      value, "layout",
      {{"nchw", Layout::kNCHW}, {"nhwc", Layout::kNHWC}, {"nc4hw4", Layout::kNC4HW4}});
}

Orientation ToOrientation(nb::handle value, const char* name) {
  const int64_t number = ToInteger(value, name);
  if (number < 1 || number > 8) RaiseValueError(Mismatch(name, value, "from 1 to 8, as in EXIF"));
  return static_cast<Orientation>(number);
}

Range ToRange(nb::handle value, const char* name) {
  const auto [min, max] = ToArray<2>(value, name, "(min, max)", ToDouble);
  return {min, max};
}

const char* FilterName(Filter filter) {
  switch (filter) {
    case Filter::kBilinear:
      return "bilinear";
    case Filter::kBicubic:
      return "bicubic";
    case Filter::kNearest:
      return "nearest";
    case Filter::kLanczos:
      return "lanczos";
  }
  return nullptr;
}

Filter ToFilter(nb::handle value, const char* name) { return ToEnum(value, name, FilterName); }

std::vector<uint8_t> ToFill(nb::handle value, const char* name) {
  return ToVector<uint8_t>(value, name, [&](nb::handle item, const char*) {
    const int64_t level = ToInteger(item, name);
    if (level < 0 || level > 255) RaiseValueError(Mismatch(name, value, "from 0 to 255"));
    return level;
  });
}

nb::tuple ToTuple(nb::handle value, const char* name, const char* expected) {
  if (nb::isinstance<nb::tuple>(value)) return nb::borrow<nb::tuple>(value);
  if (!nb::isinstance<nb::list>(value)) RaiseTypeError(Mismatch(name, value, expected));
  return nb::tuple(value);
}

}  // namespace fusenorm::python
