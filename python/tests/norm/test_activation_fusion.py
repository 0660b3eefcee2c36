"""replace_group_norm marks what an example run shows, and the model stays right on every path."""

import copy
import io

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close

from fusenorm.torch import FusedGroupNorm, GroupNorm, replace_group_norm


class Block(nn.Module):
    """`rest` takes the block and the norm's result."""

    def __init__(self, rest):
        super().__init__()
        self.before = nn.Conv2d(6, 6, 1)
        self.norm = nn.GroupNorm(2, 6)
        self.silu = nn.SiLU()
        self.rest = rest
        for parameter in self.norm.parameters():
            nn.init.normal_(parameter)

    def forward(self, x):
        return self.rest(self, self.norm(self.before(x)))


def shared_silu(block, h):
    return block.silu(block.silu(h) - 1)


@pytest.fixture
def x():
    torch.manual_seed(0)
    return torch.randn(2, 6, 5, 7)


def fused_and_original(rest, x):
    original = Block(rest)
    return replace_group_norm(copy.deepcopy(original), example_inputs=(x,)), original


def step(model, x):
    model.zero_grad()
    y = model(x)
    (y * torch.arange(y.numel()).reshape(y.shape).sin()).sum().backward()
    return y.detach(), {name: parameter.grad for name, parameter in model.named_parameters()}


def assert_same(fused, original, x):
    assert_close(step(fused, x), step(original, x), rtol=1e-4, atol=1e-4)
    for mode in torch.no_grad, torch.inference_mode:
        with mode():
            assert_close(fused(x), original(x), rtol=1e-4, atol=1e-4)


def in_place_then_reused(block, h):
    h.relu_()
    return h * h


FUSED = {
    "a shared module": (shared_silu, "silu"),
    "F.silu": (lambda _, h: F.silu(h), "silu"),
    "F.silu in place": (lambda _, h: F.silu(h, inplace=True), "silu"),
    "nn.ReLU in place": (lambda _, h: nn.ReLU(inplace=True)(nn.Identity()(h)), "relu"),
    "torch.relu": (lambda _, h: torch.relu(h), "relu"),
    "in place, and then used again": (in_place_then_reused, "relu"),
    "after a look at the shape": (lambda _, h: h.size(1) * h.shape[0] * F.silu(h), "silu"),
    "a result that is changed in place": (lambda _, h: F.silu(h).mul_(2), "silu"),
}


@pytest.mark.parametrize(("rest", "activation"), FUSED.values(), ids=FUSED)
def test_what_is_fused(x, kernel_calls, rest, activation):
    fused, original = fused_and_original(rest, x)
    assert type(fused.norm) is FusedGroupNorm
    assert fused.norm.activation == activation
    assert list(fused.state_dict()) == list(original.state_dict())
    assert_same(fused, original, x.cos())
    assert kernel_calls == ["group_norm", "group_norm_backward", "group_norm", "group_norm"]


OTHER_USES = {
    "returned": lambda _, h: h,
    "scaled first": lambda _, h: F.silu(h * 2),
    "changed in place first": lambda _, h: F.silu(h.mul_(2)),
    "a view that is changed in place": lambda _, h: h[:, :1].mul_(0).sum() + F.silu(h),
    "also a shortcut": lambda _, h: F.silu(h) + h,
    "also in a list": lambda _, h: torch.cat([F.silu(h), h]),
    "also by name": lambda _, h: torch.add(F.silu(h), other=h),
    "two activations": lambda _, h: F.silu(h) + F.relu(h),
    "the same twice": lambda _, h: F.silu(h).mul_(2) + F.silu(h),
    "another activation": lambda _, h: F.gelu(h),
    "reshaped first": lambda _, h: F.silu(h.flatten(2)),
    "another norm": lambda _, h: F.silu(h) + F.group_norm(h, 3),
}


@pytest.mark.parametrize("rest", OTHER_USES.values(), ids=OTHER_USES)
def test_what_is_left_out(x, rest):
    fused, original = fused_and_original(rest, x)
    assert type(fused.norm) is GroupNorm
    assert fused.norm.activation is None
    assert_same(fused, original, x)


@pytest.mark.parametrize(
    "rest", [*OTHER_USES.values(), FUSED["torch.relu"][0]], ids=[*OTHER_USES, "ReLU"]
)
def test_a_path_that_the_example_did_not_take(x, rest):
    fused, original = fused_and_original(shared_silu, x)
    fused.rest = original.rest = rest
    assert fused.norm.activation == "silu"
    assert_same(fused, original, x)


def test_hooks_see_the_result_before_the_activation(x):
    fused, original = fused_and_original(shared_silu, x)
    seen = []
    for model in fused, original:
        model.norm.register_forward_hook(lambda _, inputs, output: seen.append(output))
        model.norm.register_full_backward_hook(lambda _, inputs, outputs: seen.extend(outputs))
        step(model, x)
    assert len(seen) == 4
    assert_close([tensor.clone() for tensor in seen[:2]], seen[2:], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_the_input_and_the_weights_may_change_in_place_afterwards(x, mode):
    fused, original = fused_and_original(shared_silu, x)
    expected = original.norm(x)
    with mode():
        hidden = x.clone()
        result = fused.norm(hidden)
        hidden.square_()
        fused.norm.weight.data.zero_()
        assert_close(result * 1, expected)


def test_a_norm_is_fused_only_if_every_call_allows_it(x):
    twice = Block(lambda block, h: block.norm(F.silu(h)))
    twice.unused = nn.GroupNorm(2, 6)
    replace_group_norm(twice, example_inputs=x)
    assert twice.norm.activation is twice.unused.activation is None
    both = Block(lambda block, h: F.silu(block.norm(F.silu(h))))
    assert replace_group_norm(both, example_inputs={"x": x}).norm.activation == "silu"


def test_the_example_run_leaves_no_trace(x):
    layers = nn.ReLU(inplace=True), nn.BatchNorm2d(6), nn.Dropout(), nn.GroupNorm(2, 6), nn.SiLU()
    model = nn.Sequential(*layers)
    before = copy.deepcopy((model.state_dict(), x, torch.get_rng_state()))
    replace_group_norm(model, example_inputs=(x,))
    assert_close((model.state_dict(), x, torch.get_rng_state()), before, rtol=0, atol=0)
    assert model.training
    assert model[3].activation == "silu"
    assert not model[3]._forward_hooks


def test_a_failed_example_changes_nothing(x):
    model = Block(shared_silu)
    with pytest.raises(RuntimeError, match="channels"):
        replace_group_norm(model, example_inputs=(x[:, :5],))
    with pytest.raises(TypeError, match="example_inputs is of type int"):
        replace_group_norm(model, example_inputs=3)
    assert type(model.norm) is nn.GroupNorm
    assert not model.norm._forward_hooks


def test_fusing_again_or_setting_the_activation(x):
    fused, original = fused_and_original(shared_silu, x)
    assert_same(replace_group_norm(fused, example_inputs=(x,)), original, x)
    assert fused.norm.activation == "silu"
    for activation in "silu", "relu":
        with pytest.raises(ValueError, match="already applies silu"):
            fused.norm.activation = activation
    assert_same(fused, original, x)
    fused.norm.activation = None
    assert type(fused.norm) is GroupNorm
    assert_same(fused, original, x)
    fused.norm.activation = "relu"
    assert_close(fused.norm(x), F.relu(original.norm(x)))


def test_a_layer_that_was_wrapped_while_fused_takes_an_activation_later(x):
    fused, original = fused_and_original(shared_silu, x)
    inner = fused.norm.forward
    fused.norm.forward = lambda input: inner(input)
    fused.norm.activation = None
    fused.norm.activation = "silu"
    assert_close(fused.norm(x), F.silu(original.norm(x)))


def test_a_model_inside_data_parallel(x):
    model = replace_group_norm(nn.DataParallel(Block(shared_silu)), example_inputs=(x,))
    assert model.module.norm.activation == "silu"


@pytest.mark.skipif(not hasattr(torch.jit, "script"), reason="PyTorch 2.16 has no TorchScript")
@pytest.mark.filterwarnings("ignore:.*torch.jit.*deprecated")
def test_torchscript_leaves_the_activation_to_the_model(x):
    model = nn.Sequential(nn.GroupNorm(2, 6), nn.SiLU())
    expected = model(x)
    assert_close(torch.jit.script(replace_group_norm(model, example_inputs=(x,)))(x), expected)


def saved_and_loaded(model, x):
    file = io.BytesIO()
    torch.save(model, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


FORMS = {
    "copied": lambda model, x: copy.deepcopy(model),
    "pickled": saved_and_loaded,
    "compiled": lambda model, x: torch.compile(model, fullgraph=True, backend="aot_eager"),
    "exported": lambda model, x: torch.export.export(model, (x,)).module(),
    "traced": lambda model, x: torch.fx.symbolic_trace(model),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_other_forms_of_the_model(x, form):
    torch.compiler.reset()
    fused, original = fused_and_original(shared_silu, x)
    assert_close(step(form(fused, x), x)[0], step(original, x)[0], rtol=1e-4, atol=1e-4)
    assert_close(step(form(fused, x), x), step(form(original, x), x), rtol=1e-4, atol=1e-4)
