// The PyTorch layer's usual calls, with as little code as will do.
//
// Inside a model, each convolution pushes the layer's code out of the caches, and the general route
// then takes about 100 us to be fetched again (Zen 3). This route takes half as long. It gives None
// for anything unusual or wrong, and leaves that, with its error messages, to the general one.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "copies.h"
#include "gil.h"
#include "module.h"
#include "tensors.h"

namespace fusenorm::python {
namespace {

using Tensor = nb::dlpack::dltensor;

// The Python functions that this route calls. They are set once, and never released.
struct Helpers {
  nb::handle empty_like, empty_contiguous_like;
  nb::handle get_num_threads, torch_team, executor;
} helpers;

void Prepare(nb::handle empty_like, nb::handle empty_contiguous_like, nb::handle get_num_threads,
             nb::handle torch_team, nb::handle executor) {
  helpers = {empty_like.inc_ref(), empty_contiguous_like.inc_ref(), get_num_threads.inc_ref(),
             torch_team.inc_ref(), executor.inc_ref()};
}

// As torch_executor in python/fusenorm/torch/_threads.py, but usually with no Python code to run.
nb::object TorchExecutor(nb::handle threads) {
  if (!threads.is_none()) return CallPython(helpers.executor, threads);
  return CallPython(helpers.torch_team, CallPython(helpers.get_num_threads));
}

std::optional<DType> FloatTypeOf(const Tensor& tensor) {
  const auto code = static_cast<nb::dlpack::dtype_code>(tensor.dtype.code);
  if (code == nb::dlpack::dtype_code::Float && tensor.dtype.bits == 32) return DType::kF32;
  if (code == nb::dlpack::dtype_code::Float && tensor.dtype.bits == 16) return DType::kF16;
  if (code == nb::dlpack::dtype_code::Bfloat && tensor.dtype.bits == 16) return DType::kBF16;
  return std::nullopt;
}

// Whether the strides are those of a new tensor in this layout, even on axes of size 1. Only then
// is nn.GroupNorm's result sure to have the same.
bool HasStridesOf(Layout layout, const Tensor& tensor) {
  int64_t expected = 1;
  const auto is_next = [&](int axis) {
    if (tensor.strides[axis] != expected) return false;
    expected *= tensor.shape[axis];
    return true;
  };
  if (layout == Layout::kNHWC && !((tensor.ndim == 4 || tensor.ndim == 5) && is_next(1))) {
    return false;
  }
  for (int axis = tensor.ndim - 1; axis >= 2; --axis) {
    if (!is_next(axis)) return false;
  }
  return (layout == Layout::kNHWC || is_next(1)) && is_next(0);
}

// Whether the channels lie side by side, though nn.GroupNorm does not take the tensor for
// channels-last, and so gives a contiguous result. Attention blocks make such tensors: sequences,
// and single images whose batch axis has a small stride.
bool IsTransposed(const Tensor& tensor, const GroupNormSpec& spec) {
  return tensor.strides[1] == 1 && spec.channels > 1 && spec.spatial > 1 &&
         (tensor.ndim == 3 || tensor.strides[0] < spec.channels * spec.spatial);
}

Buffer MemoryOf(const Tensor& tensor, int64_t elements) {
  return {static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
          static_cast<size_t>(elements * tensor.dtype.bits / 8)};
}

// The tensor's axes, in the order that they have in memory in `layout`. It leaves out those of size
// 1, whose strides may be any number.
std::vector<Axis> AxesIn(Layout layout, const Tensor& tensor) {
  std::vector<Axis> axes;
  const auto add = [&](int axis) {
    if (tensor.shape[axis] == 1) return;
    axes.push_back({tensor.shape[axis], tensor.strides[axis] * tensor.dtype.bits / 8});
  };
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    if (axis != 1 || layout != Layout::kNHWC) add(axis);
  }
  if (layout == Layout::kNHWC) add(1);
  return axes;
}

// A transposed input is taken only if `transposed` is not null, which then gets its axes.
bool ReadInput(nb::handle input, Known known, GroupNormSpec& spec, Buffer& x,
               std::vector<Axis>* transposed = nullptr) {
  const std::optional<Tensor> tensor = DescribeOrdinaryTensor(input, known);
  const std::optional<DType> dtype = tensor ? FloatTypeOf(*tensor) : std::nullopt;
  if (!dtype || tensor->ndim < 2 || std::count(tensor->shape, tensor->shape + tensor->ndim, 0) != 0)
    return false;
  spec.dtype = *dtype;
  spec.batch = tensor->shape[0];
  spec.channels = tensor->shape[1];
  for (int axis = 2; axis < tensor->ndim; ++axis) spec.spatial *= tensor->shape[axis];
  if (HasStridesOf(Layout::kNHWC, *tensor)) {
    // Where both layouts mean the same, the general route takes kNCHW.
    if (spec.channels > 1 && spec.spatial > 1) spec.layout = Layout::kNHWC;
  } else if (!HasStridesOf(Layout::kNCHW, *tensor)) {
    if (transposed == nullptr || !IsTransposed(*tensor, spec)) return false;
    *transposed = AxesIn(Layout::kNCHW, *tensor);
  }
  x = MemoryOf(*tensor, spec.batch * spec.channels * spec.spatial);
  return true;
}

bool ReadWeights(nb::handle weights, Known known, GroupNormSpec& spec, Buffer& values) {
  if (weights.is_none()) return true;
  const std::optional<Tensor> tensor = DescribeOrdinaryTensor(weights, known);
  const std::optional<DType> dtype = tensor ? FloatTypeOf(*tensor) : std::nullopt;
  if (!dtype || *dtype != spec.weight_dtype.value_or(*dtype)) return false;
  if (tensor->ndim != 1 || tensor->shape[0] != spec.channels || tensor->strides[0] != 1) {
    return false;
  }
  spec.weight_dtype = dtype;
  values = MemoryOf(*tensor, spec.channels);
  return true;
}

bool ReadOptions(nb::handle groups, nb::handle epsilon, nb::handle activation,
                 GroupNormSpec& spec) {
  if (!PyLong_CheckExact(groups.ptr()) || !PyFloat_CheckExact(epsilon.ptr())) return false;
  int overflow = 0;
  spec.groups = PyLong_AsLongLongAndOverflow(groups.ptr(), &overflow);  // -1 if it does
  if (spec.groups < 1 || spec.groups > spec.channels) return false;
  spec.epsilon = PyFloat_AsDouble(epsilon.ptr());
  if (activation.is_none()) return true;
  const auto is = [&](const char* name) {
    return PyUnicode_CheckExact(activation.ptr()) &&
           PyUnicode_CompareWithASCIIString(activation.ptr(), name) == 0;
  };
  spec.activation = is("silu") ? Activation::kSilu : Activation::kRelu;
  return spec.activation == Activation::kSilu || is("relu");
}

// What both directions are given. Both are called with grad off, as inside an autograd.Function.
struct Call {
  bool Read(nb::handle input, nb::handle weight, nb::handle bias, const nb::tuple& options) {
    spec.output_is_cold = true;
    executor_owner = TorchExecutor(options[4]);
    executor = nb::cast<Executor*>(executor_owner);
    return ReadInput(input, Known::kGradIsOff, spec, x, &transposed) &&
           ReadWeights(weight, Known::kGradIsOff, spec, gamma) &&
           ReadWeights(bias, Known::kGradIsOff, spec, beta) &&
           ReadOptions(options[0], options[1], options[2], spec);
  }

  // Reads a tensor that must be like the input. Even a new one is checked, since a
  // TorchFunctionMode can change what empty_like gives.
  bool ReadAnother(nb::handle tensor, Known known, Buffer& memory) const {
    GroupNormSpec its;
    return ReadInput(tensor, known, its, memory) && its.dtype == spec.dtype &&
           its.layout == spec.layout && memory.bytes == x.bytes;
  }

  // Reads the output's gradient. If it is not laid out as the output is, `axes` get its axes.
  bool ReadGradient(nb::handle gradient, Buffer& memory, std::vector<Axis>& axes) const {
    const std::optional<Tensor> tensor = DescribeOrdinaryTensor(gradient, Known::kGradIsOff);
    if (!tensor || FloatTypeOf(*tensor) != spec.dtype || tensor->ndim < 2) return false;
    axes = AxesIn(spec.layout, *tensor);
    int64_t elements = 1;
    for (const Axis& axis : axes) elements *= axis.size;
    memory = MemoryOf(*tensor, elements);
    if (AreDense(axes, ItemBytes())) axes.clear();
    return memory.bytes == x.bytes;
  }

  nb::object EmptyResult(nb::handle input) const {
    return CallPython(transposed.empty() ? helpers.empty_like : helpers.empty_contiguous_like,
                      input);
  }

  Buffer Copy(Buffer from, const std::vector<Axis>& axes, void* to) const {
    CopyDensely(static_cast<const std::byte*>(from.data), axes, ItemBytes(), to, executor);
    return {to, from.bytes};
  }

  int64_t ItemBytes() const { return spec.dtype == DType::kF32 ? 4 : 2; }
  size_t MomentsCount() const { return static_cast<size_t>(spec.batch * spec.groups); }

  GroupNormSpec spec;
  Buffer x, gamma, beta;
  std::vector<Axis> transposed;  // the input's axes, if it is
  nb::object executor_owner;
  Executor* executor = nullptr;
};

template <typename Function>
bool Succeeds(const Function& function) {
  bool is_ok = false;
  RunWithoutGil([&] {
    is_ok = function().ok();
    return Status();
  });
  return is_ok;
}

// `options` are the _Options of python/fusenorm/torch/_autograd.py. Gives the output or, if moments
// are wanted, the output and a bytearray of them.
nb::object Forward(nb::handle input, nb::handle weight, nb::handle bias, const nb::tuple& options,
                   bool wants_moments) {
  Call call;
  if (!call.Read(input, weight, bias, options)) return nb::none();
  GroupNormTensors tensors;
  tensors.x = call.x;
  tensors.gamma = call.gamma;
  tensors.beta = call.beta;
  nb::object result = call.EmptyResult(input);
  if (!call.ReadAnother(result, Known::kIsNew, tensors.y)) return nb::none();
  if (wants_moments) {
    nb::bytearray moments;
    moments.resize(call.MomentsCount() * sizeof(Moments));
    tensors.moments = {static_cast<Moments*>(moments.data()), call.MomentsCount()};
    result = nb::make_tuple(result, moments);
  }
  const bool is_done = Succeeds([&] {
    // A transposed input is copied to the output, and normalized in place.
    if (!call.transposed.empty()) tensors.x = call.Copy(call.x, call.transposed, tensors.y.data);
    return GroupNorm(call.spec, tensors, call.executor);
  });
  return is_done ? result : nb::none();
}

// Gives the gradients for the input, the weight, the bias and the options, as autograd takes them:
// with None for each that is not `wanted`.
nb::object Backward(nb::handle grad_output, nb::handle input, nb::handle weight, nb::handle bias,
                    const nb::tuple& options, const nb::bytearray& moments,
                    const nb::tuple& wanted) {
  Call call;
  Buffer dy;
  std::vector<Axis> dy_axes;
  if (!call.Read(input, weight, bias, options) || !call.ReadGradient(grad_output, dy, dy_axes)) {
    return nb::none();
  }
  const auto is_wanted = [&](size_t place) { return nb::handle(wanted[place]).is(Py_True); };
  // With no dx to lay out, the general route reads a transposed input where it lies.
  if (!call.transposed.empty() && !is_wanted(0)) return nb::none();
  GroupNormGradients gradients;
  gradients.x = call.x;
  gradients.gamma = call.gamma;
  gradients.beta = call.beta;
  gradients.moments = {static_cast<const Moments*>(moments.data()),
                       moments.size() / sizeof(Moments)};
  gradients.dy = dy;
  const nb::object dx = is_wanted(0) ? call.EmptyResult(input) : nb::none();
  const nb::object dgamma = is_wanted(1) ? CallPython(helpers.empty_like, weight) : nb::none();
  const nb::object dbeta = is_wanted(2) ? CallPython(helpers.empty_like, bias) : nb::none();
  const auto run = [&] {
    Copies copies;
    if (!call.transposed.empty()) {
      gradients.x = call.Copy(call.x, call.transposed, copies.NewBlock(call.x.bytes));
    }
    if (!dy_axes.empty()) {
      gradients.dy =
          call.Copy(dy, dy_axes, dx.is_none() ? copies.NewBlock(dy.bytes) : gradients.dx.data);
    }
    return GroupNormBackward(call.spec, gradients, call.executor);
  };
  const bool is_done = (dx.is_none() || call.ReadAnother(dx, Known::kIsNew, gradients.dx)) &&
                       ReadWeights(dgamma, Known::kIsNew, call.spec, gradients.dgamma) &&
                       ReadWeights(dbeta, Known::kIsNew, call.spec, gradients.dbeta) &&
                       Succeeds(run);
  return is_done ? nb::object(nb::make_tuple(dx, dgamma, dbeta, nb::none())) : nb::none();
}

}  // namespace

void BindLayer(nb::module_& module) {
  Define(module, "prepare_usual_layer", &Prepare);
  Define(module, "usual_layer_forward", &Forward);
  Define(module, "usual_layer_backward", &Backward);
}

}  // namespace fusenorm::python
