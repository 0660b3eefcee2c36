"""A DataLoader's throughput, with JPEG decoding."""

import io
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
import PIL.Image
import torch
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms
from torchvision.transforms import v2

import fusenorm as fn
from comparison import Headline, Settings, Table, number, ratio
from fusenorm.torch import PipelineDataset
from image_peers import MEAN, STD, photo

_SAMPLES = 512
_BATCH = 32


class Photos(Dataset[Any]):
    """One JPEG file in memory, decoded anew for each sample."""

    def __init__(self, jpeg: bytes, *stages: Callable[[Any], Any]) -> None:
        self._jpeg = jpeg
        self._stages = stages

    def __len__(self) -> int:
        return _SAMPLES

    def __getitem__(self, index: int) -> tuple[Any, int]:
        sample = self._jpeg
        for stage in self._stages:
            sample = stage(sample)
        return sample, index


def _decode_pillow(jpeg: bytes) -> PIL.Image.Image:
    image = PIL.Image.open(io.BytesIO(jpeg))
    image.load()
    return image


def _decode_opencv(jpeg: bytes) -> Any:
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)


def _as_planes(pixels: Any) -> torch.Tensor:
    return torch.from_numpy(pixels).permute(2, 0, 1)


def _datasets(jpeg: bytes) -> dict[str, Dataset[Any]]:
    steps = [fn.RandomResizedCrop(224), fn.RandomHorizontalFlip(), fn.RandomErasing()]
    ours = fn.Pipeline(steps, normalization="imagenet", output="torch")
    return {
        "fusenorm, OpenCV decoding": PipelineDataset(Photos(jpeg, _decode_opencv), ours),
        "fusenorm, Pillow decoding": PipelineDataset(Photos(jpeg, _decode_pillow), ours),
        "torchvision v2, OpenCV decoding": Photos(
            jpeg,
            _decode_opencv,
            _as_planes,
            v2.RandomResizedCrop(224),
            torch.Tensor.contiguous,
            v2.RandomHorizontalFlip(),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(MEAN, STD, inplace=True),
            v2.RandomErasing(inplace=True),
        ),
        "torchvision classic, Pillow decoding": Photos(
            jpeg,
            _decode_pillow,
            transforms.RandomResizedCrop(224),
            transforms.RandomHorizontalFlip(),
            transforms.ToTensor(),
            transforms.Normalize(MEAN, STD, inplace=True),
            transforms.RandomErasing(inplace=True),
        ),
        "No transform, OpenCV decoding": Photos(jpeg, _decode_opencv, _ready_tensor),
    }


_READY = torch.zeros(3, 224, 224)


def _ready_tensor(_: object) -> torch.Tensor:
    return _READY


def _images_a_second(batches: DataLoader[Any]) -> float:
    start = time.perf_counter()
    count = sum(len(images) for images, _ in batches)
    return count / (time.perf_counter() - start)


def loader(settings: Settings) -> Iterator[Table]:
    jpeg = io.BytesIO()
    photo(500, 375).save(jpeg, "JPEG", quality=90)
    loaders = {
        name: DataLoader(dataset, _BATCH, num_workers=settings.workers, persistent_workers=True)
        for name, dataset in _datasets(jpeg.getvalue()).items()
    }
    epochs = [
        {name: _images_a_second(batches) for name, batches in loaders.items()}
        for _ in range(settings.rounds + 1)
    ][1:]
    rates = {name: statistics.median(epoch[name] for epoch in epochs) for name in loaders}
    table = Table(
        "DataLoader",
        f"The training recipe with erasing on a 500×375 JPEG of {jpeg.tell() // 1000} kB, in "
        f"batches of {_BATCH} from {settings.workers} persistent worker(s) of one thread. The last "
        "row only decodes and passes on a ready tensor, so no transform can beat it.",
        ["Route", "Images a second", "Ratio"],
    )
    ours = rates["fusenorm, OpenCV decoding"]
    for name, rate in rates.items():
        lead = ratio(1 / rate, 1 / ours) if name.startswith("torchvision") else ""
        table.rows.append([name, number(rate), lead])
    table.headlines.append(Headline("DataLoader with JPEG decoding", "images/s", rates))
    yield table
