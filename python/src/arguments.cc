#include "arguments.h"

#include <cstring>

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

std::string Mismatch(const char* name, nb::handle value, const std::string& expected) {
  const nb::object shown = nb::module_::import_("reprlib").attr("repr")(value);
  return std::string(name) + " is " + nb::str(shown).c_str() + ", but must be " + expected;
}

void Check(const Status& status) {
  if (status.ok()) return;
  if (status.code() == StatusCode::kOutOfMemory) {
    PyErr_SetString(PyExc_MemoryError, status.message());
    throw nb::python_error();
  }
  const bool is_about_units = std::strstr(status.message(), "FromPixelUnits") != nullptr;
  RaiseValueError(std::string(status.message()) +
                  (is_about_units ? " (in Python, pixel_units=True)" : ""));
}

bool ToBool(nb::handle value, const char* name) {
  if (value.ptr() == Py_True || value.ptr() == Py_False) return value.ptr() == Py_True;
  if (PyNumber_Check(value.ptr()) == 0) RaiseTypeError(Mismatch(name, value, "True or False"));
  const int truth = PyObject_IsTrue(value.ptr());
  if (truth < 0) RaiseConversionError(name, value, "True or False");
  return truth != 0;
}

int64_t ToInteger(nb::handle value, const char* name) {
  const int64_t result = PyLong_AsLongLong(value.ptr());
  if (result == -1 && PyErr_Occurred() != nullptr) {
    RaiseConversionError(name, value, "a 64-bit integer");
  }
  return result;
}

uint64_t ToUnsigned(nb::handle value, const char* name) {
  const nb::object integer = nb::steal(PyNumber_Index(value.ptr()));
  const uint64_t result = integer.is_valid() ? PyLong_AsUnsignedLongLong(integer.ptr()) : 0;
  if (PyErr_Occurred() != nullptr) {
    RaiseConversionError(name, value, "an integer from 0 to 2**64 - 1");
  }
  return result;
}

double ToDouble(nb::handle value, const char* name) {
  const double result = PyFloat_AsDouble(value.ptr());
  if (result == -1 && PyErr_Occurred() != nullptr) RaiseConversionError(name, value, "a number");
  return result;
}

Layout ToLayout(nb::handle value) {
  return ToChoice<Layout>(
      value, "layout",
      {{"nchw", Layout::kNCHW}, {"nhwc", Layout::kNHWC}, {"nc4hw4", Layout::kNC4HW4}});
}

nb::tuple ToTuple(nb::handle value, const char* name, const char* expected) {
  if (nb::isinstance<nb::tuple>(value)) return nb::borrow<nb::tuple>(value);
  if (!nb::isinstance<nb::list>(value)) RaiseTypeError(Mismatch(name, value, expected));
  return nb::tuple(value);
}

}  // namespace fusenorm::python
