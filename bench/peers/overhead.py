"""What a call from Python costs beyond the kernel."""

from collections.abc import Iterator

import numpy as np
import PIL.Image
import torch
from torchvision import transforms

import fusenorm as fn
from comparison import Call, Settings, Table, number, race
from fusenorm.torch import fuse


def overhead(settings: Settings) -> Iterator[Table]:
    plain = fn.Pipeline(normalization="imagenet")
    random = fn.Pipeline([fn.RandomHorizontalFlip()], normalization="imagenet")
    draw = random.sample(1, 1, 0)
    pixel, planes = np.zeros((1, 1, 3), np.uint8), np.empty((3, 1, 1), np.float32)
    x, y = np.ones((2, 1, 2, 2), np.float32)
    weight, bias = np.ones((2, 2), np.float32)
    pixel_tensor, planes_tensor = torch.zeros(3, 1, 1, dtype=torch.uint8), torch.empty(3, 1, 1)
    x_tensor, weight_tensor, bias_tensor = map(torch.tensor, (x, weight, bias))
    picture = PIL.Image.fromarray(pixel)
    fused = fuse(transforms.Compose([transforms.RandomHorizontalFlip(), transforms.ToTensor()]))
    calls: dict[str, Call] = {
        "`pipeline(array, out=)`": lambda: plain(pixel, out=planes),
        "`pipeline(array, index=, epoch=, out=)`": lambda: random(
            pixel, index=7, epoch=1, out=planes
        ),
        "`pipeline(array, draw=, out=)`": lambda: random(pixel, draw=draw, out=planes),
        "`pipeline(array)`": lambda: plain(pixel),
        "`pipeline(tensor, out=)`": lambda: plain(pixel_tensor, out=planes_tensor),
        "`fused(pil_image)`, with a random step": lambda: fused(picture),
        "`group_norm(array, 1, weight, bias, out=)`": lambda: fn.group_norm(
            x, 1, weight, bias, out=y
        ),
        "`group_norm(array, 1, weight, bias)`": lambda: fn.group_norm(x, 1, weight, bias),
        "`group_norm(tensor, 1, weight, bias)`": lambda: fn.group_norm(
            x_tensor, 1, weight_tensor, bias_tensor
        ),
    }
    yield Table(
        "Overhead of a call",
        "Whole calls on one pixel or four elements, so the C++ library's own checks are included.",
        ["Call", "µs"],
        [[name, number(time)] for name, time in race(calls, settings.rounds).items()],
    )
