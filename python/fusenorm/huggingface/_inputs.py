"""From what a processor is given to pixels that a pipeline reads where they lie."""

import base64
import functools
import os
import sys
from typing import Any

import numpy as np

from .. import _core
from .._image.files import MAX_PIXELS, OpenFile
from .._image.pillow import is_pil
from .._image.pipeline import Pipeline
from ._call import Pixels, require
from ._settings import Backend, Settings

_JPEG_START = b"\xff\xd8\xff"


def pixels_of(processor: Any, image: Any, settings: Settings) -> Pixels:
    """RGB is read in place. The original converts the rest, so that it is done its way."""
    layout = settings.get("input_data_format")
    if is_pil(image):
        if image.mode == "RGB" and "transparency" not in image.info:
            return image
    elif _is_bytes_array(image) and image.ndim == 3:
        first, _, last = image.shape
        if first == 3 and layout in (None, "channels_first"):
            return np.asarray(image).transpose(1, 2, 0)
        if last == 3 and (layout == "channels_last" or (layout is None and first not in (1, 4))):
            return np.asarray(image)
    planes = processor.process_image(image, settings.get("do_convert_rgb"), layout)
    require(_is_bytes_array(planes) and planes.shape[:-2] == (3,), "three channels of uint8")
    return np.asarray(planes).transpose(1, 2, 0)


def frames_of(video: Any) -> list[Pixels]:
    """The video has the shape (frames, channels, height, width)."""
    require(_is_bytes_array(video) and video.shape[1:-2] == (3,), "three channels of uint8")
    return list(video.numpy().transpose(0, 2, 3, 1))


def fetched(source: Any, backend: Backend) -> Any:
    """A JPEG's path or bytes as the back end would load it. Anything else is left to that."""
    contents = _jpeg_in(source)
    if contents is None:
        return source
    # Unlike Pillow, torchvision finds no orientation in XMP.
    if backend == "pil" or b"tiff:Orientation" not in contents:
        pixels = _decoded(contents)
        if pixels is not None and backend == "pil":
            return sys.modules["PIL.Image"].fromarray(pixels)
        if pixels is not None:
            return sys.modules["torch"].from_numpy(pixels).permute(2, 0, 1)
    return source if isinstance(source, str) else base64.b64encode(contents).decode()


def _is_bytes_array(image: Any) -> bool:
    """A subclass may behave in any way, and PyTorch refuses strides that run backwards."""
    if type(image) is np.ndarray:
        return image.dtype == np.uint8 and min(image.strides, default=0) >= 0
    torch = sys.modules.get("torch")
    return bool(
        torch and type(image) is torch.Tensor and image.dtype == torch.uint8 and image.is_cpu
    )


def _jpeg_in(source: Any) -> bytes | None:
    if isinstance(source, bytes):
        return source if source.startswith(_JPEG_START) else None
    if not isinstance(source, str) or not os.path.isfile(source):
        return None
    with open(source, "rb") as file:
        start = file.read(len(_JPEG_START))
        return start + file.read() if start == _JPEG_START else None


def _decoded(contents: bytes) -> Any:
    """None for a file that is rare, damaged or vast, about which the back end has its own rules."""
    most = getattr(sys.modules.get("PIL.Image"), "MAX_IMAGE_PIXELS", None) or MAX_PIXELS
    (jpeg,) = _core.open_jpegs([contents], int(most), True, None)
    if not isinstance(jpeg, _core.Image):
        return None
    opened: Any = OpenFile(contents, jpeg)
    return _upright()(opened)


@functools.cache
def _upright() -> Pipeline:
    return Pipeline(dtype="uint8", layout="nhwc", orientation="exif")
