"""Batches whose outputs differ in size."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

_MAX_SIDE = 2**20


class Padding:
    """A batch's size and mask. `pad` is True, or the height and width that the user wants."""

    def __init__(self, pad: Any, sizes: Sequence[tuple[int, int]]) -> None:
        if isinstance(pad, bool | np.bool_):
            self._size = tuple(max((size[axis] for size in sizes), default=0) for axis in (0, 1))
        else:
            self._size = _checked_size(pad)
        for place, size in enumerate(sizes):
            if size[0] > self._size[0] or size[1] > self._size[1]:
                raise ValueError(
                    f"image {place}: its output has the size {size}, which does not fit in pad, "
                    f"{self._size}"
                )
        self.mask: NDArray[np.int64] = np.empty((len(sizes), *self._size), np.int64)

    def around(self, out: Any, place: int | None = None) -> _core.Padded:
        """What the binding takes as `out`, for the batch or for one of its places."""
        height, width = self._size
        return _core.Padded(out, height, width, self.mask if place is None else self.mask[place])


def wants_padding(pad: Any) -> bool:
    return not isinstance(pad, bool | np.bool_) or bool(pad)


def _checked_size(pad: Any) -> tuple[int, ...]:
    message = f"pad is {pad!r}, but must be True, False or (height, width)"
    try:
        size = tuple(map(operator.index, pad))
    except TypeError:
        raise TypeError(message) from None
    if len(size) != 2 or not all(1 <= side <= _MAX_SIDE for side in size):
        raise ValueError(f"{message}, each from 1 to {_MAX_SIDE}")
    return size
