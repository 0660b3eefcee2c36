"""Whole training recipes, each in the form that its library's users write."""

import importlib
import os
import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from timm.data.transforms_factory import create_transform
from torchvision import transforms as classic
from torchvision.transforms import v2

from comparison import Headline, Settings, Table, number, race, ratio
from fusenorm.torch import fuse
from image_peers import MEAN, STD, photo

_SIDE = 224
# A random recipe's cost varies a lot from one sample to the next.
_SAMPLES = 100
_BILINEAR = classic.InterpolationMode.BILINEAR
_HEADLINES = ("Colour jitter", "timm's RandAugment")

Transform = Callable[[Any], Any]
Steps = Callable[[Any], list[Any]]  # from the module that holds them


class _Recipe(NamedTuple):
    """The steps between the flip and ToTensor."""

    torchvision: Steps
    albumentations: Steps | None = None  # it has no RandAugment or TrivialAugmentWide


_RECIPES = {
    "Crop and flip": _Recipe(lambda _: [], lambda _: []),
    "Colour jitter": _Recipe(
        lambda kit: [kit.ColorJitter(0.4, 0.4, 0.4, 0.1)],
        lambda kit: [kit.ColorJitter(0.4, 0.4, 0.4, 0.1, p=1)],
    ),
    "Rotation": _Recipe(
        lambda kit: [kit.RandomRotation(30, _BILINEAR)],
        lambda kit: [kit.Rotate(30, interpolation=cv2.INTER_LINEAR, p=1)],
    ),
    "Self-supervised": _Recipe(
        lambda kit: [
            kit.RandomApply([kit.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8),
            kit.RandomGrayscale(0.2),
            kit.RandomApply([kit.GaussianBlur(9)], 0.5),
            kit.RandomSolarize(128, 0.2),
        ],
        lambda kit: [
            kit.ColorJitter(0.4, 0.4, 0.2, 0.1, p=0.8),
            kit.ToGray(p=0.2),
            kit.GaussianBlur(blur_limit=(9, 9), sigma_limit=(0.1, 2.0), p=0.5),
            kit.Solarize(threshold_range=(0.5, 0.5), p=0.2),
        ],
    ),
    "RandAugment": _Recipe(lambda kit: [kit.RandAugment(interpolation=_BILINEAR)]),
    "TrivialAugmentWide": _Recipe(lambda kit: [kit.TrivialAugmentWide(interpolation=_BILINEAR)]),
}


def _classic(steps: Steps) -> Any:
    start = [classic.RandomResizedCrop(_SIDE), classic.RandomHorizontalFlip()]
    end = [classic.ToTensor(), classic.Normalize(MEAN, STD, inplace=True)]
    return classic.Compose([*start, *steps(classic), *end])


def _v2(steps: Steps) -> Any:
    # Its resize is quicker on channels-last, and its arithmetic on contiguous planes.
    start = [v2.RandomResizedCrop(_SIDE), torch.Tensor.contiguous, v2.RandomHorizontalFlip()]
    end = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD, inplace=True)]
    return v2.Compose([*start, *steps(v2), *end])


def albumentations(steps: Steps) -> Transform:
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or importing it asks the network for news
    kit = importlib.import_module("albumentations")
    start = [kit.RandomResizedCrop((_SIDE, _SIDE)), kit.HorizontalFlip()]
    composed = kit.Compose(
        [*start, *steps(kit), kit.Normalize(MEAN, STD), kit.ToTensorV2()], seed=0
    )
    return lambda pixels: composed(image=pixels)["image"]


def _contenders() -> Iterator[tuple[str, dict[str, tuple[Transform, Any]]]]:
    """For each recipe, its routes and the form of the photo that each takes."""
    image = photo(500, 375)
    pixels = np.array(image)
    for name, recipe in _RECIPES.items():
        original = _classic(recipe.torchvision)
        routes: dict[str, tuple[Transform, Any]] = {"fusenorm": (fuse(original), image)}
        if recipe.albumentations:
            routes["albumentations"] = albumentations(recipe.albumentations), pixels
        planes = torch.from_numpy(pixels).permute(2, 0, 1)
        routes["torchvision v2"] = _v2(recipe.torchvision), planes
        routes["torchvision classic"] = original, image
        yield name, routes
    original = create_transform(
        _SIDE,
        is_training=True,
        interpolation="bicubic",
        auto_augment="rand-m9-mstd0.5-inc1",
        re_prob=0.25,
        re_mode="pixel",
    )
    yield "timm's RandAugment", {"fusenorm": (fuse(original), image), "timm": (original, image)}


def _run_samples(transform: Transform, image: Any) -> None:
    for _ in range(_SAMPLES):
        transform(image)


def augmentation(settings: Settings) -> Iterator[Table]:
    table = Table(
        "Whole augmentation recipes",
        f"From a decoded 500×375 photo: `RandomResizedCrop({_SIDE})`, a flip, the recipe's own "
        f"steps, ToTensor and Normalize. Each round is the mean of {_SAMPLES} samples or more. "
        "fusenorm is `fuse` of the classic or timm transform, on a PIL image and always on one "
        "thread. torchvision v2 gets a tensor. albumentations gets an array; it does not "
        "antialias, and leaves its result channels-last.",
        ["Recipe", "Route", "µs", "Ratio"],
    )
    torch.manual_seed(0)
    random.seed(0)
    np.random.seed(0)
    for recipe, routes in _contenders():
        calls = {name: partial(_run_samples, *route) for name, route in routes.items()}
        times = {name: time / _SAMPLES for name, time in race(calls, settings.rounds).items()}
        for name, time in times.items():
            lead = "" if name == "fusenorm" else ratio(time, times["fusenorm"])
            table.rows.append([recipe, name, number(time), lead])
        if recipe in _HEADLINES:
            table.headlines.append(Headline(f"{recipe} recipe, 500×375 photo", "µs", times))
    yield table
