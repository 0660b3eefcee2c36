"""What a Loader shows as its `dataset`.

accelerate builds a plain DataLoader from a loader's `dataset`, `batch_sampler` and `collate_fn`. So
the dataset gives transformed samples, on threads of its own.
"""

import numbers
import os
from collections.abc import Iterator, Sequence
from typing import Any

from torch.utils.data import Dataset, IterableDataset, RandomSampler, SequentialSampler

from .._chance import drawn
from .batch import Batch
from .maker import Maker
from .passes import Feed, Pass, Progress, streamed
from .plan import Plan, Source


class Shuffled(RandomSampler):
    """It shows its order, from which a dataset can tell what it will be asked for next."""

    order: Sequence[int] = ()

    def __iter__(self) -> Iterator[int]:
        self.order = list(super().__iter__())
        yield from self.order


class HandedOver(Dataset[Any]):
    def __init__(self, source: Source) -> None:
        self._source = source
        self._epoch = 0
        self._forget()

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch
        self._source.set_epoch(epoch)
        self._forget()

    def __len__(self) -> int:
        return len(self._source.dataset)

    def __getattr__(self, name: str) -> Any:
        # A stream's own state is ahead of what has been handed out.
        if name.startswith("_") or name.endswith("state_dict"):
            raise AttributeError(f"a Loader's dataset has no attribute {name!r}")
        return getattr(self._source.dataset, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            object.__setattr__(self, name, value)
        else:
            setattr(self._source.dataset, name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {"_epoch": self._epoch}

    def _forget(self) -> None:
        self._maker: tuple[tuple[int, int], Maker] | None = None  # with its process and epoch
        self._ahead: tuple[list[int], Batch] | None = None
        self._places: list[int] = []  # of the last two batches in the sampler's order


class Indexed(HandedOver):
    def __getitem__(self, index: Any) -> Any:
        maker = self._maker_now()
        batch = Batch(maker.plan, None)
        batch.begin([index], maker.keys.of([index]))
        return batch.wait().result()[0]

    def __getitems__(self, indices: Sequence[Any]) -> Any:
        maker, indices = self._maker_now(), list(indices)
        expected, self._ahead = self._ahead, None
        batch = expected[1] if expected and expected[0] == indices else maker.begun(indices)
        # The next batch is made while the model works on this one.
        if following := self._following(indices):
            self._ahead = following, maker.begun(following)
        return batch.wait().result()

    def _maker_now(self) -> Maker:
        source = self._source
        now = os.getpid(), epoch_of(source.sampler, self._epoch)
        if self._maker is None or self._maker[0] != now:
            self._forget()
            plan = Plan(source, _as_is if source.is_collated_by_user else None, keeps_samples=True)
            self._maker = now, Maker(plan, drawn(source.generator), now[1])
        return self._maker[1]

    def _following(self, indices: list[Any]) -> list[int]:
        """The next batch, if each lies as far on in the sampler's order as the last did."""
        sampler, count = self._source.sampler, len(indices)
        order = sampler.order if type(sampler) is Shuffled else ()
        order = range(len(self)) if type(sampler) is SequentialSampler else order
        place = 2 * self._places[1] - self._places[0] if len(self._places) == 2 else 0
        if list(order[place : place + count]) != indices:
            place = order.index(indices[0]) if indices and indices[0] in order else 0
        stride = place - self._places[-1] if self._places else 0
        self._places = [*self._places[-1:], place]
        following = list(order[place + stride : place + stride + count])
        return following if stride >= count == len(following) else []


class Streamed(HandedOver, IterableDataset[Any]):
    def __iter__(self) -> Iterator[Any]:
        seed, start = drawn(self._source.generator), Progress(self._epoch)
        self._epoch += 1
        maker = Maker(Plan(self._source, _as_is), seed, start.epoch)
        feed = Feed(maker, start, streamed(maker, start, seed, drop_last=False))
        for samples in Pass(lambda: feed, self.__len__):
            yield from samples


def source_of(dataset: Any) -> Source | None:
    return dataset._source if isinstance(dataset, HandedOver) else None


def epoch_of(sampler: Any, otherwise: Any) -> Any:
    """The epoch that a sampler has been given, if it shows that."""
    epoch = getattr(sampler, "epoch", None) if hasattr(sampler, "set_epoch") else None
    return int(epoch) if isinstance(epoch, numbers.Integral) else otherwise


def _as_is(samples: Any) -> Any:
    return samples
