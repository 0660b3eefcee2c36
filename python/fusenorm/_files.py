"""Images that are still files. The binding decodes JPEGs, and Pillow the other formats."""

import contextlib
import importlib
import io
import os
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _core
from ._pillow import exif_orientation

if TYPE_CHECKING:
    import PIL.Image

File: TypeAlias = bytes | bytearray | memoryview | str | os.PathLike[Any]
MAX_PIXELS = 2**28

_FILE_TYPES = (bytes, str, os.PathLike, bytearray, memoryview)


def is_file(image: object) -> bool:
    return isinstance(image, _FILE_TYPES)


def is_file_type(kind: type) -> bool:
    return issubclass(kind, _FILE_TYPES)


def as_entry(image: Any) -> Any:
    """A file's contents as bytes, or its path as a str. Any other image stays as it is."""
    if isinstance(image, str | os.PathLike):
        return os.fsdecode(image)
    return bytes(image) if isinstance(image, bytearray | memoryview) else image


@contextlib.contextmanager
def naming(entry: object, place: int | None) -> Iterator[None]:
    """Adds the image's place in its batch, and its path, to an error about it."""
    try:
        yield
    except (ValueError, MemoryError) as error:
        names = [] if place is None else [f"image {place}"]
        names += [repr(entry)] if isinstance(entry, str) else []
        if not names:
            raise
        kind = MemoryError if isinstance(error, MemoryError) else ValueError
        raise kind(f"{', '.join(names)}: {error}") from error.__cause__


def decoded(
    entry: bytes | str, channels: int = 3, max_pixels: int = MAX_PIXELS
) -> "PIL.Image.Image":
    """Through Pillow. It gives RGB, unless the file can give the 1 or 4 `channels` wanted."""
    with _opened(entry, max_pixels) as image:
        if image.format in ("JPEG", "MPO") and not _core.HAS_JPEG:
            warnings.warn(
                "fusenorm was built without libjpeg-turbo, so Pillow decodes JPEG files, whole and "
                "more slowly; install its development package and then fusenorm again",
                stacklevel=1,
            )
        image.load()
    is_grey = image.mode in ("1", "L", "LA")
    if image.mode == "RGB" or channels == 4 or (channels == 1 and is_grey):
        return image
    # Pillow warns if a palette's alpha is dropped in one step.
    return (image.convert("RGBA") if image.mode == "P" else image).convert("RGB")


def size_in_header(entry: bytes | str, orientation: int | str, max_pixels: int) -> tuple[int, int]:
    """The upright height and width, through Pillow."""
    with _opened(entry, max_pixels) as image:
        turn = exif_orientation(image) if isinstance(orientation, str) else orientation
        return (image.width, image.height) if turn >= 5 else (image.height, image.width)


@contextlib.contextmanager
def _opened(entry: bytes | str, max_pixels: int) -> "Iterator[PIL.Image.Image]":
    # A path that cannot be opened keeps its OSError. What is wrong inside a file is a ValueError.
    with io.BytesIO(entry) if isinstance(entry, bytes) else open(entry, "rb") as stream:
        if stream.seekable() and not stream.read(1):
            raise ValueError("the file is empty")
        pillow = _pillow()
        try:
            image = pillow.open(stream)
            if image.width * image.height > max_pixels:
                raise ValueError(
                    f"the file claims {image.width} by {image.height} pixels, which is more than "
                    f"max_pixels, {max_pixels}"
                )
            yield image
        except pillow.UnidentifiedImageError:
            raise ValueError("the file is not an image that fusenorm or Pillow can read") from None
        except (OSError, SyntaxError, EOFError, pillow.DecompressionBombError) as error:
            raise ValueError(f"Pillow cannot decode the file: {error}") from error


def _pillow() -> Any:
    try:
        return importlib.import_module("PIL.Image")
    except ImportError:
        raise ValueError(
            "the file is not a JPEG that fusenorm decodes itself; install Pillow to read it"
        ) from None
