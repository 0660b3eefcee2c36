# The binding in python/src. It checks the types of its arguments itself.

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

def targets() -> list[str]: ...
def active_target() -> str: ...
def set_target(name: str) -> None: ...

class Executor: ...

class ThreadPool(Executor):
    def __init__(self, threads: int, /) -> None: ...

class OpenMpTeam(Executor):
    def __init__(self, parallel: int, threads: int, /) -> None: ...

class Pipeline:
    def __init__(self, steps: list[tuple[str, object]], options: dict[str, Any], /) -> None: ...
    @property
    def ignores_alpha(self) -> bool: ...
    @property
    def keeps_alpha(self) -> bool: ...
    def output_shape(
        self, height: int | None, width: int | None, channels: int, /
    ) -> tuple[int, ...]: ...
    def sample(
        self, height: int, width: int, index: object, epoch: object, /
    ) -> tuple[Any, ...]: ...
    def run(
        self,
        image: object,
        index: object,
        epoch: object,
        draw: tuple[Any, ...] | None,
        out: object,
        allocate: Callable[[tuple[int, ...]], object],
        executor: Executor | None,
        /,
    ) -> Any: ...
    def run_batch(
        self,
        images: object,
        indices: Iterable[object] | None,
        epoch: object,
        draws: list[tuple[Any, ...]] | None,
        out: object,
        allocate: Callable[[tuple[int, ...]], object],
        executor: Executor | None,
        /,
    ) -> Any: ...

def arrow_pixels(
    capsule: object, height: int, width: int, channels: int, /
) -> NDArray[np.uint8] | None: ...
def map_points(draw: tuple[Any, ...], points: NDArray[np.float64], to_output: bool, /) -> None: ...
def group_norm(
    input: object,
    num_groups: int,
    weight: object,
    bias: object,
    eps: float,
    activation: str | None,
    layout: str,
    channels: int | None,
    moments: object,
    moments_out: object,
    part: tuple[int, int] | None,
    out: object,
    executor: Executor | None,
    /,
) -> None: ...
def group_norm_backward(
    grad_output: object,
    input: object,
    num_groups: int,
    weight: object,
    bias: object,
    eps: float,
    activation: str | None,
    layout: str,
    channels: int | None,
    moments: object,
    part: tuple[int, int] | None,
    grad_input: object,
    grad_weight: object,
    grad_bias: object,
    executor: Executor | None,
    /,
) -> None: ...
def group_moments(
    input: object,
    num_groups: int,
    layout: str,
    channels: int | None,
    part: tuple[int, int] | None,
    out: object,
    allocate: Callable[[tuple[int, ...]], object],
    executor: Executor | None,
    /,
) -> Any: ...
def merge_moments(a: object, b: object, out: object, /) -> None: ...
