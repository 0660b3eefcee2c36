"""Swaps GroupNorm in a diffusion VAE's residual block, and compares results and times.

The block is the last of Stable Diffusion's decoder, with random weights. Needs PyTorch.
"""

import argparse
import copy
import statistics
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

import fusenorm.torch

CHANNELS = 128


class ResidualBlock(nn.Module):
    """If `fused`, each norm applies its SiLU itself. The state_dict is the same either way."""

    def __init__(self, *, fused: bool = False) -> None:
        super().__init__()
        self.halves = [self._half(fused), self._half(fused)]
        self.body = nn.Sequential(*self.halves)

    @staticmethod
    def _half(fused: bool) -> nn.Sequential:
        norm = nn.GroupNorm(32, CHANNELS, eps=1e-6)
        if fused:
            norm = fusenorm.torch.GroupNorm(32, CHANNELS, eps=1e-6, activation="silu")
        nn.init.normal_(norm.weight, 1, 0.2)
        nn.init.normal_(norm.bias, 0, 0.2)
        convolution = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)
        return nn.Sequential(norm, nn.Identity() if fused else nn.SiLU(), convolution)

    def forward(self, x: Tensor) -> Tensor:
        residual: Tensor = self.body(x)
        return x + residual


def infer(model: nn.Module, x: Tensor) -> Tensor:
    with torch.no_grad():
        y: Tensor = model(x)
    return y


def differentiate(model: nn.Module, x: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
    return torch.autograd.grad(model(x), [x, *model.parameters()], dy)


def difference(actual: Tensor, expected: Tensor) -> float:
    """The largest, relative to the largest value."""
    return float((actual.double() - expected).abs().max() / expected.abs().max())


def print_times(title: str, calls: list[Callable[[], object]], rounds: int) -> None:
    """Medians over rounds in which the calls take turns, after one to warm up."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds + 1):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    medians = [statistics.median(own[1:]) for own in times]
    cells = [f"{median * 1e3:.1f} ms {medians[0] / median:5.2f}×" for median in medians]
    print(f"{title:36}" + "".join(f"{cell:>20}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=256, help="of the image")
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("--channels-last", action="store_true")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    dtype = getattr(torch, options.dtype)
    order = torch.channels_last if options.channels_last else torch.contiguous_format

    torch.manual_seed(0)
    original, fused = ResidualBlock(), ResidualBlock(fused=True)
    fused.load_state_dict(original.state_dict())
    blocks = [original, fusenorm.torch.replace_group_norm(copy.deepcopy(original)), fused]
    for block in blocks:
        block.to(dtype=dtype, memory_format=order)  # type: ignore[call-overload, unused-ignore]
    shape = (1, CHANNELS, options.side, options.side)
    x, dy = (torch.randn(shape, dtype=dtype).contiguous(memory_format=order) for _ in range(2))
    x.requires_grad_()

    print(
        f"{options.dtype} {shape}, {torch.get_num_threads()} threads, {fusenorm.active_target()}\n"
    )
    print(f"{'':36}{'PyTorch':>20}{'replaced':>20}{'and SiLU fused':>20}")
    outputs = [[infer(block, x)] for block in blocks]
    gradients = [list(differentiate(block, x, dy)) for block in blocks]
    for title, (expected, *results) in ("output", outputs), ("gradients", gradients):
        worst = [max(map(difference, result, expected)) for result in results]
        print(f"{'Relative difference in ' + title:56}" + "".join(f"{d:20.1e}" for d in worst))

    norms = [block.halves[0][:2] for block in blocks]
    for title, models in ("GroupNorm + SiLU", norms), ("Whole block", blocks):
        print_times(f"{title}, forward", [partial(infer, m, x) for m in models], options.rounds)
        training: list[Callable[[], object]] = [partial(differentiate, m, x, dy) for m in models]
        print_times(f"{title}, and backward", training, options.rounds)


if __name__ == "__main__":
    main()
