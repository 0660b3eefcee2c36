"""Frames from cameras and video decoders."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from .. import _core
from .._arrays import Array, is_tensor, wrong_type

Matrix: TypeAlias = Literal["bt601", "bt709"]


@dataclass(frozen=True, eq=False)
class Yuv:
    """A YUV 4:2:0 frame, which a pipeline takes as if it had been converted to RGB.

    It refers to its planes and copies nothing, so one `Yuv` can serve a buffer that is refilled.

    Args:
        y: A uint8 array or tensor of shape (height, width), with any strides.
        u, v: The same, half as high and half as wide, rounded up.
        matrix: With `full_range` False, "bt601" has the bits of OpenCV's `cvtColor`. HD video is
            usually "bt709".
        full_range: Whether black to white is 0 to 255, as on Android, and not 16 to 235.
    """

    y: Array
    u: Array
    v: Array
    _: KW_ONLY
    matrix: Matrix = "bt601"
    full_range: bool = False

    def __post_init__(self) -> None:
        pixels_of(self)

    @classmethod
    def nv12(cls, frame: Array, *, height: int | None = None, **colours: Any) -> "Yuv":
        """From OpenCV's (rows * 3 / 2, width) array, whose last third has U and V in turn.

        Give the `height` if it is less than the rows that are stored, as where a decoder keeps a
        frame of 1080 rows in 1088. `matrix` and `full_range` are as for the class.
        """
        y, pairs = _split(frame)
        return cls(*_top(height, y, pairs[:, 0::2], pairs[:, 1::2]), **colours)

    @classmethod
    def nv21(cls, frame: Array, *, height: int | None = None, **colours: Any) -> "Yuv":
        """As `nv12`, with V before U."""
        y, pairs = _split(frame)
        return cls(*_top(height, y, pairs[:, 1::2], pairs[:, 0::2]), **colours)

    @classmethod
    def i420(cls, frame: Array, *, height: int | None = None, **colours: Any) -> "Yuv":
        """As `nv12`, but the array is contiguous, and its last third has all of U and then V."""
        y, rest = _split(frame)
        if not (
            frame.is_contiguous() if is_tensor(frame) else np.asarray(frame).flags.c_contiguous
        ):
            raise ValueError("frame is not contiguous; give its three planes to Yuv(y, u, v)")
        u, v = rest.reshape(2, y.shape[0] // 2, y.shape[1] // 2)
        return cls(*_top(height, y, u, v), **colours)

    @property
    def height(self) -> int:
        return int(self.y.shape[0])

    @property
    def width(self) -> int:
        return int(self.y.shape[1])


def pixels_of(frame: Yuv) -> _core.Image:
    return _core.yuv_frame(frame.y, frame.u, frame.v, frame.matrix, frame.full_range)


def _top(height: int | None, y: Any, u: Any, v: Any) -> tuple[Any, Any, Any]:
    height = len(y) if height is None else height
    if not 0 <= height <= len(y):
        raise ValueError(f"height is {height}, but frame stores only {len(y)} rows")
    return y[:height], u[: (height + 1) // 2], v[: (height + 1) // 2]


def _split(frame: Any) -> tuple[Any, Any]:
    """The Y plane, and the rows below it."""
    if not isinstance(frame, np.ndarray) and not is_tensor(frame):
        raise wrong_type("frame", frame)
    if frame.ndim != 2 or frame.shape[0] % 3 != 0 or frame.shape[1] % 2 != 0:
        raise ValueError(
            f"frame has shape {tuple(frame.shape)}, but must be (height * 3 / 2, width) with an "
            "even height and width; for other sizes, give its three planes to Yuv(y, u, v)"
        )
    height = frame.shape[0] // 3 * 2
    return frame[:height], frame[height:]
