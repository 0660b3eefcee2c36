"""`Pipeline.batch`: one job for all the images, or one for each few files."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._arrays import converted_like, is_tensor, wrong_type
from .draw import checked_draw
from .files import is_file, open_files, raise_any
from .images import checked_orientation
from .runner import Runner, fill

_MAX_SIDE = 2**20
_OPEN_FILES_A_THREAD = 8  # each holds its contents, or if it is no JPEG all its pixels


class Choices:
    """Hands out the images' keys or draws, and their orientations. They may be endless."""

    def __init__(self, indices: Any, epoch: Any, views: Any, draws: Any, orientation: Any) -> None:
        is_each = isinstance(orientation, Iterable) and not isinstance(orientation, str)
        is_each = is_each and getattr(orientation, "ndim", 1) > 0
        given = {"indices": indices, "views": views, "draws": draws}
        given["orientation"] = orientation if is_each else None
        self._lists = {name: iter(_each(v, name)) for name, v in given.items() if v is not None}
        self._count = 0
        self.epoch = epoch
        self.orientation = None if is_each else _orientation(orientation)

    def take(self, count: int) -> dict[str, list[Any]]:
        taken = {name: list(itertools.islice(items, count)) for name, items in self._lists.items()}
        for name, entries in taken.items():
            if len(entries) < count:
                raise ValueError(
                    f"{name} has {self._count + len(entries)} entries, but must have one for each "
                    f"of the {self._count + count} images"
                )
        self._count += count
        if "draws" in taken:
            taken["draws"] = list(map(checked_draw, taken["draws"]))
        if "orientation" in taken:
            taken["orientation"] = list(map(_orientation, taken["orientation"]))
        return taken

    def check_all_taken(self) -> None:
        for name, items in self._lists.items():
            for _ in items:
                raise ValueError(f"{name} has too many entries for the {self._count} images")


def run_batch(
    runner: Runner, images: Any, choices: Choices, pad: Any, out: Any, pool: Any, threads: int
) -> tuple[Any, Any]:
    """The batch, and its mask if it is padded."""
    pad = _checked_pad(pad)
    if not (is_tensor(images) or isinstance(images, Sequence | np.ndarray)):
        return _run_as_they_come(runner, _each(images, "images"), choices, pad, out, pool)
    count = len(images) if getattr(images, "ndim", 1) else 0
    taken = choices.take(count)
    choices.check_all_taken()
    # The largest output is known only once every file is open.
    holds_files = not _is_array(images) and pad is not True and any(map(is_file, images))
    length = _OPEN_FILES_A_THREAD * threads if holds_files else count
    for first in range(0, count, length) if count else [0]:
        piece = {name: entries[first : first + length] for name, entries in taken.items()}
        part = list(itertools.islice(images, first, first + length)) if holds_files else images
        job = _job(runner, part, choices, piece, first, pool)
        if first == 0:
            shapes = map(job.shape, range(max(count, 1) if pad is True else 1))
            shape, mask = _shape_and_mask(runner, list(shapes), count, pad)
            out = runner.empty(shape) if out is None else out
        job.aim(out, shape, first, mask)
        fill(job, pool)
    return out, mask


def _job(
    runner: Runner, images: Any, choices: Choices, taken: dict[str, Any], first: int, pool: Any
) -> _core.Job:
    turn = runner.options["orientation"] if choices.orientation is None else choices.orientation
    # The binding reads an array whole, and refuses one of another rank.
    is_whole = _is_array(images) and (
        images.ndim != 4 or (turn in (1, "exif") and "orientation" not in taken)
    )
    if not is_whole:
        images = raise_any(open_files(images, runner.options["max_pixels"], pool, first))
        turns = taken.get("orientation") or itertools.repeat(choices.orientation)
        images = list(map(runner.readable, images, turns))
    indices, views, draws = map(taken.get, ("indices", "views", "draws"))
    return _core.Job(runner.native, images, indices, choices.epoch, views, draws, first)


def _run_as_they_come(
    runner: Runner, images: Iterable[Any], choices: Choices, pad: Any, out: Any, pool: Any
) -> tuple[Any, Any]:
    """An iterator may reuse one buffer, and does not say how many images will come."""
    results = []
    for place, image in enumerate(images):
        job = _job(runner, [image], choices, choices.take(1), place, pool)
        results.append(runner.aim(job, runner.empty(job.shape(0), is_for_torch=is_tensor(out))))
        fill(job, pool)
    choices.check_all_taken()
    no_images = _job(runner, [], choices, {}, 0, None)
    shapes = [tuple(result.shape) for result in results]
    shape, mask = _shape_and_mask(runner, shapes or [no_images.shape(0)], len(results), pad)
    rows = _row_axis(runner)
    for place, own in enumerate(shapes):
        sides = map(max, own[rows : rows + 2], shape[rows + 1 :]) if pad else own[rows : rows + 2]
        if (*own[:rows], *sides, *own[rows + 2 :]) != shape[1:]:
            raise ValueError(
                f"image {place}: its output has the shape {own}, but must fit the batch's, "
                f"{shape[1:]}"
            )
    out = runner.empty(shape) if out is None else out
    no_images.aim(out, shape, 0, mask)  # which checks `out`
    if pad:
        out[...], mask[...] = (runner.options["quantize"] or (1, 0))[1], 0
    for place, result in enumerate(results):
        corner = tuple(map(slice, result.shape))
        out[place][corner] = result if is_tensor(result) else converted_like(out, result)
        if pad:
            mask[place][corner[rows : rows + 2]] = 1
    return out, mask


def _shape_and_mask(
    runner: Runner, shapes: list[tuple[int, ...]], count: int, pad: Any
) -> tuple[tuple[int, ...], Any]:
    if not pad:
        return (count, *shapes[0]), None
    rows = _row_axis(runner)
    size = [max(s[axis] for s in shapes) for axis in (rows, rows + 1)] if pad is True else pad
    shape = (count, *shapes[0][:rows], *size, *shapes[0][rows + 2 :])
    return shape, np.empty((count, *size), np.int64)


def _row_axis(runner: Runner) -> int:
    return 0 if runner.options["layout"] == "nhwc" else 1


def _is_array(images: Any) -> bool:
    """An array of objects or of strings is a list of images or of paths."""
    return is_tensor(images) or (isinstance(images, np.ndarray) and images.dtype.kind not in "OSU")


def _checked_pad(pad: Any) -> bool | tuple[int, ...]:
    if isinstance(pad, bool | np.bool_):
        return bool(pad)
    message = f"pad is {pad!r}, but must be True, False or (height, width)"
    try:
        size = tuple(map(operator.index, pad))
    except TypeError:
        raise TypeError(message) from None
    if len(size) != 2 or not all(1 <= side <= _MAX_SIDE for side in size):
        raise ValueError(f"{message}, each from 1 to {_MAX_SIDE}")
    return size


def _orientation(given: Any) -> Any:
    return None if given is None else checked_orientation(given)


def _each(items: Any, name: str) -> Iterable[Any]:
    items = items.tolist() if hasattr(items, "tolist") else items
    if not isinstance(items, Iterable):
        raise wrong_type(name, items, "a list")
    return items
