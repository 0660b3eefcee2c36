// NumPy's and DLPack's descriptions are read here by hand, since nb::ndarray refuses arrays of
// bfloat16 and those whose strides are not whole elements. Nor is it quicker: with nanobind 3.1
// on an AMD EPYC, it reads an array in the same 0.1 us, and takes 2.2 us for a tensor.

#include "array.h"

#include <algorithm>

#include "gil.h"
#include "module.h"
#include "tensors.h"

namespace fusenorm::python {
namespace {

using Code = nb::dlpack::dtype_code;

constexpr int64_t kMaxElements = std::min<uint64_t>(uint64_t{1} << 48, SIZE_MAX / 32);

// Set when the module is imported, and never released.
nb::handle numpy_array_type;
nb::handle array_struct_name;
nb::handle export_tensor;
nb::handle mark_written;

// NumPy's PyArrayInterface, which an array's __array_struct__ points to.
struct ArrayInterface {
  static constexpr int kNativeByteOrder = 0x200;
  static constexpr int kWritable = 0x400;

  int version, rank;
  char kind;
  int item_bytes, flags;
  const Py_ssize_t* shape;
  const Py_ssize_t* strides;
  void* data;
};

constexpr Element OfCode(Code code, int bits) {
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(bits), 1};
}

// NumPy lacks bfloat16, which the ml_dtypes package adds.
bool IsBfloat16(nb::handle array) {
  return array.attr("dtype").attr("type").attr("__name__").equal(nb::str("bfloat16"));
}

Element ElementIn(const ArrayInterface& type, nb::handle array) {
  const int bits = type.item_bytes * 8;
  if ((type.flags & ArrayInterface::kNativeByteOrder) == 0) return {};
  if (type.kind == 'b') return OfCode(Code::Bool, bits);
  if (type.kind == 'u') return OfCode(Code::UInt, bits);
  if (type.kind == 'i') return OfCode(Code::Int, bits);
  if (type.kind == 'f') return OfCode(Code::Float, bits);
  return type.kind == 'V' && IsBfloat16(array) ? OfCode(Code::Bfloat, bits) : Element();
}

// The capsule keeps its ownership of the tensor, so it must outlive the result.
const nb::dlpack::dltensor& TensorIn(nb::handle capsule) {
  const void* tensor = PyCapsule_GetPointer(capsule.ptr(), "dltensor");
  if (tensor == nullptr) throw nb::python_error();
  return *static_cast<const nb::dlpack::dltensor*>(tensor);
}

void ViewTensor(const nb::dlpack::dltensor& tensor, nb::handle owner, Array& array) {
  const int device = tensor.device.device_type;
  if (device != nb::device::cpu::value && device != nb::device::cuda_host::value &&
      device != nb::device::rocm_host::value) {
    RaiseValueError(std::string(array.name) + " must be on the CPU");
  }
  if (tensor.ndim > 0 && tensor.strides == nullptr) {
    RaiseTypeError(std::string(array.name) + " is a DLPack capsule without strides");
  }
  array.owner = nb::borrow(owner);
  array.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  array.element = tensor.dtype;
  array.item_bytes = tensor.dtype.bits / 8;
  array.is_tensor = true;
  array.axes.resize(tensor.ndim);
  for (int i = 0; i < tensor.ndim; ++i) {
    array.axes[i] = {tensor.shape[i], tensor.strides[i] * array.item_bytes};
  }
}

void ViewNumpyArray(nb::handle object, Array& array) {
  const nb::object capsule = nb::getattr(object, array_struct_name);
  const auto* view = static_cast<ArrayInterface*>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
  if (view == nullptr) throw nb::python_error();
  array.owner = nb::borrow(object);
  array.data = static_cast<std::byte*>(view->data);
  array.element = ElementIn(*view, object);
  array.item_bytes = view->item_bytes;
  array.is_writable = (view->flags & ArrayInterface::kWritable) != 0;
  array.axes.resize(view->rank);
  for (int i = 0; i < view->rank; ++i) array.axes[i] = {view->shape[i], view->strides[i]};
}

}  // namespace

Element ElementOf(DType type) {
  switch (type) {
    case DType::kF32:
      return OfCode(Code::Float, 32);
    case DType::kF16:
      return OfCode(Code::Float, 16);
    case DType::kBF16:
      return OfCode(Code::Bfloat, 16);
    case DType::kU8:
      return OfCode(Code::UInt, 8);
    case DType::kI8:
      return OfCode(Code::Int, 8);
  }
  return {};
}

std::string NameOf(Element element) {
  const auto code = static_cast<Code>(element.code);
  if (code == Code::Bool) return "bool";
  const char* kind = code == Code::Int       ? "int"
                     : code == Code::UInt    ? "uint"
                     : code == Code::Bfloat  ? "bfloat"
                     : code == Code::Complex ? "complex"
                                             : "float";
  return kind + std::to_string(element.bits);
}

nb::tuple ToPython(const Shape& shape) {
  nb::list sizes;
  for (const int64_t size : shape) sizes.append(size);
  return nb::tuple(sizes);
}

std::string ToString(const Shape& shape) { return ToString(ToPython(shape)); }

Array::Array(nb::handle object, const char* argument, Use use) : name(argument) {
  if (PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(numpy_array_type.ptr()))) {
    ViewNumpyArray(object, *this);
  } else if (PyCapsule_CheckExact(object.ptr())) {
    ViewTensor(TensorIn(object), object, *this);
  } else {
    if (const auto tensor = DescribeOrdinaryTensor(object, use == Use::kFill)) {
      ViewTensor(*tensor, object, *this);
    } else {
      const nb::object capsule =
          CallPython(export_tensor, object, nb::str(name), nb::bool_(use != Use::kRead));
      ViewTensor(TensorIn(capsule), capsule, *this);
    }
    if (use == Use::kWrite) CallPython(mark_written, object, nb::str(name));
  }
  // A size of 0 counts as 1, since the other sizes are also multiplied without it.
  double elements = 1;
  for (const Axis& axis : axes) elements *= static_cast<double>(std::max<int64_t>(axis.size, 1));
  if (elements <= kMaxElements) return;
  RaiseValueError(std::string(name) + " has shape " + ToString(shape()) +
                  ", but must have at most " + std::to_string(kMaxElements) + " elements");
}

size_t Array::bytes() const {
  size_t total = item_bytes;
  for (const Axis& axis : axes) total *= axis.size;
  return total;
}

Shape Array::shape() const {
  Shape sizes;
  sizes.reserve(rank());
  for (const Axis& axis : axes) sizes.push_back(axis.size);
  return sizes;
}

std::string Array::TypeName() const {
  return is_tensor ? NameOf(element) : ToString(nb::getattr(owner, "dtype"));
}

bool Array::IsAligned() const {
  return (reinterpret_cast<uintptr_t>(data) & (item_bytes - 1)) == 0;
}

bool Array::IsContiguous() const {
  int64_t expected = item_bytes;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (axis->size != 1 && axis->stride != expected) return bytes() == 0;
    expected *= axis->size;
  }
  return true;
}

void Array::RequireElement(Element expected) const {
  if (element == expected) return;
  RaiseTypeError(std::string(name) + " has type " + TypeName() + ", but must be " +
                 NameOf(expected));
}

void Array::RequireShape(Span<const int64_t> expected) const {
  const auto same = [](const Axis& axis, int64_t size) { return axis.size == size; };
  if (std::equal(axes.begin(), axes.end(), expected.begin(), expected.end(), same)) return;
  RaiseValueError(std::string(name) + " has shape " + ToString(shape()) + ", but must have " +
                  ToString(Shape(expected.begin(), expected.end())));
}

void Array::RequireWritable() const {
  if (!is_writable) RaiseValueError(std::string(name) + " is read-only");
  if (!IsAligned()) RaiseValueError(std::string(name) + " is not aligned to its element type");
}

Buffer Array::Destination() const {
  RequireWritable();
  if (!IsContiguous()) RaiseValueError(std::string(name) + " must be contiguous");
  return {data, bytes()};
}

void Array::MoveToEnd(size_t axis) {
  std::rotate(axes.begin() + axis, axes.begin() + axis + 1, axes.end());
}

void PrepareArrays() {
  numpy_array_type = nb::getattr(nb::module_::import_("numpy"), "ndarray").release();
  array_struct_name = PyUnicode_InternFromString("__array_struct__");
  const nb::module_ arrays = nb::module_::import_("fusenorm._arrays");
  export_tensor = nb::getattr(arrays, "export_tensor").release();
  mark_written = nb::getattr(arrays, "mark_written").release();
}

}  // namespace fusenorm::python
