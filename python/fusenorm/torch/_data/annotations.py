"""Moves a sample's mask and boxes as a draw moves its image."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._arrays import is_tensor, wrong_type
from ..._image.draw import Draw
from ..._image.labels import moved_labels, padding_mode_of
from ..._image.pillow import is_pil, loaded
from ..._image.runner import Runner
from .samples import Path, Place, part_at, path_of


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

    def paths(self, sample: Any) -> list[Path]:
        """Of the parts that it takes care of. Raises if the sample lacks one."""
        named = [("mask", self._mask), ("boxes", self._boxes)]
        named += [("per_box", path) for path in self._per_box or []]
        return [path for name, path in named if path and part_at(sample, path, name) is not None]

    def moved(self, sample: Any, runner: Runner, draw: Draw) -> dict[Path, Any]:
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
            how = {name: runner.options[name] for name in ("pillow", "resampling")}
            how["padding_mode"] = padding_mode_of(runner.steps)
            moved = moved_labels(parts[self._mask], draw, self._mask_fill, **how)
            parts[self._mask] = runner.finished(moved)
        return parts


def _labels_of(mask: Any, draw: Draw) -> Any:
    """A palette image's labels are its indices, which is what NumPy sees."""
    labels = np.asarray(loaded(mask) if is_pil(mask) else mask)
    if labels.dtype.kind not in "biu":
        raise TypeError(f"mask has type {labels.dtype}, but must hold integers or bools")
    labels = labels.astype(labels.dtype.newbyteorder("="), copy=False)
    if labels.ndim in (2, 3) and labels.shape[-2:] == draw.source:
        return labels
    advice = "; convert its colours to labels" if is_pil(mask) and labels.ndim == 3 else ""
    height, width = draw.source
    raise ValueError(
        f"mask has shape {tuple(labels.shape)}, but must be ({height}, {width}) as the image is, "
        f"or (N, {height}, {width}){advice}"
    )


def _those_left(entries: Any, is_left: Any, path: Path) -> Any:
    if len(entries) != len(is_left):
        raise ValueError(
            f"per_box names {path[0] if len(path) == 1 else path!r}, which has {len(entries)} "
            f"entries for {len(is_left)} boxes"
        )
    if is_tensor(entries) or isinstance(entries, np.ndarray):
        return entries[is_left]
    return list(itertools.compress(entries, is_left))
