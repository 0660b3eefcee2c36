#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "../array.h"
#include "../gil.h"
#include "../module.h"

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

// Python's dense_copy. It is set when the module is imported, and never released.
nb::handle dense_copy;

// An array that is read, or None.
struct Input {
  // The array's own memory where that is aligned and contiguous, or else a copy's. With
  // `channels_last`, it is in the order (N, ..., C). Call it once.
  ConstBuffer Dense(bool channels_last = false) {
    if (!array || array->bytes() == 0) return {};
    if (channels_last) array->MoveToEnd(1);
    if (!array->IsAligned() || !array->IsContiguous()) {
      array = Array(CallPython(dense_copy, object, nb::bool_(channels_last)), array->name);
      if (channels_last) array->MoveToEnd(1);
      return array->Destination();  // which checks it, since a subclass may copy in its own way
    }
    return {array->data, array->bytes()};
  }

  nb::object object;
  std::optional<Array> array;
};

Input RequiredInput(nb::handle object, const char* name) {
  return {nb::borrow(object), Array(object, name)};
}

// An array that is written, or None: the caller's own, or else what `allocate` makes of `model`.
struct Output {
  Output(nb::handle given, nb::handle allocate, nb::handle model)
      : use(given.is_none() ? Use::kFill : Use::kWrite),
        object(given.is_none() && !allocate.is_none() ? CallPython(allocate, model)
                                                      : nb::borrow(given)) {}

  Use use;
  nb::object object;
};

// The arguments that the calls share. Making it checks them, so that nothing is allocated or copied
// for a call that will be refused. python/fusenorm/_core.pyi lists the `options`.
class Inputs {
 public:
  Inputs(nb::handle input, nb::handle weight, nb::handle bias, const nb::tuple& options)
      : x(RequiredInput(input, "input")), shape_(x.array->shape()) {
    spec.dtype = FloatTypeOf(*x.array);
    spec.groups = ToInteger(options[0], "num_groups");
    spec.epsilon = ToDouble(options[1], "eps");
    spec.activation = ToActivation(options[2]);
    spec.layout = ToLayout(options[3]);
    ReadShape(/*channels=*/options[4]);
    spec.part = ToPart(options[5]);
    spec.output_is_cold = ToBool(options[6], "output_is_cold");
    gamma = {nb::borrow(weight), Weights(weight, "weight")};
    beta = {nb::borrow(bias), Weights(bias, "bias")};
    // With an empty batch the library checks the rest of the spec, and needs no memory.
    GroupNormSpec empty = spec;
    empty.batch = 0;
    Check(GroupMoments(empty, {}, {}));
  }

  // An array of the input's shape and type.
  std::optional<Array> Tensor(nb::handle object, const char* name, Use use = Use::kRead) const {
    std::optional<Array> array = OptionalArray(object, name, use);
    if (array) {
      array->RequireElement(ElementOf(spec.dtype));
      array->RequireShape(shape_);
    }
    return array;
  }

  // A weight, a bias or a gradient of one. They must all have the type of the first.
  std::optional<Array> Weights(nb::handle object, const char* name, Use use = Use::kRead) {
    std::optional<Array> array = OptionalArray(object, name, use);
    if (!array) return array;
    if (!spec.weight_dtype) {
      if (array->element != ElementOf(spec.dtype)) array->RequireElement(Element::kF32);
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
      array->RequireShape({spec.batch, spec.groups, 3});
    }
    return array;
  }

  nb::tuple MomentsShape() const { return nb::make_tuple(spec.batch, spec.groups, 3); }

  // An (N, C, ...) array may lie in memory as (N, ..., C). The call runs in the order of `output`,
  // or of the input if there is none. Returns whether that is channels-last, in which case the
  // output's axes are now in that order too.
  bool FollowOrderOf(std::optional<Array>& output) {
    const Array& leader = output ? *output : *x.array;
    if (spec.layout != Layout::kNCHW || leader.IsContiguous()) return false;
    Array moved = leader;
    moved.MoveToEnd(1);
    if (!moved.IsContiguous()) return false;
    spec.layout = Layout::kNHWC;
    if (output) output = std::move(moved);
    return true;
  }

  GroupNormSpec spec;
  Input x, gamma, beta;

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
};

// `outs` and `allocators` are for the result and the moments, which it returns.
nb::tuple Forward(nb::handle input, nb::handle weight, nb::handle bias, const nb::tuple& options,
                  nb::handle given_moments, const nb::tuple& outs, const nb::tuple& allocators,
                  Executor* executor) {
  Inputs in(input, weight, bias, options);
  Input moments{nb::borrow(given_moments), in.MomentsArray(given_moments, "moments")};
  const Output out(outs[0], allocators[0], input);
  const Output moments_out(outs[1], allocators[1], in.MomentsShape());
  const std::optional<Array> new_moments =
      in.MomentsArray(moments_out.object, "moments_out", moments_out.use);
  std::optional<Array> y = in.Tensor(out.object, "out", out.use);
  const bool channels_last = in.FollowOrderOf(y);

  GroupNormTensors tensors;
  tensors.y = DestinationOf(y);
  tensors.moments = AsMoments(DestinationOf(new_moments));
  tensors.x = in.x.Dense(channels_last);
  tensors.gamma = in.gamma.Dense();
  tensors.beta = in.beta.Dense();
  const Span<const Moments> given = AsMoments(moments.Dense());
  RunWithoutGil([&] {
    if (!moments.array) return GroupNorm(in.spec, tensors, executor);
    return GroupNormApply(in.spec, tensors, given, executor);
  });
  return nb::make_tuple(out.object, moments_out.object);
}

// `outs` and `allocators` are for the three gradients, which it returns. If `given_moments` is
// None, they are computed first.
nb::tuple Backward(nb::handle grad_output, nb::handle input, nb::handle weight, nb::handle bias,
                   const nb::tuple& options, nb::handle given_moments, const nb::tuple& outs,
                   const nb::tuple& allocators, Executor* executor) {
  Inputs in(input, weight, bias, options);
  Input moments{nb::borrow(given_moments), in.MomentsArray(given_moments, "moments")};
  Input dy{nb::borrow(grad_output), in.Tensor(grad_output, "grad_output")};
  if (!dy.array) RaiseTypeError("grad_output is None, but must be a NumPy array or a tensor");
  const Output for_x(outs[0], allocators[0], input);
  const Output for_weight(outs[1], allocators[1], weight);
  const Output for_bias(outs[2], allocators[2], bias);
  std::optional<Array> dx = in.Tensor(for_x.object, "out[0]", for_x.use);
  const std::optional<Array> dgamma = in.Weights(for_weight.object, "out[1]", for_weight.use);
  const std::optional<Array> dbeta = in.Weights(for_bias.object, "out[2]", for_bias.use);
  const bool channels_last = in.FollowOrderOf(dx);

  GroupNormGradients gradients;
  gradients.dx = DestinationOf(dx);
  gradients.dgamma = DestinationOf(dgamma);
  gradients.dbeta = DestinationOf(dbeta);
  gradients.x = in.x.Dense(channels_last);
  gradients.gamma = in.gamma.Dense();
  gradients.beta = in.beta.Dense();
  gradients.moments = AsMoments(moments.Dense());
  gradients.dy = dy.Dense(channels_last);
  RunWithoutGil([&] {
    std::vector<Moments> computed(moments.array ? 0 : in.spec.batch * in.spec.groups);
    if (!moments.array) {
      GroupNormSpec whole = in.spec;
      whole.part = {};
      Status status = GroupMoments(whole, gradients.x, computed, executor);
      if (!status.ok()) return status;
      gradients.moments = computed;
    }
    return GroupNormBackward(in.spec, gradients, executor);
  });
  return nb::make_tuple(for_x.object, for_weight.object, for_bias.object);
}

nb::object TakeMoments(nb::handle input, const nb::tuple& options, nb::handle given,
                       nb::handle allocate, Executor* executor) {
  Inputs in(input, nb::none(), nb::none(), options);
  const Output out(given, allocate, in.MomentsShape());
  const std::optional<Array> array = in.MomentsArray(out.object, "out", out.use);
  const Buffer moments = DestinationOf(array);
  std::optional<Array> no_output;
  const ConstBuffer x = in.x.Dense(in.FollowOrderOf(no_output));
  RunWithoutGil([&] { return GroupMoments(in.spec, x, AsMoments(moments), executor); });
  return out.object;
}

nb::object MergeMoments(nb::handle first, nb::handle second, nb::handle allocate) {
  Input a = RequiredInput(first, "a");
  Input b = RequiredInput(second, "b");
  const Shape shape = a.array->shape();
  a.array->RequireElement(Element::kF64);
  b.array->RequireElement(Element::kF64);
  b.array->RequireShape(shape);
  if (shape.empty() || shape.back() != 3) {
    RaiseValueError("a has shape " + ToString(shape) + ", but moments are (..., 3)");
  }
  nb::object merged = CallPython(allocate, ToPython(shape));
  const Span<const Moments> left = AsMoments(a.Dense());
  const Span<const Moments> right = AsMoments(b.Dense());
  const Span<Moments> result = AsMoments(Array(merged, "out").Destination());
  for (size_t i = 0; i < result.size(); ++i) result[i] = Merge(left[i], right[i]);
  return merged;
}

}  // namespace

void BindGroupNorm(nb::module_& module) {
  dense_copy = nb::getattr(nb::module_::import_("fusenorm._arrays"), "dense_copy").release();
  Define(module, "group_norm", &Forward);
  Define(module, "group_norm_backward", &Backward);
  Define(module, "group_moments", &TakeMoments);
  Define(module, "merge_moments", &MergeMoments);
}

}  // namespace fusenorm::python
