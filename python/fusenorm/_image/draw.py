"""What a pipeline does to one image."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._arrays import is_tensor, wrong_type
from .steps import Fill, Interpolation, plain


class Rect(NamedTuple):
    top: int
    left: int
    height: int
    width: int


@dataclass(frozen=True)
class Effect:
    """One change to the pixels of a draw's window, as Pillow makes it.

    These are the names, with their `values`:

    - brightness, contrast, saturation, sharpness and hue: (factor,)
    - posterize: (bits,); solarize: (threshold,); solarize_add: (amount, threshold)
    - grayscale, invert, autocontrast, equalize, flip and flip_vertical: ()
    - gaussian_blur: (sigma, rows, columns)
    - affine: (a, b, c, d, e, f), from the output to the input. It alone uses `interpolation` and
      `fill`.
    """

    name: str
    values: Sequence[float] = ()
    interpolation: Interpolation = "nearest"
    fill: Fill = (0,)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, plain(name, value))


@dataclass(frozen=True, kw_only=True)
class Draw:
    """From an image of size `source` take `crop`, scale it to `resized` and take `window` from
    that, where what lies outside is padding. Then flip, apply `effects` in order, and erase
    `erase`. `interpolation` is None unless the step picks its filter at random.

    With an `orientation`, the image is first turned, and `source` is its size after that. The
    methods' points and boxes are still those of the image as it is stored.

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
    interpolation: str | None = None
    effects: tuple[Effect, ...] = ()
    orientation: int = 1

    def to_output(self, points: ArrayLike) -> NDArray[np.float64]:
        """Maps (x, y) points of shape (..., 2). The top left pixel covers 0 to 1 on both axes."""
        return _mapped(self, points, to_output=True)

    def to_source(self, points: ArrayLike) -> NDArray[np.float64]:
        """The inverse of `to_output`."""
        return _mapped(self, points, to_output=False)

    def boxes_to_output(self, boxes: ArrayLike, min_size: float = 0) -> tuple[Any, Any]:
        """Maps (left, top, right, bottom) boxes of shape (N, 4). Returns them, and which are left.

        Each becomes the least box around its part that reaches the output, or zeros if none does.
        It is left if it has an area, and both its sides are at least `min_size`. A tensor gives
        tensors. Floating-point boxes keep their type.
        """
        return _mapped_boxes(self, boxes, min_size, to_output=True)

    def boxes_to_source(self, boxes: ArrayLike, min_size: float = 0) -> tuple[Any, Any]:
        """As `boxes_to_output`, the other way: for a detector's boxes. Padding is cut off."""
        return _mapped_boxes(self, boxes, min_size, to_output=False)


def _mapped_boxes(draw: Draw, boxes: Any, min_size: float, *, to_output: bool) -> tuple[Any, Any]:
    if not min_size >= 0:
        raise ValueError(f"min_size is {min_size}, but must be 0 or more")
    corners = _corners(boxes)
    _core.map_boxes(draw, corners, to_output)
    mapped = _in_kind_of(boxes, corners)
    # Measured after rounding to that type, which can take a sliver's area away.
    sides = mapped[:, 2:] - mapped[:, :2]
    is_long_enough = (sides > 0) & (sides >= min_size)
    return mapped, is_long_enough[:, 0] & is_long_enough[:, 1]


def _in_kind_of(boxes: Any, corners: NDArray[np.float64]) -> Any:
    if is_tensor(boxes):
        torch = sys.modules["torch"]
        dtype = boxes.dtype if boxes.is_floating_point() else torch.float32
        return torch.from_numpy(corners).to(boxes.device, dtype)
    if isinstance(boxes, np.ndarray) and boxes.dtype.kind == "f":
        return corners.astype(boxes.dtype, copy=False)
    return corners


def _corners(boxes: Any) -> NDArray[np.float64]:
    """A copy that the binding can map in place."""
    # torchvision's BoundingBoxes say what their four numbers mean.
    form = getattr(getattr(boxes, "format", None), "name", "XYXY")
    if form != "XYXY":
        raise ValueError(f"boxes has the format {form}; convert it to XYXY")
    if is_tensor(boxes):
        boxes = boxes.detach().cpu().double().numpy()
    corners = np.asarray(boxes).astype(np.float64, order="C")
    if corners.shape == (0,):
        return corners.reshape(0, 4)
    if corners.shape[1:] != (4,):
        raise ValueError(
            f"boxes has shape {corners.shape}, but must be (N, 4) for left, top, right and bottom"
        )
    return corners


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
    draw: Draw = _unchecked(Draw, fields)
    own = vars(draw)
    own.update(crop=Rect(*draw.crop), window=Rect(*draw.window), erase=Rect(*draw.erase))
    own["effects"] = draw.effects and tuple(_unchecked(Effect, each) for each in own["effects"])
    return draw


def _unchecked(kind: Any, fields: tuple[Any, ...]) -> Any:
    """A frozen dataclass's constructor would take longer than making the draw did."""
    instance = object.__new__(kind)
    vars(instance).update(zip(kind.__dataclass_fields__, fields, strict=True))
    return instance
