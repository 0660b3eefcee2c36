#include <optional>
#include <string>
#include <type_traits>

#include "array.h"
#include "module.h"

namespace fusenorm::python {
namespace {

static_assert(sizeof(Moments) == 3 * sizeof(double), "Python holds moments as rows of three");

DType FloatTypeOf(const Array& array) {
  if (array.element == Element::kF32) return DType::kF32;
  if (array.element == Element::kF16) return DType::kF16;
  if (array.element == Element::kBF16) return DType::kBF16;
  RaiseTypeError(std::string(array.name) + " has type " + array.TypeName() +
                 ", but must be float32, float16 or bfloat16; convert it to one of them");
}

Activation ToActivation(nb::handle value) {
  if (value.is_none()) return Activation::kNone;
  return ToChoice<Activation>(value, "activation",
                              {{"silu", Activation::kSilu}, {"relu", Activation::kRelu}});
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

// Fills in a spec from the input's shape, and checks the other arrays against it.
class Call {
 public:
  Call(nb::handle input, nb::handle groups, nb::handle layout, nb::handle channels)
      : x(input, "input"), shape_(x.shape()) {
    spec.dtype = FloatTypeOf(x);
    spec.layout = ToLayout(layout);
    spec.groups = ToInteger(groups, "num_groups");
    ReadShape(channels);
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

  // The first one sets the weights' type.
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
      if (HasValidGroups()) array->RequireShape(MomentsShape());
    }
    return array;
  }

  Shape MomentsShape() const { return {spec.batch, HasValidGroups() ? spec.groups : 0, 3}; }

  // An (N, C, ...) array may lie in memory as (N, ..., C). `leader`, the output or else the input,
  // decides; an input that lies otherwise is copied.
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

 private:
  // If not, the library has the better message.
  bool HasValidGroups() const { return spec.groups > 0 && spec.channels % spec.groups == 0; }

  void ReadShape(nb::handle channels) {
    const bool is_blocked = spec.layout == Layout::kNC4HW4;
    if (is_blocked ? shape_.size() < 3 || shape_.back() != 4 : shape_.size() < 2) {
      RaiseValueError("input has shape " + ToString(shape_) + ", but must be " +
                      (is_blocked                     ? "(N, ceil(C / 4), ..., 4)"
                       : spec.layout == Layout::kNHWC ? "(N, ..., C)"
                                                      : "(N, C, ...)"));
    }
    const size_t channel_axis = spec.layout == Layout::kNHWC ? shape_.size() - 1 : 1;
    spec.batch = shape_[0];
    for (size_t axis = 1; axis < shape_.size() - (is_blocked ? 1 : 0); ++axis) {
      if (axis != channel_axis) spec.spatial *= shape_[axis];
    }
    if (is_blocked && channels.is_none()) {
      RaiseTypeError("layout=\"nc4hw4\" needs channels=, since the last block may be part full");
    }
    const int64_t size = shape_[channel_axis];
    spec.channels = channels.is_none() ? size : ToInteger(channels, "channels");
    const int64_t lanes = is_blocked ? 4 : 1;
    if (spec.channels < 0 || spec.channels > size * lanes || spec.channels <= (size - 1) * lanes) {
      RaiseValueError(Mismatch("channels", channels, "a fit for the shape " + ToString(shape_)));
    }
  }

  Shape shape_;
  bool is_channels_last_ = false;
};

void Forward(nb::handle input, nb::handle groups, nb::handle weight, nb::handle bias,
             nb::handle epsilon, nb::handle activation, nb::handle layout, nb::handle channels,
             nb::handle given_moments, nb::handle moments_out, nb::handle part, nb::handle out,
             Executor* executor) {
  Call call(input, groups, layout, channels);
  call.spec.epsilon = ToDouble(epsilon, "eps");
  call.spec.activation = ToActivation(activation);
  call.spec.part = ToPart(part);
  const std::optional<Array> gamma = call.Weights(weight, "weight");
  const std::optional<Array> beta = call.Weights(bias, "bias");
  const std::optional<Array> moments = call.MomentsArray(given_moments, "moments");
  const std::optional<Array> new_moments =
      call.MomentsArray(moments_out, "moments_out", Use::kWrite);
  std::optional<Array> y = call.Tensor(out, "out", Use::kWrite);
  call.FollowOrderOf(y ? *y : call.x);
  call.Reorder(y);

  GroupNormTensors tensors;
  tensors.y = DestinationOf(y);
  tensors.moments = AsMoments(DestinationOf(new_moments));
  RunWithoutGil([&] {
    Copies copies;
    tensors.x = copies.Contiguous(call.x);
    tensors.gamma = copies.Contiguous(gamma);
    tensors.beta = copies.Contiguous(beta);
    if (!moments) return GroupNorm(call.spec, tensors, executor);
    return GroupNormApply(call.spec, tensors, AsMoments(copies.Contiguous(moments)), executor);
  });
}

void Backward(nb::handle grad_output, nb::handle input, nb::handle groups, nb::handle weight,
              nb::handle bias, nb::handle epsilon, nb::handle activation, nb::handle layout,
              nb::handle channels, nb::handle given_moments, nb::handle part, nb::handle grad_input,
              nb::handle grad_weight, nb::handle grad_bias, Executor* executor) {
  Call call(input, groups, layout, channels);
  call.spec.epsilon = ToDouble(epsilon, "eps");
  call.spec.activation = ToActivation(activation);
  call.spec.part = ToPart(part);
  const std::optional<Array> gamma = call.Weights(weight, "weight");
  const std::optional<Array> beta = call.Weights(bias, "bias");
  const std::optional<Array> moments = call.MomentsArray(given_moments, "moments");
  std::optional<Array> dy = call.Tensor(grad_output, "grad_output");
  std::optional<Array> dx = call.Tensor(grad_input, "out[0]", Use::kWrite);
  const std::optional<Array> dgamma = call.Weights(grad_weight, "out[1]", Use::kWrite);
  const std::optional<Array> dbeta = call.Weights(grad_bias, "out[2]", Use::kWrite);
  call.FollowOrderOf(dx ? *dx : call.x);
  call.Reorder(dy);
  call.Reorder(dx);

  GroupNormGradients gradients;
  gradients.dx = DestinationOf(dx);
  gradients.dgamma = DestinationOf(dgamma);
  gradients.dbeta = DestinationOf(dbeta);
  RunWithoutGil([&] {
    Copies copies;
    gradients.x = copies.Contiguous(call.x);
    gradients.gamma = copies.Contiguous(gamma);
    gradients.beta = copies.Contiguous(beta);
    gradients.moments = AsMoments(copies.Contiguous(moments));
    gradients.dy = copies.Contiguous(dy);
    return GroupNormBackward(call.spec, gradients, executor);
  });
}

nb::object TakeMoments(nb::handle input, nb::handle groups, nb::handle layout, nb::handle channels,
                       nb::handle part, nb::handle out, nb::handle allocate, Executor* executor) {
  Call call(input, groups, layout, channels);
  call.spec.part = ToPart(part);
  call.FollowOrderOf(call.x);
  nb::object target = OutputFrom(out, allocate, call.MomentsShape());
  const Buffer moments = DestinationOf(call.MomentsArray(target, "out", Use::kWrite));
  RunWithoutGil([&] {
    Copies copies;
    return GroupMoments(call.spec, copies.Contiguous(call.x), AsMoments(moments), executor);
  });
  return target;
}

void MergeMoments(nb::handle first, nb::handle second, nb::handle out) {
  const Array a(first, "a");
  const Array b(second, "b");
  const Array merged(out, "out");
  for (const Array* array : {&a, &b, &merged}) {
    array->RequireElement(Element::kF64);
    array->RequireShape(a.shape());
  }
  if (a.rank() == 0 || a.axes.back().size != 3) {
    RaiseValueError("a has shape " + ToString(a.shape()) + ", but moments are (..., 3)");
  }
  Copies copies;
  const Span<const Moments> left = AsMoments(copies.Contiguous(a));
  const Span<const Moments> right = AsMoments(copies.Contiguous(b));
  const Span<Moments> result = AsMoments(merged.Destination());
  for (size_t i = 0; i < result.size(); ++i) result[i] = Merge(left[i], right[i]);
}

}  // namespace

void BindGroupNorm(nb::module_& module) {
  Define(module, "group_norm", &Forward);
  Define(module, "group_norm_backward", &Backward);
  Define(module, "group_moments", &TakeMoments);
  Define(module, "merge_moments", &MergeMoments);
}

}  // namespace fusenorm::python
