"""From JPEG files to tensors, and to batches."""

import io
import itertools
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import accelerate
import cv2
import numpy as np
import PIL.Image
import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset
from torchvision import transforms as classic
from torchvision.datasets import ImageFolder
from torchvision.io import decode_jpeg
from torchvision.transforms import v2

import fusenorm as fn
from augmentation_peers import albumentations
from comparison import Call, Headline, Settings, Table, number, race, ratio
from dali_loader import DaliLoader
from fusenorm.torch import Loader, fuse
from image_peers import MEAN, STD, photo

_DRAWS = 16
_SAMPLES = 1024
_BATCH = 64
_OURS = "fusenorm Loader"


def _encoded(width: int, height: int, **options: Any) -> bytes:
    stream = io.BytesIO()
    photo(width, height).save(stream, "JPEG", **options)
    return stream.getvalue()


def _decode_pillow(file: Path | io.BytesIO) -> PIL.Image.Image:
    with PIL.Image.open(file) as image:
        image.load()
        return image


def _decode_torchvision(path: Path) -> Any:
    return decode_jpeg(torch.from_numpy(np.fromfile(path, np.uint8)))


def _decode_opencv(path: Path) -> Any:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def _run_draws(pipeline: fn.Pipeline, jpeg: bytes) -> None:
    for index in range(_DRAWS):
        pipeline(jpeg, index)


def _one_file(settings: Settings) -> Table:
    table = Table(
        "From JPEG files",
        "Microseconds on one thread. fusenorm goes from the file's bytes to the training recipe's "
        f"float32 tensor, as the mean of {_DRAWS} draws. The others only decode the file. The "
        "ratio is the quickest of those over fusenorm without `draft`.",
        ["File", "kB", "fusenorm", "with `draft`", "torchvision", "OpenCV", "Pillow", "Ratio"],
    )
    files = {
        "500×375, 4:2:0": _encoded(500, 375, quality=90),
        "500×375, 4:4:4": _encoded(500, 375, quality=96, subsampling=0),
        "500×375, progressive": _encoded(500, 375, quality=90, progressive=True),
        "4032×3024, 4:2:0": _encoded(4032, 3024, quality=90),
    }
    steps = [fn.RandomResizedCrop(224), fn.RandomHorizontalFlip()]
    exact, draft = (fn.Pipeline(steps, normalization="imagenet", draft=d) for d in (False, True))
    for name, jpeg in files.items():
        array = np.frombuffer(bytearray(jpeg), np.uint8)
        calls: dict[str, Call] = {
            "exact": partial(_run_draws, exact, jpeg),
            "draft": partial(_run_draws, draft, jpeg),
            "torchvision": partial(decode_jpeg, torch.from_numpy(array)),
            "OpenCV": partial(cv2.imdecode, array, cv2.IMREAD_COLOR),
            "Pillow": partial(_decode_pillow, io.BytesIO(jpeg)),
        }
        times = list(race(calls, settings.rounds).values())
        ours, theirs = [spent / _DRAWS for spent in times[:2]], times[2:]
        cells = map(number, [len(jpeg) / 1000, *ours, *theirs])
        table.rows.append([name, *cells, ratio(min(theirs), ours[0])])
    return table


class _Photos(Dataset[Any]):
    """One file, read anew for each sample."""

    def __init__(self, path: Path, *stages: Callable[[Any], Any]) -> None:
        self._path = path
        self._stages = stages

    def __len__(self) -> int:
        return _SAMPLES

    def __getitem__(self, index: int) -> tuple[Any, int]:
        sample = self._path
        for stage in self._stages:
            sample = stage(sample)
        return sample, index


def _loaders(path: Path, has_rand_augment: bool, workers: int) -> dict[str, Iterable[Any]]:
    def augmentation(kit: Any) -> list[Any]:
        rand_augment = kit.RandAugment(interpolation=classic.InterpolationMode.BILINEAR)
        return [kit.RandomHorizontalFlip(), *([rand_augment] if has_rand_augment else [])]

    def in_processes(*stages: Callable[[Any], Any]) -> DataLoader[Any]:
        photos = _Photos(path, *stages)
        return DataLoader(photos, _BATCH, num_workers=workers, persistent_workers=True)

    normalize = classic.Normalize(MEAN, STD, inplace=True)
    original = classic.Compose(
        [classic.RandomResizedCrop(224), *augmentation(classic), classic.ToTensor(), normalize]
    )
    loaders: dict[str, Iterable[Any]] = {
        _OURS: Loader(_Photos(path), fuse(original), _BATCH, threads=workers),
        "DataLoader, fusenorm on the file": in_processes(fuse(original)),
        "DataLoader, fusenorm after Pillow": in_processes(_decode_pillow, fuse(original)),
        "DataLoader, torchvision v2": in_processes(
            _decode_torchvision,
            v2.RandomResizedCrop(224),
            torch.Tensor.contiguous,
            *augmentation(v2),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(MEAN, STD, inplace=True),
        ),
        "DataLoader, torchvision classic": in_processes(_decode_pillow, original),
        "DALI on the CPU": DaliLoader(path, has_rand_augment, _SAMPLES, _BATCH, workers),
    }
    if not has_rand_augment:  # which albumentations lacks
        crop_and_flip = albumentations(lambda _: [])
        loaders["DataLoader, albumentations"] = in_processes(_decode_opencv, crop_and_flip)
    return loaders


def _run_epoch(batches: Iterable[Any]) -> None:
    for _ in batches:
        pass


def _whole_loaders(settings: Settings, path: Path) -> Table:
    table = Table(
        "Loaders",
        f"Epochs of {_SAMPLES} reads of a 500×375 JPEG of {path.stat().st_size // 1000} kB, in "
        f"batches of {_BATCH}, from {settings.workers} thread(s) or persistent worker(s). "
        "torchvision v2 decodes with `decode_jpeg`, classic with Pillow, and albumentations with "
        "OpenCV.",
        ["Recipe", "Route", "Images a second", "Ratio"],
    )
    for recipe, has_rand_augment in ("Crop and flip", False), ("RandAugment", True):
        loaders = _loaders(path, has_rand_augment, settings.workers)
        calls = {name: partial(_run_epoch, batches) for name, batches in loaders.items()}
        times = race(calls, settings.rounds)
        rates = {name: _SAMPLES / spent * 1e6 for name, spent in times.items()}
        for name, spent in times.items():
            lead = "" if name == _OURS else ratio(spent, times[_OURS])
            table.rows.append([recipe, name, number(rates[name]), lead])
        if has_rand_augment:
            table.headlines.append(Headline("JPEG files to RandAugment batches", "images/s", rates))
    return table


class _Rows(IterableDataset[Any]):
    def __init__(self, jpeg: bytes) -> None:
        self._jpeg = jpeg

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return ({"image": self._jpeg, "label": index} for index in range(_SAMPLES))


def _microseconds_with_the_gil(batches: Loader) -> float:
    """For a sample: all the process's CPU time, less that in the two calls that let go of it."""
    binding, without_gil = vars(fn)["_core"], []

    def timed(call: Callable[..., Any], *arguments: Any) -> Any:
        start = time.thread_time()
        result = call(*arguments)
        without_gil.append(time.thread_time() - start)
        return result

    calls = {name: partial(timed, getattr(binding, name)) for name in ("open_jpegs", "fill")}
    with mock.patch.multiple(binding, **calls):  # type: ignore[call-overload, unused-ignore]
        start = time.process_time()
        _run_epoch(batches)
        return (time.process_time() - start - sum(without_gil)) / _SAMPLES * 1e6


def _gil(settings: Settings, folder: ImageFolder) -> Table:
    table = Table(
        "The GIL",
        "How long a sample holds it, in batches of 256, and the rate that this allows on any "
        "number of cores.",
        ["Dataset", "µs a sample", "Images a second"],
    )
    rows = _Rows(Path(folder.samples[0][0]).read_bytes())
    for name, batches in {
        "ImageFolder": Loader(folder, 256, shuffle=True, threads=1),
        "A stream of dictionaries": Loader(rows, folder.transform, 256, threads=1),
    }.items():
        held = np.median([_microseconds_with_the_gil(batches) for _ in range(settings.rounds)])
        table.rows.append([name, number(float(held)), number(float(1e6 / held))])
    return table


def _overlap(settings: Settings, folder: ImageFolder) -> Table:
    table = Table(
        "Loading while the model works",
        "An epoch's time, over that of loading alone. The model sleeps as long as a batch takes "
        "to load, so 1 is full overlap and 2 is none.",
        ["Loader", "Time"],
    )
    own = Loader(folder, _BATCH // 2, shuffle=True, threads=settings.workers)
    prepared = accelerate.Accelerator(cpu=True).prepare(own)
    seconds = race({"": partial(_run_epoch, own)}, 2)[""] / 1e6 / len(own)

    def train(batches: Iterable[Any]) -> None:
        _run_epoch(map(time.sleep, (seconds for _ in batches)))

    calls = {"alone": partial(_run_epoch, own), "Loader": partial(train, own)}
    times = race({**calls, "Loader under accelerate": partial(train, prepared)}, settings.rounds)
    for name, spent in itertools.islice(times.items(), 1, None):
        table.rows.append([name, f"{spent / times['alone']:.2f}"])
    return table


def loader(settings: Settings) -> Iterator[Table]:
    yield _one_file(settings)
    with tempfile.TemporaryDirectory() as root:
        path = Path(root, "cats", "photo.jpg")
        path.parent.mkdir()
        path.write_bytes(_encoded(500, 375, quality=98, subsampling=0))  # near ImageNet's mean
        yield _whole_loaders(settings, path)
        steps = [classic.RandomResizedCrop(224), classic.RandomHorizontalFlip(), classic.ToTensor()]
        folder = ImageFolder(root, classic.Compose([*steps, classic.Normalize(MEAN, STD)]))
        folder.samples *= _SAMPLES
        yield _gil(settings, folder)
        yield _overlap(settings, folder)
