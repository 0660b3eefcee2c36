"""GroupNorm as a PyTorch layer, beside PyTorch's own and ONNX Runtime."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

import fusenorm.torch
import onnx_models
from comparison import Call, Headline, Settings, Table, number, race, ratio

_GROUPS = 32
_UNET = (2, 320, 64, 64)
_ORDERS = {"NCHW": torch.contiguous_format, "NHWC": torch.channels_last}


@dataclass(frozen=True)
class Case:
    shape: tuple[int, ...]
    dtype: torch.dtype
    layout: str
    # Then every second group is flat, and dy is x plus noise of the same size.
    is_like_a_network: bool = False

    def cells(self) -> list[str]:
        shape = "×".join(map(str, self.shape))
        mark = " *" if self.is_like_a_network else ""
        return [f"({shape}){mark}", str(self.dtype).removeprefix("torch."), self.layout]

    def tensors(self) -> list[Tensor]:
        """x and dy."""
        x, dy = torch.randn((2, *self.shape), generator=torch.Generator().manual_seed(1))
        if self.is_like_a_network:
            x.view(len(x), _GROUPS, -1)[:, ::2] = 0.25
            dy += x
        return [t.to(self.dtype).clone(memory_format=_ORDERS[self.layout]) for t in (x, dy)]

    def layers(self, silu: bool) -> tuple[nn.GroupNorm, nn.Module, nn.Module]:
        """fusenorm's, PyTorch's, and PyTorch's in float64, with the same weights."""
        torch.manual_seed(0)
        activation = "silu" if silu else None
        ours = fusenorm.torch.GroupNorm(_GROUPS, self.shape[1], dtype=self.dtype)
        ours.activation = activation
        nn.init.normal_(ours.weight, 1, 0.2)
        nn.init.normal_(ours.bias, 0, 0.2)

        def theirs(dtype: torch.dtype) -> nn.Module:
            norm = nn.GroupNorm(_GROUPS, self.shape[1], dtype=dtype)
            norm.load_state_dict(ours.state_dict())
            return nn.Sequential(norm, nn.SiLU()) if silu else norm

        return ours, theirs(self.dtype), theirs(torch.float64)


def _cases() -> Iterator[Case]:
    """A diffusion U-Net's first and last levels, a VAE, a ResNet, and a tensor that is all call."""
    for dtype, layout in itertools.product([torch.float32, torch.bfloat16, torch.float16], _ORDERS):
        yield Case(_UNET, dtype, layout)
    for layout in _ORDERS:
        yield Case(_UNET, torch.float32, layout, is_like_a_network=True)
    shapes = [(2, 1280, 8, 8), (1, 128, 256, 256), (8, 256, 14, 14), (1, 64, 4, 4)]
    for shape, layout in itertools.product(shapes, _ORDERS):
        yield Case(shape, torch.float32, layout)


def _worst_errors(actual: Tensor, golden: Tensor) -> list[str]:
    """The absolute one, and the relative one."""
    absolute = (actual - golden).abs()
    # No float16 result can avoid half its smallest step.
    slack = 2**-25 if actual.dtype == torch.float16 else 0
    relative = (absolute - slack).clamp(min=0) / (golden.abs() + 1e-7)
    return [f"{absolute.max():.1e}", f"{relative.max():.1e}"]


def forward(settings: Settings) -> Iterator[Table]:
    for silu in False, True:
        title = "GroupNorm + SiLU" if silu else "GroupNorm"
        table = Table(
            f"{title}, forward",
            "The layer under `no_grad`, with 32 groups. The errors are the largest against "
            "float64: `|y - golden|`, and that over `|golden| + 1e-7`. ONNX Runtime runs the graph "
            "that PyTorch exports, in float32 NCHW only. At *, every second group is flat.",
            ["Shape", "Type", "Layout", "fusenorm µs", "Absolute", "Relative"],
        )
        for peer in "PyTorch", "ONNX Runtime":
            table.columns += [f"{peer} µs", "Ratio", "Absolute", "Relative"]
        for case in _cases():
            with torch.no_grad():
                _race_forward(case, silu, settings, table)
        yield table


def _race_forward(case: Case, silu: bool, settings: Settings, table: Table) -> None:
    ours, theirs, exact = case.layers(silu)
    x, _ = case.tensors()
    calls: dict[str, Call] = {"fusenorm": partial(ours, x), "PyTorch": partial(theirs, x)}
    if (case.dtype, case.layout) == (torch.float32, "NCHW"):
        weights = ours.weight.detach().numpy(), ours.bias.detach().numpy()
        model = onnx_models.group_norm(case.shape, _GROUPS, *weights, silu, settings.threads)
        calls["ONNX Runtime"] = partial(model, x=x.numpy())
    times = race(calls, settings.rounds)
    golden = exact(x.double().contiguous())
    row = case.cells()
    for name, call in calls.items():
        lead = [] if name == "fusenorm" else [ratio(times[name], times["fusenorm"])]
        row += [number(times[name]), *lead, *_worst_errors(torch.as_tensor(call()), golden)]
    table.rows.append(row + [""] * (len(table.columns) - len(row)))
    if silu and case == Case(_UNET, torch.float32, "NCHW"):
        table.headlines.append(Headline(f"GroupNorm + SiLU, {_UNET}", "µs", times))


def _backward_call(layer: nn.Module, x: Tensor, dy: Tensor) -> Call:
    x = x.detach().requires_grad_()
    return partial(torch.autograd.grad, layer(x), [x, *layer.parameters()], dy, retain_graph=True)


def backward(settings: Settings) -> Iterator[Table]:
    for silu in False, True:
        title = "GroupNorm + SiLU" if silu else "GroupNorm"
        table = Table(
            f"{title}, backward",
            "`torch.autograd.grad` for the input, the weight and the bias. An error is the worst "
            "of the three gradients' largest difference from float64 over their largest value. "
            "At *, every second group is flat, and dy is x plus noise of the same size.",
            ["Shape", "Type", "Layout", "fusenorm µs", "Error", "PyTorch µs", "Ratio", "Error"],
        )
        for case in _cases():
            ours, theirs, exact = case.layers(silu)
            x, dy = case.tensors()
            calls = {
                "fusenorm": _backward_call(ours, x, dy),
                "PyTorch": _backward_call(theirs, x, dy),
            }
            times = race(calls, settings.rounds)
            golden = _backward_call(exact, x.double().contiguous(), dy.double().contiguous())()
            row = case.cells()
            for name, call in calls.items():
                pairs = zip(call(), golden, strict=True)
                error = max((actual - g).abs().max() / g.abs().max() for actual, g in pairs)
                lead = [] if name == "fusenorm" else [ratio(times[name], times["fusenorm"])]
                row += [number(times[name]), *lead, f"{error:.1e}"]
            table.rows.append(row)
            if silu and case == Case(_UNET, torch.float32, "NCHW"):
                table.headlines.append(Headline("GroupNorm + SiLU, backward", "µs", times))
        yield table
