"""fusenorm.torch.GroupNorm stands in for nn.GroupNorm wherever that works."""

import copy
import io
import itertools
import subprocess
import sys
import warnings

import pytest
import torch
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.utils import parametrize, prune
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import fusenorm as fn
from fusenorm.torch import GroupNorm, replace_group_norm

ACTIVATIONS = {None: nn.Identity, "silu": nn.SiLU, "relu": nn.ReLU}


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture
def x():
    return torch.randn(2, 6, 5, 7, requires_grad=True)


def pair(activation=None, **options):
    """Our layer, and PyTorch's with the same weights."""
    theirs = nn.GroupNorm(2, 6, **options)
    for parameter in theirs.parameters():
        nn.init.normal_(parameter)
    ours = GroupNorm(2, 6, activation=activation, **options)
    ours.load_state_dict(theirs.state_dict())
    return ours, nn.Sequential(theirs, ACTIVATIONS[activation]())


def step(model, x):
    """The output, and the gradients of a fixed loss."""
    y = model(x)
    loss = (y * torch.arange(y.numel()).reshape(y.shape).sin()).sum()
    return y, *torch.autograd.grad(loss, [t for t in (x, *model.parameters()) if t.requires_grad])


def assert_same_step(ours, theirs, x, tolerance=2e-5):
    assert_close(step(ours, x), step(theirs, x), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("affine", [True, False])
def test_outputs_and_gradients(x, kernel_calls, activation, affine):
    assert_same_step(*pair(activation, eps=0.1, affine=affine), x)
    assert kernel_calls == ["group_norm", "group_norm_backward"]


@pytest.mark.parametrize("frozen", ["input", "weight", "bias"])
def test_frozen_tensors(x, frozen):
    ours, theirs = pair()
    for tensor in [x] if frozen == "input" else [getattr(m, frozen) for m in (ours, theirs[0])]:
        tensor.requires_grad_(False)
    assert_same_step(ours, theirs, x)


INPUTS = {
    "channels-last": lambda: torch.randn(2, 6, 5, 7).to(memory_format=torch.channels_last),
    "channels-last-3d": lambda: torch.randn(2, 6, 3, 4, 5).to(memory_format=torch.channels_last_3d),
    "slice of channels-last": lambda: torch.randn(2, 5, 7, 12).permute(0, 3, 1, 2)[:, :6],
    "one pixel": lambda: torch.randn(2, 1, 1, 6).permute(0, 3, 1, 2),
    "transposed sequence": lambda: torch.randn(2, 9, 6).transpose(1, 2),
    "sequence as an image": lambda: torch.randn(1, 35, 6).transpose(1, 2).reshape(1, 6, 5, 7),
    "transposed image": lambda: torch.randn(2, 6, 5, 7).mT,
    "slice": lambda: torch.randn(2, 6, 5, 7)[..., ::2],
    "expanded": lambda: torch.randn(1, 6, 1, 7).expand(2, 6, 5, 7),
    "no spatial axes": lambda: torch.randn(4, 6),
}


@pytest.mark.parametrize("make", INPUTS.values(), ids=INPUTS)
def test_memory_formats_are_those_of_pytorch(make):
    ours, theirs = pair()
    x = make().requires_grad_()
    assert_same_step(ours, theirs, x, 1e-4)
    assert ours(x).stride() == theirs(x).stride()


def every_order_of_axes(shape, dtype=torch.float32):
    """Dense, with gaps, and with a repeated axis."""
    for order in itertools.permutations(range(len(shape))):
        dense = torch.empty_permuted(shape, order, dtype=dtype).normal_()
        yield dense
        yield torch.empty_permuted([size + 1 for size in shape], order, dtype=dtype).normal_()[
            tuple(map(slice, shape))
        ]
        yield dense.narrow(order[-1], 0, min(1, shape[order[-1]])).expand(shape)


def strides_of_step(model, x, create_graph=False):
    y = model(x)
    (dx,) = torch.autograd.grad(y, x, torch.randn(y.shape), create_graph=create_graph)
    return y.stride(), dx.stride() if dx.numel() else None


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize(
    "shape",
    [
        *[(2, 6), (2, 6, 3), (2, 6, 3, 4), (2, 6, 2, 3, 4), (2, 6, 1, 3, 1), (0, 6, 3, 4)],
        *[(1, 6, 3, 4), (2, 1, 3, 4), (2, 6, 1, 4), (2, 6, 3, 1), (2, 6, 1, 1), (2, 1, 1, 1)],
    ],
    ids=str,
)
def test_every_order_of_axes_gets_pytorchs_strides(shape, create_graph):
    ours, theirs = GroupNorm(1, shape[1]), nn.GroupNorm(1, shape[1])
    for x in every_order_of_axes(shape):
        x.requires_grad_()
        expected = strides_of_step(theirs, x, create_graph)
        assert strides_of_step(ours, x, create_graph) == expected, x.stride()


@pytest.mark.parametrize("order", [(0, 2, 3, 1), (0, 3, 2, 1), (2, 0, 3, 1)], ids=str)
@pytest.mark.parametrize("dynamic", [False, True])
def test_compiled_and_fake_calls_get_pytorchs_strides(order, dynamic):
    torch.compiler.reset()
    ours, theirs = pair()
    x = torch.empty_permuted((2, 6, 5, 7), order).normal_().requires_grad_()
    expected = strides_of_step(theirs, x)
    compiled = torch.compile(ours, fullgraph=True, dynamic=dynamic, backend="aot_eager")
    assert strides_of_step(compiled, x) == expected
    with FakeTensorMode(allow_non_fake_inputs=True):
        assert ours(x).stride() == expected[0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("shape", [(2, 48, 333), (1, 48, 9, 37), (1, 6, 2, 3, 4)], ids=str)
def test_a_transposed_input_has_a_contiguous_ones_bits(dtype, shape):
    layer = GroupNorm(3, shape[1], activation="silu")
    x = torch.randn(shape).flatten(2).mT.contiguous().to(dtype).mT.reshape(shape)
    before = x.clone()
    expected = layer(x.contiguous())
    for mode in torch.no_grad, torch.enable_grad:
        with mode():
            assert_close(layer(x), expected, rtol=0, atol=0, check_stride=True)
    assert torch.equal(x, before)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("wants_dx", [True, False])
@pytest.mark.parametrize(
    "name", ["plain", "channels-last", "sequence as an image", "transposed sequence"]
)
def test_a_gradients_strides_change_no_bit(dtype, wants_dx, name):
    layer = pair("silu")[0]
    x = INPUTS.get(name, lambda: torch.randn(2, 6, 5, 7))().to(dtype).requires_grad_(wants_dx)
    sources = [*layer.parameters(), x] if wants_dx else [*layer.parameters()]
    for dy in every_order_of_axes(x.shape, dtype):
        before = dy.clone()
        y = layer(x)
        expected = torch.autograd.grad(y, sources, torch.empty_like(y).copy_(dy))
        got = torch.autograd.grad(layer(x), sources, dy)
        assert_close(got, expected, rtol=0, atol=0, check_stride=True)
        assert torch.equal(dy, before)


def test_weights_that_are_not_plain_parameters(x):
    ours, theirs = pair()
    for layer in ours, theirs[0]:
        parametrize.register_parametrization(layer, "weight", nn.Tanh())
        prune.l1_unstructured(layer, "bias", 2)
    assert_same_step(ours, theirs, x)


def test_a_parameter_whose_memory_was_freed(x):
    layer = pair()[0]
    layer.weight = nn.Parameter(torch.ones(12)[6:])
    layer.weight.untyped_storage().resize_(0)
    for mode in torch.no_grad, torch.enable_grad:
        with mode(), pytest.raises(TypeError, match="weight must be an ordinary dense tensor"):
            layer(x)


def test_an_empty_batch():
    y, dx, dweight, dbias = step(pair()[0], torch.zeros(0, 6, 5, requires_grad=True))
    assert y.shape == dx.shape == (0, 6, 5)
    assert dweight.tolist() == dbias.tolist() == [0] * 6


def test_a_large_mean_costs_no_accuracy():
    x = (torch.randn(2, 6, 5, 7) + 1e4).to(memory_format=torch.channels_last)
    ours, theirs = pair()
    assert_close(ours(x).double(), theirs.double()(x.double()), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_without_grad(x, kernel_calls, mode):
    ours, theirs = pair()
    with mode():
        y = ours(x + 1)
    assert not y.requires_grad
    assert_close(y, theirs(x))
    assert kernel_calls == ["group_norm"]


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.bfloat16, 2**-6), (torch.float16, 2**-9)])
def test_autocast_and_16_bit_models(x, kernel_calls, dtype, tolerance):
    ours, theirs = pair("silu")
    expected = step(theirs, x.to(dtype).float())
    with torch.autocast("cpu", dtype):
        assert ours(x).dtype == theirs(x).dtype
        assert ours(x.to(dtype)).dtype == theirs(x.to(dtype)).dtype
        mixed = step(ours, x.to(dtype))
    assert mixed[2].dtype == torch.float32
    for result in mixed, step(ours.to(dtype), x.to(dtype)):
        for actual, wanted in zip(result, expected, strict=True):
            assert (actual - wanted).abs().max() <= tolerance * wanted.abs().max()
    assert kernel_calls.count("group_norm_backward") == 2


def test_threads_give_the_same_bits():
    layer, x = GroupNorm(4, 32), torch.randn(1, 32, 96, 96, requires_grad=True)
    results, before = [], torch.get_num_threads()
    try:
        for threads in 1, 3:
            torch.set_num_threads(threads)
            y = layer(x)
            results.append([y, *torch.autograd.grad(y, [x, *layer.parameters()], x.detach())])
    finally:
        torch.set_num_threads(before)
    assert_close(*results, rtol=0, atol=0)


def test_the_output_may_change_in_place_but_not_the_input(x):
    ours, theirs = pair()
    assert_same_step(*[nn.Sequential(m, nn.ReLU(inplace=True)) for m in (ours, theirs)], x)
    hidden = x + 1
    y = ours(hidden)
    hidden.mul_(2)
    with pytest.raises(RuntimeError, match="inplace"):
        y.sum().backward()


def test_lazy_tensors(x):
    ours, theirs = pair()
    assert_close(ours(torch._neg_view(x)), theirs(-x))
    (dx,) = torch.autograd.grad(ours(x).sgn().sum(), x)  # sgn's gradient has no memory
    assert not dx.any()


@pytest.mark.parametrize("escaped", ["input", "weight"])
def test_a_tensor_that_outlived_a_transform(x, escaped):
    given, kept = {"input": x, "weight": torch.randn(6, requires_grad=True)}, []
    torch.func.grad(lambda tensor: kept.append(tensor) or tensor.sum())(given[escaped])
    used = {**given, escaped: kept[0]}
    results = []
    for norm in fn.group_norm, nn.functional.group_norm:
        y = norm(used["input"], 2, used["weight"])
        results.append((y, *torch.autograd.grad(y.sin().sum(), list(given.values()))))
    assert_close(*results, rtol=2e-5, atol=2e-5)


def test_a_gradient_of_a_tensor_subclass_keeps_the_inputs_order():
    class Marked(torch.Tensor):
        pass

    x = torch.randn(2, 6, 5, 7).to(memory_format=torch.channels_last).requires_grad_()
    dy = torch.randn_like(x).as_subclass(Marked)
    ours, theirs = (torch.autograd.grad(layer(x), x, dy)[0] for layer in pair())
    assert ours.stride() == theirs.stride()
    assert_close(ours, theirs, rtol=2e-5, atol=2e-5)


def test_a_saved_input_that_comes_back_with_other_strides(x):
    with torch.autograd.graph.saved_tensors_hooks(
        lambda tensor: tensor.mT.contiguous().mT if tensor.ndim == 4 else tensor,
        lambda tensor: tensor,
    ):
        assert_same_step(*pair(), x)


def test_other_devices_and_float64_go_to_pytorch(x, kernel_calls):
    y = GroupNorm(2, 6, device="meta", activation="silu")(x.to("meta"))
    assert (y.device.type, y.shape, y.requires_grad) == ("meta", x.shape, True)
    assert_same_step(*pair("relu", dtype=torch.float64), x.double(), tolerance=0)
    assert not kernel_calls


def penalty_gradient(model, x):
    (dx,) = torch.autograd.grad(model(x).square().sum(), x, create_graph=True)
    return torch.autograd.grad(dx.square().mean(), [x, *model.parameters()])


def used_twice(model, x):
    sources = [x, *model.parameters()]
    first = torch.autograd.grad(model(model(x).tanh()), sources, x.cos(), create_graph=True)
    return first, torch.autograd.grad(sum(g.square().mean() for g in first), sources)


def used_twice_with_batched_gradients(model, x):
    y, gradients = model(model(x).tanh()), torch.stack([x.cos(), x.sin()]).detach()
    return torch.autograd.grad(y, list(model.parameters()), gradients, is_grads_batched=True)


def hooked_gradients(model, x):
    hidden, calls = x + 1, []
    sources = [hidden, *model.parameters()]
    for source in sources:
        source.register_hook(lambda gradient: calls.append(1) or -gradient)
    return torch.autograd.grad(model(hidden), sources, x.cos(), create_graph=True), len(calls)


def forward_derivative(model, x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(model(forward_ad.make_dual(x, x.cos()))).tangent


FEATURES = {
    "double backward": penalty_gradient,
    "used twice under create_graph": used_twice,
    "used twice with batched gradients": used_twice_with_batched_gradients,
    "hooks under create_graph": hooked_gradients,
    "forward mode": forward_derivative,
    "func.grad": lambda model, x: torch.func.grad(lambda t: model(t).sin().sum())(x),
    "vmap": lambda model, x: torch.func.vmap(model)(x[:, None]),
    "batched gradients": lambda model, x: torch.autograd.functional.jacobian(
        model, x[:1, :, :2, :2], vectorize=True
    ),
    "checkpoint": lambda model, x: torch.autograd.grad(
        checkpoint(model, x, use_reentrant=False).sin().sum(), x
    ),
    "make_fx": lambda model, x: make_fx(model)(x)(x.cos()),
    "make_fx without grad": lambda model, x: torch.autograd.grad(
        torch.no_grad()(make_fx(model))(x)(x).sin().sum(), x
    ),
    "symbolic_trace": lambda model, x: torch.fx.symbolic_trace(nn.Sequential(model))(x),
}
if hasattr(torch.jit, "script"):  # PyTorch 2.16 has no TorchScript
    FEATURES["jit.trace"] = lambda model, x: torch.jit.trace(model, x)(x.cos())
    FEATURES["jit.script"] = lambda model, x: torch.jit.script(model)(x)


@pytest.mark.parametrize("use", FEATURES.values(), ids=FEATURES)
def test_pytorch_features(x, use):
    ours, theirs = pair("silu")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*torch.jit.*deprecated")
        assert_close(use(ours, x), use(theirs, x), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_model_stands_alone(x, strict):
    ours, theirs = pair("silu")
    program = torch.export.export(ours, (x,), strict=strict)
    # Before PyTorch 2.7, a strict export cannot be told from a compilation.
    if not strict or torch.__version__ >= "2.7":
        assert "fusenorm" not in program.graph_module.code
    assert_close(program.module()(x), theirs(x))


def test_compile(x, kernel_calls):
    ours, theirs = pair("silu")
    convolution = nn.Conv2d(6, 6, 3, padding=1)
    compiled = torch.compile(nn.Sequential(convolution, ours), fullgraph=True)
    assert_same_step(compiled, nn.Sequential(convolution, theirs), x, 1e-4)
    assert kernel_calls == ["group_norm", "group_norm_backward"]


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_compile_with_dynamic_shapes(kernel_calls, memory_format):
    torch.compiler.reset()
    ours, theirs = pair(affine=memory_format == torch.channels_last)
    compiled = torch.compile(ours, fullgraph=True, dynamic=True, backend="aot_eager")
    for shape in (2, 6, 5, 7), (3, 6, 4, 9):
        x = torch.randn(shape).to(memory_format=memory_format).requires_grad_()
        assert_same_step(compiled, theirs, x)
    with torch.no_grad():
        assert compiled(x).is_contiguous(memory_format=memory_format)
    assert len(kernel_calls) == 5


def test_compiled_autograd_after_an_eager_forward(x):
    ours, theirs = pair("silu")
    torch.compiler.reset()
    with torch._dynamo.config.patch(compiled_autograd=True):
        loss = ours(x).square().sum()
        torch.compile(lambda: loss.backward(), backend="aot_eager")()
    assert_close(x.grad, torch.autograd.grad(theirs(x).square().sum(), x)[0], rtol=1e-4, atol=1e-4)


def test_compile_the_function(x, kernel_calls):
    compiled = torch.compile(lambda t: fn.group_norm(t, 2), fullgraph=True, backend="aot_eager")
    assert_close(compiled(x), nn.functional.group_norm(x, 2))
    assert kernel_calls == ["group_norm"]


@pytest.mark.skipif(torch.__version__ < "2.13", reason="the compiler cannot see the transform")
def test_compile_a_func_transform(x):
    ours, theirs = pair()
    compiled = torch.compile(FEATURES["func.grad"], fullgraph=True, backend="aot_eager")
    assert_close(compiled(ours, x.detach()), FEATURES["func.grad"](theirs, x.detach()))


def test_replace_group_norm(x, kernel_calls):
    class Custom(nn.GroupNorm):
        pass

    shared = nn.GroupNorm(2, 6, eps=0.1)
    model = nn.Sequential(shared, nn.Conv2d(6, 6, 1), nn.Sequential(shared, Custom(3, 6))).eval()
    original, parameters, seen = copy.deepcopy(model), list(model.parameters()), []
    shared.register_forward_hook(lambda *_: seen.append(1))

    assert replace_group_norm(model) is model
    assert [type(m) for m in (model[0], *model[2])] == [GroupNorm, GroupNorm, Custom]
    assert all(a is b for a, b in zip(model.parameters(), parameters, strict=True))
    assert list(model.state_dict()) == list(original.state_dict())
    assert not model[0].training
    assert_same_step(model, original, x, 1e-4)
    assert len(seen) == kernel_calls.count("group_norm") == 2
    assert type(replace_group_norm(nn.GroupNorm(2, 6))) is GroupNorm


def wrap_forward(layer):
    """As accelerate's offloading does."""
    inner = layer.forward
    layer.forward = lambda input: inner(input)
    return layer


def test_a_layer_wrapped_before_the_swap_refuses_an_activation(x):
    layer = replace_group_norm(wrap_forward(nn.GroupNorm(2, 6)))
    with pytest.raises(ValueError, match="wrapped before replace_group_norm"):
        layer.activation = "silu"
    assert layer.activation is None
    del layer.forward
    layer.activation = "silu"
    assert_close(layer(x), nn.functional.silu(nn.functional.group_norm(x, 2)))


def test_a_layer_wrapped_after_the_swap_takes_an_activation(x):
    layer = wrap_forward(replace_group_norm(nn.GroupNorm(2, 6)))
    layer.activation = "silu"
    assert_close(layer(x), nn.functional.silu(nn.functional.group_norm(x, 2)))


@pytest.mark.filterwarnings("ignore:.*(deprecated|reduce_range)")
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("affine", [True, False])
def test_eager_quantization_between_convolutions(x, activation, affine):
    quantization = pytest.importorskip("torch.ao.quantization")
    before, after = nn.Conv2d(6, 6, 1), nn.Conv2d(6, 6, 1)
    ours, theirs = pair(activation, affine=affine)
    model = nn.Sequential(quantization.QuantStub(), before, ours, after, quantization.DeQuantStub())
    model.eval().qconfig = quantization.default_qconfig
    observed = quantization.prepare(model)
    observed(x)
    quantized = quantization.convert(observed)
    assert quantized[:3](x.detach()).is_quantized
    assert_close(quantized(x.detach()), after(theirs(before(x))), rtol=0, atol=0.15)
    if hasattr(torch.jit, "script"):
        assert_close(torch.jit.script(quantized)(x.detach()), quantized(x.detach()))


def test_importing_changes_nothing_in_pytorch():
    code = """
import sys, torch, torch.ao.quantization.quantization_mappings as tables

def state():
    owners = tables, torch.nn.GroupNorm, torch.nn.functional, torch.autograd.Function, torch.Tensor
    return [{k: dict(v) if type(v) is dict else id(v) for k, v in vars(o).items()} for o in owners]

before = state()
import fusenorm.torch
fusenorm.torch.replace_group_norm(torch.nn.GroupNorm(1, 2))
sys.exit(state() != before)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_every_call_is_marked_as_a_layers(x, monkeypatch, is_compiled):
    hints = []

    def watch(name, place):
        kernel = getattr(fn._core, name)
        monkeypatch.setattr(fn._core, name, lambda *a: hints.append(a[place] is None) or kernel(*a))

    watch("group_norm", 4)  # the form, which only a layer leaves out
    watch("group_norm_backward", 5)
    layer = pair()[0]
    step(torch.compile(layer, backend="aot_eager") if is_compiled else layer, x[..., ::2])
    assert hints == [True, True]


def test_saving_a_whole_model(x):
    ours, file = pair("relu")[0], io.BytesIO()
    torch.save(ours, file)
    loaded = torch.load(io.BytesIO(file.getvalue()), weights_only=False)
    assert torch.equal(loaded(x), ours(x))
    assert "activation='relu'" in repr(loaded)


def test_refusals(x):
    with pytest.raises(ValueError, match="'gelu'"):
        GroupNorm(2, 6, activation="gelu")
    with pytest.raises(ValueError, match="activation is SiLU"):
        GroupNorm(2, 6).activation = nn.SiLU()
    with pytest.raises(ValueError, match=r"weight has shape \(8,\).*\(6,\)"):
        GroupNorm(2, 8)(x)
    with pytest.raises(ValueError, match="groups is 4"):
        GroupNorm(4, 8, affine=False)(x)
    with pytest.raises(TypeError, match="bfloat16"):
        GroupNorm(2, 6, dtype=torch.bfloat16)(x)
    with pytest.raises(TypeError, match="must be a tensor"):
        GroupNorm(2, 6)(x.detach().numpy())
    with pytest.raises(TypeError, match="num_groups is None"):
        fn.group_norm(x, None)
    with pytest.raises(TypeError, match="Module"):
        replace_group_norm({})
