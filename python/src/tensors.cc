#include "tensors.h"

#include <cstdint>

#include "gil.h"
#include "module.h"

namespace fusenorm::python {
namespace {

// DLPack's DLPackExchangeAPI, as far as it is used here. Older versions of PyTorch lack it.
struct ExchangeApi {
  static constexpr uint32_t kMajorVersion = 1;

  uint32_t major_version, minor_version;
  void* older_api;
  void* functions_for_owned_tensors[3];
  int (*describe)(void* object, nb::dlpack::dltensor* tensor);
};

// Set once PyTorch is known to be imported, and never released.
struct Torch {
  const ExchangeApi* api = nullptr;
  nb::handle tensor_type, parameter_type;
  nb::handle is_neg, storage_offset;  // names of attributes
} torch;

void UseTorch(nb::handle tensor_type, nb::handle parameter_type) {
  constexpr char kCapsuleName[] = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(tensor_type, "__dlpack_c_exchange_api__", nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), kCapsuleName)) return;
  const auto* api = static_cast<ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
  if (api->major_version != ExchangeApi::kMajorVersion || api->describe == nullptr) return;
  torch = {api, tensor_type.inc_ref(), parameter_type.inc_ref(),
           PyUnicode_InternFromString("is_neg"), PyUnicode_InternFromString("storage_offset")};
}

// Null if Python raises.
nb::object CallMethod(nb::handle object, nb::handle name) {
  return nb::steal(
      EnterPython([&] { return PyObject_CallMethodObjArgs(object.ptr(), name.ptr(), nullptr); }));
}

bool Describe(nb::handle object, nb::dlpack::dltensor& tensor) {
  return torch.api->describe(object.ptr(), &tensor) == 0 && tensor.data != nullptr &&
         tensor.device.device_type == nb::device::cpu::value;
}

bool DescribeIfInMemory(nb::handle object, nb::dlpack::dltensor& tensor) {
  if (!CallMethod(object, torch.is_neg).is(Py_False)) return false;
  // A lazy tensor of zeros has no memory, nor has a parameter that sharding has freed. The address
  // of a view of one is its offset from null. Asking the storage itself would take far longer.
  const nb::object offset = CallMethod(object, torch.storage_offset);
  if (!offset || !Describe(object, tensor)) return false;
  const size_t elements = PyLong_AsSize_t(offset.ptr());
  const uint64_t address = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  return elements != SIZE_MAX && address != uint64_t{elements} * tensor.dtype.bits / 8;
}

// Whether the strides are those of a new tensor, even on axes of size 1.
bool HasNewStrides(const nb::dlpack::dltensor& tensor, bool channels_last) {
  if (channels_last && tensor.ndim != 4 && tensor.ndim != 5) return false;
  int64_t expected = 1;
  for (int place = tensor.ndim - 1; place >= 0; --place) {  // in memory
    const int axis = !channels_last || place == 0 ? place : place % (tensor.ndim - 1) + 1;
    if (tensor.strides[axis] != expected) return false;
    expected *= tensor.shape[axis];
  }
  return true;
}

// Whether a layer can take them as they are, and give its outputs the strides of the input.
bool AreUsual(nb::handle input, nb::handle weight, nb::handle bias) {
  for (const nb::handle weights : {weight, bias}) {
    if (!weights.is_none() && !weights.type().is(torch.parameter_type)) return false;
  }
  const auto tensor = DescribeOrdinaryTensor(input, /*is_glance=*/true);
  return tensor && tensor->dtype.bits <= 32 &&
         (HasNewStrides(*tensor, false) || HasNewStrides(*tensor, true));
}

}  // namespace

std::optional<nb::dlpack::dltensor> DescribeOrdinaryTensor(nb::handle object, bool is_glance) {
  const nb::handle type = object.type();
  if (!type.is(torch.tensor_type) && !type.is(torch.parameter_type)) return std::nullopt;
  nb::dlpack::dltensor tensor;
  if (is_glance ? Describe(object, tensor) : DescribeIfInMemory(object, tensor)) return tensor;
  // export_tensor will meet the same error, and explain it. Ctrl-C must not be lost, though.
  if (PyErr_Occurred() != nullptr && !PyErr_ExceptionMatches(PyExc_Exception)) {
    throw nb::python_error();
  }
  PyErr_Clear();
  return std::nullopt;
}

void BindTensors(nb::module_& module) {
  Define(module, "use_torch", &UseTorch);
  Define(module, "are_usual", &AreUsual);
}

}  // namespace fusenorm::python
