# The binding in python/src. It checks the types of its arguments itself.

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._image.draw import Draw

__version__: str

def targets() -> list[str]: ...
def active_target() -> str: ...
def set_target(name: str) -> None: ...

class Executor: ...

class ThreadPool(Executor):
    def __init__(self, threads: int, is_away_from_caller: bool, /) -> None: ...

class OpenMpTeam(Executor):
    def __init__(self, parallel: int, threads: int, /) -> None: ...

class Image:
    def __init__(self, height: object, width: object, /) -> None: ...  # only for making draws

class Pipeline:
    def __init__(self, steps: list[tuple[str, object]], options: dict[str, Any], /) -> None: ...
    @property
    def is_random(self) -> bool: ...
    def output_channels(self, channels: int, /) -> int: ...
    def output_shape(
        self, height: int | None, width: int | None, channels: int, /
    ) -> tuple[int, ...]: ...
    def turned(self, image: object, orientation: object, path: str | None, /) -> Image: ...

class Job:
    def __init__(
        self,
        pipeline: Pipeline,
        images: object,
        indices: list[Any] | None,
        epoch: object,
        views: list[Any] | None,
        draws: list[Draw] | None,
        first: int | None,
        /,
    ) -> None: ...
    def shape(self, image: int, /) -> tuple[int, ...]: ...
    def draw(self, image: int, /) -> tuple[Any, ...]: ...
    def aim(
        self, out: object, shape: tuple[int, ...], place: int | None, mask: object, /
    ) -> None: ...
    def aim_at_patches(
        self, out: object, offset: int, side: int, merge: int, frames: int, /
    ) -> None: ...

def open_jpegs(
    files: list[bytes | str], max_pixels: int, must_be_intact: bool, executor: Executor | None, /
) -> list[Image | Exception | None]: ...
def fill(jobs: list[Job], executor: Executor | None, /) -> list[Exception | None]: ...
def pillow_rows(
    capsule: object, version: int, height: int, width: int, bands: int, channels: int, /
) -> Image | None: ...
def unconverted(
    convert: Callable[[tuple[int, int, int, int]], object],
    height: int,
    width: int,
    channels: int,
    is_borrowed: bool,
    /,
) -> Image: ...
def yuv_frame(y: object, u: object, v: object, matrix: str, full_range: bool, /) -> Image: ...
def map_points(draw: Draw, points: NDArray[np.float64], to_output: bool, /) -> None: ...
def map_boxes(draw: Draw, boxes: NDArray[np.float64], to_output: bool, /) -> None: ...
def use_torch(tensor_type: type, parameter_type: type, /) -> None: ...
def are_usual(input: object, weight: object, bias: object, /) -> bool: ...

# `options` begins with num_groups, eps and activation. `form` is layout, channels and part, or None
# for a layer's call. That gets its moments as a bytearray, for a `moments_out` of True.
# An output is an array, or None to leave it out, or a function that makes it. That is given the
# input that the output is like, or the shape of the moments.
def group_norm(
    input: object,
    weight: object,
    bias: object,
    options: tuple[Any, ...],
    form: tuple[Any, ...] | None,
    moments: object,
    out: object,
    moments_out: object,
    executor: Executor | None,
    /,
) -> tuple[Any, Any]: ...
def group_norm_backward(
    grad_output: object,
    input: object,
    weight: object,
    bias: object,
    options: tuple[Any, ...],
    form: tuple[Any, ...] | None,
    moments: object,
    outs: tuple[object, ...],
    executor: Executor | None,
    /,
) -> tuple[Any, Any, Any]: ...
def merge_moments(a: object, b: object, allocate: object, /) -> Any: ...
