"""Moves a sample's mask and boxes as a draw moves its image."""

import dataclasses
import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _steps
from .._arrays import is_tensor, wrong_type
from .._draw import Draw
from .._images import is_pil
from .._kinds import kind_of
from .._pipeline import Pipeline
from ._samples import Path, Place, part_at, path_of


class Annotations:
    """Where a dataset's samples hold them. The arguments are `PipelineDataset`'s."""

    def __init__(
        self,
        mask: Place | None,
        mask_fill: int,
        boxes: Place | None,
        per_box: Sequence[Place] | None,
        min_box_size: float,
    ) -> None:
        if not 0 <= operator.index(mask_fill) <= 255:
            raise ValueError(f"mask_fill is {mask_fill}, but must be from 0 to 255")
        if not min_box_size >= 0:
            raise ValueError(f"min_box_size is {min_box_size}, but must be 0 or more")
        # A tuple could be one nested place, or several places.
        if per_box is not None and not isinstance(per_box, list):
            raise wrong_type("per_box", per_box, "a list of places")
        if per_box is not None and boxes is None:
            raise ValueError("per_box needs boxes=, which says where the boxes are")
        self._mask = None if mask is None else path_of(mask)
        self._mask_fill = operator.index(mask_fill)
        self._boxes = None if boxes is None else path_of(boxes)
        self._per_box = None if per_box is None else [path_of(place) for place in per_box]
        self._min_box_size = min_box_size

    def moved(self, sample: Any, pipeline: Pipeline, draw: Draw) -> dict[Path, Any]:
        """The sample's new parts, by their places."""
        parts = {}
        if self._mask is not None:
            parts[self._mask] = _labels_of(part_at(sample, self._mask, "mask"), draw)
        if self._boxes is not None:
            given = part_at(sample, self._boxes, "boxes")
            parts[self._boxes], is_left = draw.boxes_to_output(given, self._min_box_size)
            if self._per_box is not None:
                for path in dict.fromkeys([self._boxes, *self._per_box]):
                    entries = parts[path] if path in parts else part_at(sample, path, "per_box")
                    parts[path] = _those_left(entries, np.asarray(is_left), path)
        if self._mask is not None:  # last, which spares the masks of the boxes that were dropped
            masks = _mask_pipeline(pipeline, self._mask_fill)
            parts[self._mask] = _moved_labels(parts[self._mask], masks, draw)
        return parts


@functools.lru_cache(maxsize=32)
def _mask_pipeline(pipeline: Pipeline, fill: int) -> Pipeline:
    """It has the image's crops for their padding mode, and no step that could change a label."""
    steps = [
        dataclasses.replace(step, interpolation="nearest")  # type: ignore[type-var]
        if hasattr(step, "interpolation")
        else step
        for step in pipeline._steps
        if hasattr(_steps, kind_of(step)) and not isinstance(step, _steps.RandomErasing)
    ]
    kept = {name: pipeline._options[name] for name in ("output", "pillow")}
    return Pipeline(steps, dtype="uint8", input_layout="nchw", fill=fill, **kept)


def _labels_of(mask: Any, draw: Draw) -> Any:
    """A palette image's labels are its indices, which is what NumPy sees."""
    labels = mask if is_tensor(mask) else np.asarray(mask)
    type_name = str(labels.dtype).removeprefix("torch.")
    if type_name not in ("uint8", "bool"):
        raise TypeError(
            f"mask has type {type_name}, but must be uint8 or bool: convert it if its labels are "
            "below 256"
        )
    if labels.ndim in (2, 3) and labels.shape[-2:] == draw.source:
        return labels
    advice = "; convert its colours to labels" if is_pil(mask) and labels.ndim == 3 else ""
    height, width = draw.source
    raise ValueError(
        f"mask has shape {tuple(labels.shape)}, but must be ({height}, {width}) as the image is, "
        f"or (N, {height}, {width}){advice}"
    )


def _moved_labels(labels: Any, masks: Pipeline, draw: Draw) -> Any:
    if labels.ndim == 2:
        return masks(labels, draw=draw)[0]
    if len(labels) == 0:  # an empty batch has no draw to take its size from
        return masks._finished(np.empty((0, draw.window.height, draw.window.width), np.uint8))
    return masks.batch(labels[:, None], draws=[draw] * len(labels))[:, 0]


def _those_left(entries: Any, is_left: Any, path: Path) -> Any:
    if len(entries) != len(is_left):
        raise ValueError(
            f"per_box names {path[0] if len(path) == 1 else path!r}, which has {len(entries)} "
            f"entries for {len(is_left)} boxes"
        )
    if is_tensor(entries) or isinstance(entries, np.ndarray):
        return entries[is_left]
    return list(itertools.compress(entries, is_left))
