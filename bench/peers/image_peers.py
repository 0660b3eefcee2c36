"""From decoded pixels to a normalized float32 tensor."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import torch
from numpy.typing import NDArray
from torchvision.transforms import functional as classic
from torchvision.transforms.v2 import functional as v2

import fusenorm as fn
import onnx_models
from comparison import Call, Headline, Settings, Table, number, race, ratio

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
MEANS, STDS = np.array(MEAN, np.float32), np.array(STD, np.float32)

_DRAWS = 16
_PILLOW = 13 if int(PIL.__version__.split(".")[0]) >= 13 else 12
_BLOB = cv2.dnn.Image2BlobParams()
_BLOB.mean = (255 * MEANS).tolist()
_BLOB.scalefactor = (1 / (255 * STDS)).tolist()

Pixels = NDArray[np.uint8]
Route = Callable[[fn.Draw], Any]


def photo(width: int, height: int) -> PIL.Image.Image:
    with PIL.Image.open(Path(__file__).parents[2] / "examples" / "cat.jpg") as cat:
        return cat.resize((width, height), PIL.Image.Resampling.LANCZOS)


def _normalize_classic(image: PIL.Image.Image) -> Any:
    return classic.normalize(classic.to_tensor(image), MEAN, STD, inplace=True)


def _normalize_v2(planes: torch.Tensor) -> Any:
    # PyTorch's arithmetic is several times quicker on contiguous planes than on channels-last.
    floats = v2.to_dtype(planes.contiguous(), torch.float32, scale=True)
    return v2.normalize(floats, MEAN, STD, inplace=True)


def _normalize_numpy(pixels: Pixels) -> Any:
    planes = pixels.transpose(2, 0, 1).astype(np.float32, order="C")
    planes *= (1 / (255 * STDS))[:, None, None]
    planes -= (MEANS / STDS)[:, None, None]
    return planes


def _normalize_opencv(pixels: Any) -> Any:
    return cv2.dnn.blobFromImageWithParams(pixels, _BLOB)[0]


def normalize(settings: Settings) -> Iterator[Table]:
    table = Table(
        "ToTensor and Normalize",
        "RGB to float32 NCHW with the ImageNet constants. The error is the largest difference from "
        "torchvision's classic `ToTensor` and `Normalize`.",
        ["Image", "Route", "µs", "Ratio", "Error"],
    )
    ours = fn.Pipeline(normalization="imagenet")
    onnx_model = onnx_models.normalize(MEANS, STDS, settings.threads)
    for side in 32, 224, 1024:
        image = photo(side, side)
        pixels = np.array(image)
        calls: dict[str, Call] = {
            "fusenorm": partial(ours, pixels, threads=settings.threads),
            "OpenCV": partial(_normalize_opencv, pixels),
            "ONNX Runtime": partial(onnx_model, pixels=pixels),
            "NumPy": partial(_normalize_numpy, pixels),
            "torchvision v2": partial(_normalize_v2, torch.from_numpy(pixels).permute(2, 0, 1)),
            "torchvision classic": partial(_normalize_classic, image),
        }
        times = race(calls, settings.rounds)
        expected = np.asarray(_normalize_classic(image))
        for name, call in calls.items():
            error = np.abs(np.asarray(call()) - expected).max()
            lead = "" if name == "fusenorm" else ratio(times[name], times["fusenorm"])
            table.rows.append([f"{side}×{side}", name, number(times[name]), lead, f"{error:.2g}"])
        if side == 224:
            table.headlines.append(Headline("ToTensor + Normalize, 224×224", "µs", times))
    yield table


def _window(draw: fn.Draw) -> tuple[slice, slice]:
    top, left, height, width = draw.window
    return slice(top, top + height), slice(left, left + width)


def _crop(draw: fn.Draw) -> tuple[slice, slice]:
    top, left, height, width = draw.crop
    return slice(top, top + height), slice(left, left + width)


def _resize_pillow(image: PIL.Image.Image, draw: fn.Draw) -> Any:
    if draw.crop[2:] != draw.source:
        image = classic.crop(image, *draw.crop)
    image = image.resize(draw.resized[::-1], PIL.Image.Resampling.BILINEAR)
    if draw.window[2:] != draw.resized:
        image = classic.crop(image, *draw.window)
    return classic.hflip(image) if draw.flip else image


def _torchvision(planes: torch.Tensor, draw: fn.Draw) -> Any:
    planes = v2.crop(v2.resized_crop(planes, *draw.crop, list(draw.resized)), *draw.window)
    return _normalize_v2(v2.hflip(planes.contiguous()) if draw.flip else planes)


def _opencv(pixels: Pixels, interpolation: int, draw: fn.Draw) -> Any:
    resized = cv2.resize(pixels[_crop(draw)], draw.resized[::-1], interpolation=interpolation)
    window = resized[_window(draw)]
    return _normalize_opencv(cv2.flip(window, 1) if draw.flip else window)


def _onnx_runtime(model: onnx_models.Model, pixels: Pixels, draw: fn.Draw) -> Any:
    top, left, height, width = draw.window
    first, end = (
        (left + width - 1, left - 1 - draw.resized[1]) if draw.flip else (left, left + width)
    )
    return model(
        image=pixels[_crop(draw)][None],
        sizes=np.array([1, *draw.resized, 3]),
        starts=np.array([top, first]),
        ends=np.array([top + height, end]),
        steps=np.array([1, -1 if draw.flip else 1]),
    )


def _routes(
    steps: Callable[[bool], list[fn.Step]], image: PIL.Image.Image, threads: int
) -> dict[str, Route]:
    pixels = np.array(image)
    planes = torch.from_numpy(pixels).permute(2, 0, 1)

    def ours(source: Any, antialias: bool = True) -> Route:
        pipeline = fn.Pipeline(steps(antialias), normalization="imagenet", pillow=_PILLOW)
        return lambda draw: pipeline(source, draw=draw, threads=threads)

    onnx_model = onnx_models.resize_and_normalize(MEANS, STDS, threads)
    return {
        "fusenorm": ours(pixels),
        "fusenorm, PIL image": ours(image),
        "fusenorm, planar tensor": ours(planes.contiguous()),
        "fusenorm, no antialiasing": ours(pixels, antialias=False),
        "OpenCV, no antialiasing": partial(_opencv, pixels, cv2.INTER_LINEAR),
        "OpenCV, area": partial(_opencv, pixels, cv2.INTER_AREA),
        "torchvision v2": partial(_torchvision, planes),
        "Pillow and NumPy": lambda draw: _normalize_numpy(np.asarray(_resize_pillow(image, draw))),
        "torchvision classic": lambda draw: _normalize_classic(_resize_pillow(image, draw)),
        "ONNX Runtime": partial(_onnx_runtime, onnx_model, pixels),
    }


def _run_all(route: Route, draws: list[fn.Draw]) -> None:
    for draw in draws:
        route(draw)


def _training(antialias: bool) -> list[fn.Step]:
    return [fn.RandomResizedCrop(224, antialias=antialias), fn.RandomHorizontalFlip()]


def _validation(antialias: bool) -> list[fn.Step]:
    return [fn.Resize(256, antialias=antialias), fn.CenterCrop(224)]


def recipes(settings: Settings) -> Iterator[Table]:
    for title, steps, description, count in [
        ("Training", _training, f"`RandomResizedCrop(224)` and flip, on {_DRAWS} draws", _DRAWS),
        ("Validation", _validation, "`Resize(256)` and `CenterCrop(224)`", 1),
    ]:
        table = Table(
            f"{title} recipe",
            f"{description}, then ToTensor and Normalize. Ratios are to the first row, which "
            "antialiases. Errors are in grey levels, against torchvision classic (Pillow).",
            ["Photo", "Route", "µs", "Ratio", "Largest error", "Mean error"],
        )
        for width, height in (500, 375), (1920, 1080):
            routes = _routes(steps, photo(width, height), settings.threads)
            draws = [fn.Pipeline(steps(True)).sample(height, width, i) for i in range(count)]
            calls = {name: partial(_run_all, route, draws) for name, route in routes.items()}
            times = {name: time / count for name, time in race(calls, settings.rounds).items()}
            results = {name: np.stack([route(d) for d in draws]) for name, route in routes.items()}
            for name, time in times.items():
                errors = abs(results[name] - results["torchvision classic"])
                levels = errors * 255 * STDS[:, None, None]
                lead = "" if name.startswith("fusenorm") else ratio(time, times["fusenorm"])
                accuracy = [f"{levels.max():.0f}", f"{levels.mean():.3f}"]
                table.rows.append([f"{width}×{height}", name, number(time), lead, *accuracy])
            if width == 500:
                shown = {k: v for k, v in times.items() if not k.startswith("fusenorm,")}
                table.headlines.append(Headline(f"{title} recipe, 500×375 photo", "µs", shown))
        yield table
