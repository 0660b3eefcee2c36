"""Swaps GroupNorm in a diffusers model, and compares results and times.

The model has random weights, unless --pretrained names a VAE's. Needs diffusers.
"""

import argparse
import copy
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import diffusers
import torch
from torch import Tensor, nn

import fusenorm.torch

Inputs = tuple[Any, ...]


def model_and_inputs(options: argparse.Namespace) -> tuple[nn.Module, Inputs]:
    kit: Any = diffusers  # its classes have no complete annotations
    if options.pretrained:
        vae = kit.AutoencoderKL.from_pretrained(options.pretrained)
    elif options.model == "vae":
        vae = kit.AutoencoderKL(
            block_out_channels=(64, 128, 128),
            down_block_types=("DownEncoderBlock2D",) * 3,
            up_block_types=("UpDecoderBlock2D",) * 3,
        )
    else:
        unet = kit.UNet2DModel(
            block_out_channels=(64, 128, 256),
            layers_per_block=1,
            down_block_types=("DownBlock2D", "AttnDownBlock2D", "DownBlock2D"),
            up_block_types=("UpBlock2D", "AttnUpBlock2D", "UpBlock2D"),
        )
        return unet.eval(), (torch.randn(2, 3, options.side, options.side), 7)
    latents = torch.randn(1, vae.config.latent_channels, options.side, options.side)
    return vae.decoder.eval(), (latents,)


def run(model: nn.Module, inputs: Inputs) -> Tensor:
    result = model(*inputs)
    output: Tensor = getattr(result, "sample", result)
    return output


def infer(model: nn.Module, inputs: Inputs) -> Tensor:
    with torch.no_grad():
        return run(model, inputs)


def differentiate(model: nn.Module, inputs: Inputs) -> Tensor:
    gradients = torch.autograd.grad(run(model, inputs).square().mean(), list(model.parameters()))
    return torch.cat([gradient.flatten() for gradient in gradients])


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def seconds_in_norms(model: nn.Module, inputs: Inputs) -> float:
    marks: list[float] = []
    hooks = [
        register(lambda *_: marks.append(time.perf_counter()))
        for module in model.modules()
        if isinstance(module, nn.GroupNorm)
        for register in (module.register_forward_pre_hook, module.register_forward_hook)
    ]
    infer(model, inputs)
    for hook in hooks:
        hook.remove()
    return sum(marks[1::2]) - sum(marks[::2])


def print_times(title: str, timers: list[Callable[[], float]], rounds: int) -> None:
    """Medians over rounds in which the models take turns, after one to warm up."""
    times = [[timer() for timer in timers] for _ in range(rounds + 1)][1:]
    medians = [statistics.median(own) for own in zip(*times, strict=True)]
    cells = [f"{median * 1e3:.1f} ms {medians[0] / median:5.2f}×" for median in medians]
    print(f"{title:36}" + "".join(f"{cell:>20}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=["vae", "unet"], default="vae")
    parser.add_argument("--pretrained", metavar="NAME", help="an AutoencoderKL's name or folder")
    parser.add_argument("--side", type=int, default=32, help="of the model's input")
    parser.add_argument("--channels-last", action="store_true")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    torch.manual_seed(0)
    original, inputs = model_and_inputs(options)
    if options.channels_last:
        original.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
    replaced = fusenorm.torch.replace_group_norm(copy.deepcopy(original))
    models = [original, replaced]

    count = sum(isinstance(module, fusenorm.torch.GroupNorm) for module in replaced.modules())
    print(f"{type(original).__name__}: {count} norms are replaced")
    print(f"{torch.get_num_threads()} threads, {fusenorm.active_target()}\n")
    print(f"{'':36}{'PyTorch':>20}{'replaced':>20}")
    for title, compute in ("output", infer), ("gradients", differentiate):
        expected, result = (compute(model, inputs) for model in models)
        worst = (result - expected).abs().max() / expected.abs().max()
        print(f"{'Relative difference in ' + title:56}{worst:20.1e}")

    timers: list[Callable[[], float]] = [partial(seconds_in_norms, m, inputs) for m in models]
    print_times("Norms, forward", timers, options.rounds)
    for title, compute in ("forward", infer), ("and backward", differentiate):
        timers = [partial(seconds_of, partial(compute, model, inputs)) for model in models]
        print_times(f"Whole model, {title}", timers, options.rounds)


if __name__ == "__main__":
    main()
