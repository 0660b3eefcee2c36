"""Moves a mask as a draw moves its image. Labels of any type are copied, and never blended."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .draw import Draw
from .pipeline import Pipeline
from .steps import RandomCrop, Resize, Step


def padding_mode_of(steps: Iterable[Step]) -> str:
    crops = (step for step in steps if isinstance(step, RandomCrop))
    return next((c.padding_mode for c in crops if c.padding or c.pad_if_needed), "constant")


def moved_labels(labels: NDArray[Any], draw: Draw, fill: Any, **how: Any) -> NDArray[Any]:
    """`labels` is (..., H, W), and bool comes out as uint8. `how` is `_pipeline`'s."""
    dtype = np.dtype(np.uint8) if labels.dtype == bool else labels.dtype
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= fill <= np.iinfo(dtype).max:
        raise ValueError(f"the mask's fill is {fill}, which its type, {labels.dtype}, cannot hold")
    size = draw.window.height, draw.window.width
    if labels.size == 0:
        return np.empty((*labels.shape[:-2], *size), dtype)
    # A pipeline moves pixels of 1 or 4 bytes, so a label goes in one or two such parts.
    part = np.dtype(np.uint32 if dtype.itemsize >= 4 else np.uint8)
    stack = labels.reshape(-1, *labels.shape[-2:], 1)
    stack = stack if labels.dtype == bool else stack.view(part)
    fills = np.array([fill], dtype).view(np.uint8).reshape(-1, part.itemsize).tolist()
    results = []
    for place, bytes_of_fill in enumerate(fills):
        pixels = stack[..., place : place + 1]
        pixels = np.ascontiguousarray(pixels).view(np.uint8) if part.itemsize > 1 else pixels
        pipeline = _pipeline(tuple(bytes_of_fill), **how)
        results.append(pipeline.batch(pixels, draws=[draw] * len(pixels)).view(part))
    joined = results[0] if len(results) == 1 else np.concatenate(results, -1)
    return joined.view(dtype).reshape(*labels.shape[:-2], *size)


@functools.lru_cache(maxsize=64)
def _pipeline(fill: tuple[int, ...], padding_mode: Any, **options: Any) -> Pipeline:
    """It only runs draws, so its steps just name the filter and the kind of padding."""
    steps = [Resize((2, 2), "nearest"), RandomCrop(2, 1, padding_mode=padding_mode)]
    return Pipeline(steps, dtype="uint8", layout="nhwc", input_layout="nhwc", fill=fill, **options)
