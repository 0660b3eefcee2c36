"""From a camera's frame, or a photo, to a served model's input."""

import ctypes
import ctypes.util
import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
import transformers

import fusenorm as fn
from comparison import Call, Headline, Settings, Table, number, race, ratio
from fusenorm.huggingface import fuse
from image_peers import Pixels, photo

_SIDE = 640
_FILL = 114
_LIBYUV = ctypes.util.find_library("yuv")


def _fitted(height: int, width: int) -> tuple[int, int]:
    return fn.Pipeline([fn.Letterbox(_SIDE)]).sample(height, width).resized


def _padded_blob(rgb: Any) -> Any:
    top, left = ((_SIDE - side) // 2 for side in rgb.shape[:2])
    padded = cv2.copyMakeBorder(rgb, top, top, left, left, cv2.BORDER_CONSTANT, value=[_FILL] * 3)
    return cv2.dnn.blobFromImage(padded, 1 / 255)[0]


def _opencv(frame: Pixels, turns: bool) -> Any:
    """It turns the image after the resize, where that is cheapest."""
    rgb = cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12)
    small = cv2.resize(rgb, _fitted(*rgb.shape[:2])[::-1], interpolation=cv2.INTER_LINEAR)
    return _padded_blob(cv2.rotate(small, cv2.ROTATE_90_CLOCKWISE) if turns else small)


def _planes(frame: Pixels) -> tuple[Any, ...]:
    """The Y plane and the plane of pairs, each with its stride, as libyuv takes them."""
    height, width = len(frame) * 2 // 3, frame.shape[1]
    address = frame.ctypes.data
    return ctypes.c_void_p(address), width, ctypes.c_void_p(address + height * width), width


def _libyuv(library: ctypes.CDLL, frame: Pixels, turns: bool) -> Any:
    """It scales the planes before it converts them, which is quickest but mixes other colours."""
    bilinear = 2
    source_height, source_width = len(frame) * 2 // 3, frame.shape[1]
    height, width = _fitted(source_height, source_width)
    small, rgb = (
        np.empty((height * 3 // 2, width), np.uint8),
        np.empty((height, width, 3), np.uint8),
    )
    library.NV12Scale(
        *_planes(frame), source_width, source_height, *_planes(small), width, height, bilinear
    )
    library.NV12ToRAW(*_planes(small), ctypes.c_void_p(rgb.ctypes.data), 3 * width, width, height)
    return _padded_blob(cv2.rotate(rgb, cv2.ROTATE_90_CLOCKWISE) if turns else rgb)


def _nv12(width: int, height: int) -> Pixels:
    planar = cv2.cvtColor(np.array(photo(width, height)), cv2.COLOR_RGB2YUV_I420)
    pairs = planar[height:].reshape(2, -1).T.reshape(-1, width)
    return np.concatenate([planar[:height], pairs]).astype(np.uint8)


def _frames(settings: Settings) -> Table:
    table = Table(
        "A camera's frame",
        f"NV12, letterboxed to {_SIDE}×{_SIDE} float32 without antialiasing. libyuv scales the "
        "planes and converts them, and OpenCV does the rest of that route. Errors are the largest, "
        "in grey levels, against converting the frame and then resizing it with exact weights.",
        ["Frame", "Route", "µs", "Ratio", "Error"],
    )
    ours = fn.Pipeline([fn.Letterbox(_SIDE, antialias=False)])
    for width, height, turns in (1280, 720, False), (1920, 1080, False), (1920, 1080, True):
        frame, orientation = _nv12(width, height), 6 if turns else 1
        run = partial(ours, orientation=orientation, threads=settings.threads)
        calls: dict[str, Call] = {
            "fusenorm": partial(run, fn.Yuv.nv12(frame)),
            "OpenCV": partial(_opencv, frame, turns),
        }
        if _LIBYUV is not None:
            calls["libyuv"] = partial(_libyuv, ctypes.CDLL(_LIBYUV), frame, turns)
        times = race(calls, settings.rounds)
        expected = run(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12))
        label = f"{width}×{height}{', turned' * turns}"
        for name, call in calls.items():
            lead = "" if name == "fusenorm" else ratio(times[name], times["fusenorm"])
            error = 255 * np.abs(call() - expected).max()
            table.rows.append([label, name, number(times[name]), lead, f"{error:.0f}"])
        if _LIBYUV is None:
            table.rows.append([label, "libyuv: skipped, as it is not installed", "", "", ""])
        if (width, turns) == (1920, False):
            table.headlines.append(Headline("Letterbox, 1080p NV12 frame", "µs", times))
    return table


_PROCESSORS: dict[str, dict[str, Any]] = {
    "Qwen2VL": {},
    "Siglip2": {},
    "Pixtral": {},
    "Gemma3": {"size": {"height": 896, "width": 896}},
    "LlavaOnevision": {},
    "GotOcr2": {"crop_to_patches": True},
    "SmolVLM": {},
    "CLIP": {},
    "Detr": {},
}


def _processors(settings: Settings) -> Table:
    table = Table(
        "Hugging Face's image processors",
        "Microseconds from a PIL image to the tensors that the model takes. Each of a processor's "
        "two back ends is beside its own fused copy, which has its bits.",
        ["Processor", "Image", "Fused", "torchvision back end", "Ratio", "Pillow back end's ratio"],
    )
    for (kind, options), size in itertools.product(_PROCESSORS.items(), [(640, 480), (1920, 1080)]):
        image, times = photo(*size), []
        for backend in "", "Pil":
            original = getattr(transformers, f"{kind}ImageProcessor{backend}")(**options)
            routes = {"fusenorm": fuse(original, threads=settings.threads), "original": original}
            calls: dict[str, Call] = {
                name: partial(route, image, return_tensors="pt") for name, route in routes.items()
            }
            times.append(list(race(calls, settings.rounds).values()))
        ratios = [ratio(theirs, ours) for ours, theirs in times]
        table.rows.append([kind, f"{size[0]}×{size[1]}", *map(number, times[0]), *ratios])
        if (kind, size) == ("Qwen2VL", (640, 480)):
            shown = dict(zip(["fusenorm", "transformers"], times[0], strict=True))
            table.headlines.append(Headline("Qwen2-VL's processor, 640×480 photo", "µs", shown))
    return table


def serving(settings: Settings) -> Iterator[Table]:
    yield _processors(settings)
    yield _frames(settings)
