"""Trains a small classifier on a folder of JPEGs, and times its loader beside a DataLoader.

The folder has a subfolder for each class. Without one, the classes are a cat turned four ways.
Needs `pip install '.[examples]'`.
"""

# mypy: allow-untyped-calls

import argparse
import itertools
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import PIL.Image
import torch
from torch import nn
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder
from tqdm import tqdm

from fusenorm.torch import Loader

BATCH_SIZE = 32
TIMED_BATCHES = 16

TRANSFORM = transforms.Compose(
    [
        transforms.RandomResizedCrop(96, scale=(0.5, 1)),
        transforms.ColorJitter(0.2, 0.2, 0.2),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)


def write_cats(folder: Path, count: int) -> None:
    cat = PIL.Image.open(Path(__file__).with_name("cat.jpg"))
    for number, degrees in zip(range(count), itertools.cycle([0, 90, 180, 270])):
        (folder / str(degrees)).mkdir(exist_ok=True)
        cat.rotate(degrees, expand=True).save(folder / f"{degrees}/{number}.jpg", quality=90)


def small_model(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in itertools.pairwise([3, 16, 32, 64]):
        layers += [nn.Conv2d(before, after, 3, stride=2), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(256, classes))


def train(model: nn.Module, loader: Loader, epochs: int) -> None:
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    for epoch in range(epochs):
        right = seen = 0
        for inputs, targets in (bar := tqdm(loader, desc=f"epoch {epoch}", unit="batch")):
            scores = model(inputs)
            optimizer.zero_grad()
            nn.functional.cross_entropy(scores, targets).backward()
            optimizer.step()
            right += int((scores.argmax(1) == targets).sum())
            seen += len(targets)
            bar.set_postfix_str(f"{right / seen:.0%} right", refresh=False)


def images_a_second(loader: Iterable[Any]) -> float:
    next(iter(loader))  # starts a DataLoader's processes
    start = time.perf_counter()
    count = sum(len(inputs) for inputs, _ in itertools.islice(loader, TIMED_BATCHES))
    return count / (time.perf_counter() - start)


def run(folder: Path, epochs: int) -> None:
    dataset = ImageFolder(folder, TRANSFORM)
    loader = Loader(dataset, BATCH_SIZE, shuffle=True)  # the one word that differs
    train(small_model(len(dataset.classes)), loader, epochs)

    theirs = DataLoader(
        dataset, BATCH_SIZE, shuffle=True, num_workers=loader.threads, persistent_workers=True
    )
    print(f"Images a second without the model, from {loader.threads} threads or processes:")
    print(f"  fusenorm's Loader {images_a_second(loader):8.0f}")
    print(f"  DataLoader        {images_a_second(theirs):8.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--cats", type=int, default=512, help="how many, if there is no folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cats:
        if options.folder is None:
            write_cats(Path(cats), options.cats)
        try:
            run(options.folder or Path(cats), options.epochs)
        except (OSError, ValueError) as error:
            raise SystemExit(f"{parser.prog}: {error}") from None


if __name__ == "__main__":
    main()
