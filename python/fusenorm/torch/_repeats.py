"""Notices a dataset that gives the same augmentation again, and warns once.

Loading a sample again is often harmless: people look at a sample or a batch before they train, and
workers finish what they had prefetched after a loop is left. So between two calls of `set_epoch`
only these count:

- a DataLoader loads an index twice in one pass, so its sampler oversamples;
- a DataLoader loads an index in a third pass, so `set_epoch` is missing;
- other code loads over twice as many samples as there are, which means the same.
"""

import itertools
import os
import sys
import warnings
import weakref
from types import FrameType

from torch.utils.data import get_worker_info

from ._shared import SharedIntegers

_MAX_WATCHED = 1 << 18  # of a longer dataset, evenly spaced indices are watched

# The record has these three values, and then one for each watched index. That holds the last pass
# to load the index in its upper bits, and the number of passes that have in its lowest two.
_HAS_WARNED, _EPOCHS_STARTED, _DIRECT_LOADS, _FIRST_INDEX = range(4)

_NO_EPOCH = (
    "PipelineDataset is repeating its augmentation, because its epoch has not changed. Call the "
    "dataset's set_epoch(epoch) before each epoch; trainers such as Lightning do not"
)
_OVERSAMPLED = (
    "PipelineDataset is repeating its augmentation, because index {} is oversampled: it came "
    "twice in one pass, and its draws change only with set_epoch. Repeat it in the dataset rather "
    "than in the sampler, as in PipelineDataset(Subset(dataset, indices), pipeline)"
)


class RepeatWatch:
    """Workers share its record without a lock, since a lost count only delays the warning."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._epochs_started = 0  # in a worker, it stays as it was when the worker started
        self._spacing = length // _MAX_WATCHED + 1
        self._record = SharedIntegers(_FIRST_INDEX + length // self._spacing + 1)

    def start_epoch(self) -> None:
        record = self._record.owned_view()
        self._epochs_started += 1
        record[_EPOCHS_STARTED] = self._epochs_started
        record[_DIRECT_LOADS:] = 0

    def note_load(self, index: int) -> None:
        record = self._record.view()
        if record[_HAS_WARNED] or index >= self._length:
            return
        message = None
        this_pass = _loader_pass()
        if this_pass is None:
            record[_DIRECT_LOADS] += 1
            if record[_DIRECT_LOADS] > 2 * self._length:
                message = _NO_EPOCH
        elif index % self._spacing == 0:
            slot = _FIRST_INDEX + index // self._spacing
            last_pass, passes = divmod(int(record[slot]), 4)
            record[slot] = 4 * this_pass + min(passes + 1, 3)
            # Workers from before this epoch may have finished an old pass in it, which is one more.
            allowed = 2 if self._epochs_started == record[_EPOCHS_STARTED] else 3
            if passes > 0 and last_pass == this_pass:
                message = _OVERSAMPLED.format(index)
            elif passes >= allowed:
                message = _NO_EPOCH
        if message is not None and not record[_HAS_WARNED]:
            record[_HAS_WARNED] = 1
            warnings.warn(message, stacklevel=3)


_PASS_NUMBERS: weakref.WeakKeyDictionary[object, int] = weakref.WeakKeyDictionary()
_next_number = itertools.count().__next__


def _loader_pass() -> int | None:
    """A number for the DataLoader pass that is calling, alike in all its workers; else None.

    A loader does not tell its dataset that a pass has begun, but it loads each through a new
    "fetcher" object, which is found on the stack. If PyTorch changes that, every load counts as
    direct, and a missing `set_epoch` is still noticed.
    """
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__") != "torch.utils.data._utils.fetch":
        frame = frame.f_back
    fetcher = None if frame is None else frame.f_locals.get("self")
    if fetcher is None:
        return None
    if fetcher not in _PASS_NUMBERS:
        _PASS_NUMBERS[fetcher] = _next_number()
    # Workers that start together share a base seed, and count their passes from the same number.
    worker = get_worker_info()
    team = os.getpid() if worker is None else worker.seed - worker.id
    return hash((team, _PASS_NUMBERS[fetcher])) % 2**60
