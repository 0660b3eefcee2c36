"""What a pipeline does to one image."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import wrong_type


class Rect(NamedTuple):
    top: int
    left: int
    height: int
    width: int


@dataclass(frozen=True, kw_only=True)
class Draw:
    """From an image of size `source` take `crop`, scale it to `resized` and take `window` from
    that, where what lies outside is padding. Then flip, and erase `erase`.

    Sizes are (height, width). `dataclasses.replace` makes an altered draw.
    """

    source: tuple[int, int]
    crop: Rect
    resized: tuple[int, int]
    window: Rect
    flip: bool = False
    flip_vertical: bool = False
    erase: Rect = Rect(0, 0, 0, 0)  # noqa: RUF009 (a Rect is immutable)
    noise_key: int = 0

    def to_output(self, points: ArrayLike) -> NDArray[np.float64]:
        """Maps (x, y) points of shape (..., 2). The top left pixel covers 0 to 1 on both axes."""
        return _mapped(self, points, to_output=True)

    def to_source(self, points: ArrayLike) -> NDArray[np.float64]:
        """The inverse of `to_output`."""
        return _mapped(self, points, to_output=False)


def _mapped(draw: Draw, points: ArrayLike, *, to_output: bool) -> NDArray[np.float64]:
    mapped = np.asarray(points).astype(np.float64, order="C")
    if mapped.shape == (0,):
        return mapped.reshape(0, 2)
    if mapped.shape[-1:] != (2,):
        raise ValueError(f"points has shape {mapped.shape}, but must be (..., 2) for x and y")
    _core.map_points(draw, mapped, to_output)
    return mapped


def checked_draw(draw: object) -> Draw:
    if not isinstance(draw, Draw):
        raise wrong_type("draw", draw, "a Draw, as sample() gives")
    return draw


def from_fields(fields: tuple[Any, ...]) -> Draw:
    source, crop, resized, window, flip, flip_vertical, erase, noise_key = fields
    return Draw(
        source=source,
        crop=Rect(*crop),
        resized=resized,
        window=Rect(*window),
        flip=flip,
        flip_vertical=flip_vertical,
        erase=Rect(*erase),
        noise_key=noise_key,
    )
