#include <optional>
#include <string>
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

Span<Moments> AsMoments(Buffer buffer) {
  return {static_cast<Moments*>(buffer.data), buffer.bytes / sizeof(Moments)};
}

struct HeldMoments {
  nb::object owner;
  Span<Moments> values;
};

// Python's dense_copy. It is set when the module is imported, and never released.
nb::handle dense_copy;

// An argument that is an array or None.
struct Operand {
  Operand(nb::handle given, const char* name, Use use = Use::kRead) : object(nb::borrow(given)) {
    if (!given.is_none()) array.emplace(given, name, use);
  }
  Operand(nb::handle given, Array required)
      : object(nb::borrow(given)), array(std::move(required)) {}

  // The array's own memory where that is aligned and contiguous, or else a copy's. With
  // `channels_last`, it is in the order (N, ..., C). Call it once.
  Buffer Dense(bool channels_last = false) {
    if (!array || array->bytes() == 0) return {};
    if (channels_last) array->MoveToEnd(1);
    if (!array->IsAligned() || !array->IsContiguous()) {
      array = Array(CallPython(dense_copy, object, nb::bool_(channels_last)), array->name);
      if (channels_last) array->MoveToEnd(1);
      return array->Destination();  // which checks it, since a subclass may copy in its own way
    }
    return {array->data, array->bytes()};
  }

  Buffer Destination() const { return array ? array->Destination() : Buffer{}; }

  nb::object object;
  std::optional<Array> array;
};

// In place of an output, the caller may give a function that makes one of `model`.
Operand Output(nb::handle given, const char* name, nb::handle model) {
  if (PyCallable_Check(given.ptr()) == 0) return {given, name, Use::kWrite};
  const nb::object made = CallPython(given, model);
  return {made, Array(made, name, Use::kFill)};
}

// The arguments that the calls share. python/fusenorm/_core.pyi lists the `options` and the `form`.
class Inputs {
 public:
  Inputs(nb::handle input, nb::handle weight, nb::handle bias, const nb::tuple& options,
         nb::handle form)
      : x(input, Array(input, "input")),
        gamma(weight, "weight"),
        beta(bias, "bias"),
        shape_(x.array->shape()),
        is_layer_(form.is_none()) {
    spec.dtype = FloatTypeOf(*x.array);
    spec.groups = ToInteger(options[0], "num_groups");
    spec.epsilon = ToDouble(options[1], "eps");
    spec.activation = ToActivation(options[2]);
    // Inside a model, the other layers have pushed the memory for a new output out of the caches.
    spec.output_is_cold = is_layer_;
    if (!is_layer_) {
      spec.layout = ToLayout(form[0]);
      spec.part = ToPart(form[2]);
    }
    ReadShape(/*channels=*/is_layer_ ? nb::none() : form[1]);
    CheckWeights(gamma);
    CheckWeights(beta);
    const bool has_groups =
        spec.groups >= 1 && spec.channels > 0 && spec.channels % spec.groups == 0;
    if (has_groups && x.array->IsContiguous()) return;
    // Nothing vast is allocated or copied for a call that will be refused. With an empty batch,
    // the library checks the spec and needs no memory.
    GroupNormSpec empty = spec;
    empty.batch = 0;
    Check(GroupMoments(empty, {}, {}));
  }

  void CheckLikeInput(const Operand& operand) const {
    if (!operand.array) return;
    operand.array->RequireElement(x.array->element);
    operand.array->RequireShape(shape_);
  }

  // A weight, a bias or a gradient of one. They must all have the type of the first.
  void CheckWeights(const Operand& operand) {
    if (!operand.array) return;
    if (!spec.weight_dtype)
      spec.weight_dtype = operand.array->element == x.array->element ? spec.dtype : DType::kF32;
    operand.array->RequireElement(ElementOf(*spec.weight_dtype));
    operand.array->RequireShape({spec.channels});
  }

  // A layer keeps its moments in a bytearray, which is much quicker to make and to read than an
  // array. It asks for a new one with True.
  HeldMoments MomentsFrom(nb::handle given, const char* name, Use use) const {
    if (given.is_none()) return {nb::none(), {}};
    if (is_layer_ && (given.is(Py_True) || nb::isinstance<nb::bytearray>(given))) {
      auto bytes = given.is(Py_True)
                       ? nb::bytearray(nullptr, spec.batch * spec.groups * sizeof(Moments))
                       : nb::borrow<nb::bytearray>(given);
      return {bytes, AsMoments({bytes.data(), bytes.size()})};
    }
    Operand moments = use == Use::kRead
                          ? Operand(given, name)
                          : Output(given, name, nb::make_tuple(spec.batch, spec.groups, 3));
    moments.array->RequireElement(nb::dtype<double>());
    moments.array->RequireShape({spec.batch, spec.groups, 3});
    const Buffer memory = use == Use::kRead ? moments.Dense() : moments.Destination();
    return {moments.array->owner, AsMoments(memory)};
  }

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
  Operand x, gamma, beta;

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
  bool is_layer_;
};

// Gives the result and the moments. Without an `out`, it finds only the moments.
nb::tuple Forward(nb::handle input, nb::handle weight, nb::handle bias, const nb::tuple& options,
                  nb::handle form, nb::handle given_moments, nb::handle out, nb::handle moments_out,
                  Executor* executor) {
  Inputs in(input, weight, bias, options, form);
  const HeldMoments moments = in.MomentsFrom(given_moments, "moments", Use::kRead);
  const HeldMoments new_moments =
      in.MomentsFrom(moments_out, out.is_none() ? "out" : "moments_out", Use::kWrite);
  Operand y = Output(out, "out", input);
  in.CheckLikeInput(y);
  const bool channels_last = in.FollowOrderOf(y.array);

  GroupNormTensors tensors;
  tensors.y = y.Destination();
  tensors.moments = new_moments.values;
  tensors.x = in.x.Dense(channels_last);
  tensors.gamma = in.gamma.Dense();
  tensors.beta = in.beta.Dense();
  RunWithoutGil([&] {
    if (out.is_none()) return GroupMoments(in.spec, tensors.x, tensors.moments, executor);
    if (given_moments.is_none()) return GroupNorm(in.spec, tensors, executor);
    return GroupNormApply(in.spec, tensors, moments.values, executor);
  });
  return nb::make_tuple(y.object, new_moments.owner);
}

// Gives the three gradients. If `given_moments` is None, they are computed first.
nb::tuple Backward(nb::handle grad_output, nb::handle input, nb::handle weight, nb::handle bias,
                   const nb::tuple& options, nb::handle form, nb::handle given_moments,
                   const nb::tuple& outs, Executor* executor) {
  Inputs in(input, weight, bias, options, form);
  const HeldMoments moments = in.MomentsFrom(given_moments, "moments", Use::kRead);
  Operand dy(grad_output, Array(grad_output, "grad_output"));
  in.CheckLikeInput(dy);
  Operand dx = Output(outs[0], "out[0]", input);
  const Operand dgamma = Output(outs[1], "out[1]", weight);
  const Operand dbeta = Output(outs[2], "out[2]", bias);
  in.CheckLikeInput(dx);
  in.CheckWeights(dgamma);
  in.CheckWeights(dbeta);
  const bool channels_last = in.FollowOrderOf(dx.array);

  GroupNormGradients gradients;
  gradients.dx = dx.Destination();
  gradients.dgamma = dgamma.Destination();
  gradients.dbeta = dbeta.Destination();
  gradients.x = in.x.Dense(channels_last);
  gradients.gamma = in.gamma.Dense();
  gradients.beta = in.beta.Dense();
  gradients.moments = moments.values;
  gradients.dy = dy.Dense(channels_last);
  RunWithoutGil([&] {
    std::vector<Moments> computed(given_moments.is_none() ? in.spec.batch * in.spec.groups : 0);
    if (given_moments.is_none()) {
      GroupNormSpec whole = in.spec;
      whole.part = {};
      Status status = GroupMoments(whole, gradients.x, computed, executor);
      if (!status.ok()) return status;
      gradients.moments = computed;
    }
    return GroupNormBackward(in.spec, gradients, executor);
  });
  return nb::make_tuple(dx.object, dgamma.object, dbeta.object);
}

nb::object MergeMoments(nb::handle first, nb::handle second, nb::handle allocate) {
  Operand a(first, Array(first, "a"));
  Operand b(second, Array(second, "b"));
  const Shape shape = a.array->shape();
  a.array->RequireElement(nb::dtype<double>());
  b.array->RequireElement(nb::dtype<double>());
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
  Define(module, "merge_moments", &MergeMoments);
}

}  // namespace fusenorm::python
