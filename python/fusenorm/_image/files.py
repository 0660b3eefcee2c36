"""Opens images that are still files. The binding takes the JPEGs, and Pillow all the others."""

import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .. import _core
from .._arrays import is_tensor
from .pillow import lock_of, refuse_deep

if TYPE_CHECKING:
    import PIL.Image

File: TypeAlias = bytes | bytearray | memoryview | str | os.PathLike[Any] | IO[bytes]
MAX_PIXELS = 2**28


class FolderPath(str):
    """The path of a file that an `ImageFolder` would have opened, and converted to RGB."""


class OpenFile:
    """A JPEG whose header has been read, or else the image that Pillow has decoded."""

    __slots__ = ("entry", "image")

    def __init__(self, entry: bytes | str, image: "_core.Image | PIL.Image.Image") -> None:
        self.entry = entry
        self.image = image

    def in_rgb(self) -> "PIL.Image.Image":
        """For code that needs a PIL image."""
        if not isinstance(self.image, _core.Image):
            return as_rgb(self.image)
        try:
            return as_rgb(_decoded(self.entry, sys.maxsize))
        except ValueError as error:
            raise _named(error, self.entry, None) from error.__cause__

    def info(self) -> dict[Any, Any]:
        """What Pillow finds in the header, such as the EXIF data."""
        if not isinstance(self.image, _core.Image):
            return self.image.info
        with _stream_of(self.entry) as stream:
            return dict(_pillow().open(stream).info)


def is_file(image: Any) -> bool:
    if isinstance(image, (str, bytes, bytearray, memoryview)):
        return True
    if isinstance(image, np.ndarray) or is_tensor(image):
        return image.ndim == 1 and str(image.dtype).endswith("uint8")  # as read_file gives
    if isinstance(image, dict):
        return image.keys() == {"bytes", "path"}  # as Hugging Face's datasets give
    return hasattr(image, "__fspath__") or hasattr(image, "read")


def open_files(
    images: Sequence[Any],
    max_pixels: int,
    pool: _core.Executor | None = None,
    first: int | None = None,
) -> list[Any]:
    """The images, with an OpenFile or else an exception in the place of each file.

    Errors number the images from `first`, if that is given.
    """
    results, entries = list(images), {}
    for place, image in enumerate(images):
        try:
            if is_file(image):
                entries[place] = _entry_of(image)
        except Exception as error:
            results[place] = error
    if not entries:
        return results
    # Where Pillow is told to make the best of a broken file, it gets every one that may be broken.
    is_lenient = getattr(sys.modules.get("PIL.ImageFile"), "LOAD_TRUNCATED_IMAGES", False)
    jpegs = _core.open_jpegs(list(entries.values()), max_pixels, bool(is_lenient), pool)
    for (place, entry), jpeg in zip(entries.items(), jpegs, strict=True):
        try:
            if isinstance(jpeg, Exception):
                raise jpeg
            results[place] = OpenFile(entry, jpeg or _decoded(entry, max_pixels))
        except Exception as error:
            results[place] = _named(error, entry, None if first is None else first + place)
    return results


def opened(image: Any, max_pixels: int) -> Any:
    """As `open_files` for one image, but it raises."""
    return raise_any(open_files([image], max_pixels))[0] if is_file(image) else image


def raise_any(outcomes: list[Any]) -> list[Any]:
    """Raises the first exception in the list, if there is one."""
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
    return outcomes


def as_rgb(image: "PIL.Image.Image") -> "PIL.Image.Image":
    # Pillow warns if a palette's alpha is dropped in one step.
    return (image.convert("RGBA") if image.mode == "P" else image).convert("RGB")


def _entry_of(file: Any) -> bytes | str:
    """Its contents as bytes, or its path as a str."""
    if type(file) in (FolderPath, str, bytes):
        return file  # type: ignore[no-any-return]
    if isinstance(file, dict):
        return _entry_of(file["path"] if file["bytes"] is None else file["bytes"])
    # An array of NumPy's strings holds paths, since it would drop the zeros at a file's end.
    if isinstance(file, (str, os.PathLike)) or (isinstance(file, np.bytes_) and 0 not in file):
        return str(os.fsdecode(file))
    if not hasattr(file, "read"):
        return bytes(file.numpy() if is_tensor(file) else file)
    with lock_of(file):  # two samples may share it
        if getattr(file, "seekable", bool)():
            file.seek(0)  # as Pillow does
        return bytes(memoryview(file.read()))


def _decoded(entry: bytes | str, max_pixels: int) -> "PIL.Image.Image":
    # A path that cannot be opened keeps its OSError. What is wrong inside a file is a ValueError.
    with _stream_of(entry) as stream:
        if stream.seekable() and not stream.read(1):
            raise ValueError("the file is empty")
        pillow = _pillow()
        try:
            image: PIL.Image.Image = pillow.open(stream)
            if image.width * image.height > max_pixels:
                raise ValueError(
                    f"the file claims {image.width} by {image.height} pixels, which is more than "
                    f"max_pixels, {max_pixels}"
                )
            image.load()  # which can change its mode, and turns a TIFF upright
        except pillow.UnidentifiedImageError:
            advice = "; give a path as a str" * (isinstance(entry, bytes) and b"\0" not in entry)
            message = f"the file is not an image that fusenorm or Pillow can read{advice}"
            raise ValueError(message) from None
        except (OSError, SyntaxError, EOFError, pillow.DecompressionBombError) as error:
            raise ValueError(f"Pillow cannot decode the file: {error}") from error
    if type(entry) is FolderPath:
        return as_rgb(image)
    refuse_deep(image, ValueError)
    return image


def _stream_of(entry: bytes | str) -> IO[bytes]:
    return io.BytesIO(entry) if isinstance(entry, bytes) else open(entry, "rb")


def _named(error: Exception, entry: bytes | str, place: int | None) -> Exception:
    """With the image's place in its batch, and its path. An OSError has the path already."""
    names = [f"image {place}"] * (place is not None) + [repr(entry)] * isinstance(entry, str)
    if names and type(error) in (ValueError, MemoryError):
        error.args = (f"{', '.join(names)}: {error}",)
    return error


def _pillow() -> Any:
    try:
        return importlib.import_module("PIL.Image")
    except ImportError:
        raise ValueError(
            "the file is not a JPEG that fusenorm decodes itself; install Pillow to read it"
        ) from None
