#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "array.h"
#include "copies.h"
#include "gil.h"
#include "module.h"

namespace fusenorm::python {
namespace {

static_assert(sizeof(Moments) == 3 * sizeof(double), "Python holds moments as rows of three");

DType FloatTypeOf(const Array& array) {
  for (const DType type : {DType::kF32, DType::kF16, DType::kBF16}) {
    if (array.element == ElementOf(type)) return type;
  }
  RaiseTypeError(std::string(array.name) + " has type " + array.TypeName() +
                 ", but must be float32, float16 or bfloat16; convert it to one of them");
}

const char* ActivationName(Activation activation) {
  switch (activation) {
    case Activation::kSilu:
      return "silu";
    case Activation::kRelu:
      return "relu";
    case Activation::kNone:
      break;  // Python's None
  }
  return nullptr;
}

Activation ToActivation(nb::handle value) {
  if (value.is_none()) return Activation::kNone;
  return ToEnum(value, "activation", ActivationName, /*first=*/Activation::kSilu);
}

GroupNormSpec::Part ToPart(nb::handle value) {
  if (value.is_none()) return {};
  const auto [index, count] = ToArray<2>(value, "part", "(index, count)", ToInteger);
  return {index, count};
}

template <typename AnyBuffer>
auto AsMoments(AnyBuffer buffer) {
  using T = std::conditional_t<std::is_same_v<AnyBuffer, Buffer>, Moments, const Moments>;
  return Span<T>(static_cast<T*>(buffer.data), buffer.bytes / sizeof(Moments));
}

Buffer DestinationOf(const std::optional<Array>& array) {
  return array ? array->Destination() : Buffer{};
}

// The arguments that the calls share. Making it checks them, so that Python allocates and copies
// nothing for a call that will be refused. It serves for one call.
class Inputs {
 public:
  Inputs(nb::handle input, nb::handle groups, nb::handle weight, nb::handle bias,
         nb::handle epsilon, nb::handle activation, nb::handle layout, nb::handle channels,
         nb::handle part)
      : x(input, "input"), shape_(x.shape()) {
    spec.dtype = FloatTypeOf(x);
    spec.layout = ToLayout(layout);
    spec.groups = ToInteger(groups, "num_groups");
    spec.epsilon = ToDouble(epsilon, "eps");
    spec.activation = ToActivation(activation);
    spec.part = ToPart(part);
    ReadShape(channels);
    gamma = Weights(weight, "weight");
    beta = Weights(bias, "bias");
    // With an empty batch the library checks the rest of the spec, and needs no memory.
    GroupNormSpec empty = spec;
    empty.batch = 0;
    Check(GroupMoments(empty, {}, {}));
  }

  // An array of the input's shape and type.
  std::optional<Array> Tensor(nb::handle object, const char* name, Use use = Use::kRead) const {
    std::optional<Array> array = OptionalArray(object, name, use);
    if (array) {
      array->RequireElement(x.element);
      array->RequireShape(shape_);
    }
    return array;
  }

  // A weight, a bias or a gradient of one. They must all have the type of the first.
  std::optional<Array> Weights(nb::handle object, const char* name, Use use = Use::kRead) {
    std::optional<Array> array = OptionalArray(object, name, use);
    if (!array) return array;
    if (!spec.weight_dtype) {
      if (array->element != x.element) array->RequireElement(Element::kF32);
      spec.weight_dtype = FloatTypeOf(*array);
    }
    array->RequireElement(ElementOf(*spec.weight_dtype));
    array->RequireShape({spec.channels});
    return array;
  }

  std::optional<Array> MomentsArray(nb::handle object, const char* name,
                                    Use use = Use::kRead) const {
    std::optional<Array> array = OptionalArray(object, name, use);
    if (array) {
      array->RequireElement(Element::kF64);
      array->RequireShape(MomentsShape());
    }
    return array;
  }

  Shape MomentsShape() const { return {spec.batch, spec.groups, 3}; }

  // An (N, C, ...) array may lie in memory as (N, ..., C). The call runs in the order of `leader`,
  // which is the output if there is one. An input in another order is copied.
  void FollowOrderOf(const Array& leader) {
    if (spec.layout != Layout::kNCHW || leader.IsContiguous()) return;
    Array moved = leader;
    moved.MoveToEnd(1);
    if (!moved.IsContiguous()) return;
    spec.layout = Layout::kNHWC;
    is_channels_last_ = true;
    x.MoveToEnd(1);
  }

  void Reorder(std::optional<Array>& tensor) const {
    if (tensor && is_channels_last_) tensor->MoveToEnd(1);
  }

  GroupNormSpec spec;
  Array x;
  std::optional<Array> gamma;
  std::optional<Array> beta;

 private:
  // Raises if the input lacks an axis that the layout has.
  size_t ChannelAxis() const {
    const char* expected = "";
    switch (spec.layout) {
      case Layout::kNCHW:
        if (shape_.size() >= 2) return 1;
        expected = "(N, C, ...)";
        break;
      case Layout::kNHWC:
        if (shape_.size() >= 2) return shape_.size() - 1;
        expected = "(N, ..., C)";
        break;
      case Layout::kNC4HW4:
        if (shape_.size() >= 3 && shape_.back() == 4) return 1;
        expected = "(N, ceil(C / 4), ..., 4)";
        break;
    }
    RaiseValueError("input has shape " + ToString(shape_) + ", but must be " + expected);
  }

  void ReadShape(nb::handle channels) {
    const size_t channel_axis = ChannelAxis();
    const bool is_blocked = spec.layout == Layout::kNC4HW4;
    spec.batch = shape_[0];
    for (size_t axis = 1; axis < shape_.size() - (is_blocked ? 1 : 0); ++axis) {
      if (axis != channel_axis) spec.spatial *= shape_[axis];
    }
    if (is_blocked && channels.is_none()) {
      RaiseTypeError("layout=\"nc4hw4\" needs channels=, since the last block may be part full");
    }
    const int64_t size = shape_[channel_axis];
    spec.channels = channels.is_none() ? size : ToInteger(channels, "channels");
    const int64_t block = is_blocked ? 4 : 1;
    if (spec.channels < 0 || spec.channels > size * block || spec.channels <= (size - 1) * block) {
      RaiseValueError(Mismatch("channels", channels, "a fit for the shape " + ToString(shape_)));
    }
  }

  Shape shape_;
  bool is_channels_last_ = false;
};

void Forward(Inputs& in, nb::handle given_moments, nb::handle moments_out, nb::handle out,
             Executor* executor) {
  const std::optional<Array> moments = in.MomentsArray(given_moments, "moments");
  const std::optional<Array> new_moments = in.MomentsArray(moments_out, "moments_out", Use::kWrite);
  std::optional<Array> y = in.Tensor(out, "out", Use::kWrite);
  in.FollowOrderOf(y ? *y : in.x);
  in.Reorder(y);

  GroupNormTensors tensors;
  tensors.y = DestinationOf(y);
  tensors.moments = AsMoments(DestinationOf(new_moments));
  RunWithoutGil([&] {
    Copies copies(executor);
    tensors.x = copies.Contiguous(in.x);
    tensors.gamma = copies.Contiguous(in.gamma);
    tensors.beta = copies.Contiguous(in.beta);
    if (!moments) return GroupNorm(in.spec, tensors, executor);
    return GroupNormApply(in.spec, tensors, AsMoments(copies.Contiguous(moments)), executor);
  });
}

// `outs` has the three gradients. If `given_moments` is None, they are computed first.
void Backward(Inputs& in, nb::handle grad_output, nb::handle given_moments, const nb::tuple& outs,
              Executor* executor) {
  const std::optional<Array> moments = in.MomentsArray(given_moments, "moments");
  std::optional<Array> dy = in.Tensor(grad_output, "grad_output");
  if (!dy) RaiseTypeError("grad_output is None, but must be a NumPy array or a tensor");
  std::optional<Array> dx = in.Tensor(outs[0], "out[0]", Use::kWrite);
  const std::optional<Array> dgamma = in.Weights(outs[1], "out[1]", Use::kWrite);
  const std::optional<Array> dbeta = in.Weights(outs[2], "out[2]", Use::kWrite);
  in.FollowOrderOf(dx ? *dx : in.x);
  in.Reorder(dy);
  in.Reorder(dx);

  GroupNormGradients gradients;
  gradients.dx = DestinationOf(dx);
  gradients.dgamma = DestinationOf(dgamma);
  gradients.dbeta = DestinationOf(dbeta);
  RunWithoutGil([&] {
    Copies copies(executor);
    gradients.x = copies.Contiguous(in.x);
    gradients.gamma = copies.Contiguous(in.gamma);
    gradients.beta = copies.Contiguous(in.beta);
    gradients.moments = AsMoments(copies.Contiguous(moments));
    gradients.dy = copies.Contiguous(dy);
    std::vector<Moments> computed(moments ? 0 : in.spec.batch * in.spec.groups);
    if (!moments) {
      GroupNormSpec whole = in.spec;
      whole.part = {};
      Status status = GroupMoments(whole, gradients.x, computed, executor);
      if (!status.ok()) return status;
      gradients.moments = computed;
    }
    return GroupNormBackward(in.spec, gradients, executor);
  });
}

nb::object TakeMoments(Inputs& in, nb::handle out, nb::handle allocate, Executor* executor) {
  in.FollowOrderOf(in.x);
  nb::object target = OutputFrom(out, allocate, in.MomentsShape());
  const std::optional<Array> array = in.MomentsArray(target, "out", Use::kWrite);
  const Buffer moments = DestinationOf(array);
  RunWithoutGil([&] {
    Copies copies(executor);
    return GroupMoments(in.spec, copies.Contiguous(in.x), AsMoments(moments), executor);
  });
  return target;
}

nb::object MergeMoments(nb::handle first, nb::handle second, nb::handle allocate) {
  const Array a(first, "a");
  const Array b(second, "b");
  a.RequireElement(Element::kF64);
  b.RequireElement(Element::kF64);
  b.RequireShape(a.shape());
  if (a.rank() == 0 || a.axes.back().size != 3) {
    RaiseValueError("a has shape " + ToString(a.shape()) + ", but moments are (..., 3)");
  }
  nb::object merged = CallPython(allocate, ToPython(a.shape()));
  Copies copies;
  const Span<const Moments> left = AsMoments(copies.Contiguous(a));
  const Span<const Moments> right = AsMoments(copies.Contiguous(b));
  const Span<Moments> result = AsMoments(Array(merged, "out").Destination());
  for (size_t i = 0; i < result.size(); ++i) result[i] = Merge(left[i], right[i]);
  return merged;
}

}  // namespace

void BindGroupNorm(nb::module_& module) {
  using nb::arg;
  using nb::handle;
  nb::class_<Inputs>(module, "GroupNormInputs")
      .def(nb::init<handle, handle, handle, handle, handle, handle, handle, handle, handle>(),
           arg("input").none(), arg("num_groups").none(), arg("weight") = nb::none(),
           arg("bias") = nb::none(), arg("eps").none() = 0.0, arg("activation") = nb::none(),
           arg("layout").none() = "nchw", arg("channels") = nb::none(), arg("part") = nb::none());
  Define(module, "group_norm", &Forward);
  Define(module, "group_norm_backward", &Backward);
  Define(module, "group_moments", &TakeMoments);
  Define(module, "merge_moments", &MergeMoments);
}

}  // namespace fusenorm::python
