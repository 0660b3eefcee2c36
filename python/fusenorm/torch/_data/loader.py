"""A DataLoader whose threads write straight into the batches."""

import copy
import copyreg
import functools
import numbers
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset, SequentialSampler, default_convert

from ..._arrays import wrong_type
from .._chance import OwnGenerator, checked, drawn
from .._stored import loader_state
from .batch import collate_samples
from .handed_over import Indexed, Shuffled, Streamed, epoch_of, source_of
from .maker import Maker
from .passes import Feed, Pass, Progress, sampled, streamed
from .plan import Plan, Source
from .readers import is_known
from .samples import Place
from .workers import default_threads

Transform = Callable[..., Any]


class Loader(DataLoader[Any]):
    """A `DataLoader` that uses threads, and fuses its transform with the decoding and the batching.

    Each pass is the next epoch, from 0. Batches are the caller's to keep or to change. Its
    arguments are a `DataLoader`'s, and those that only tune processes do nothing.

    Args:
        dataset: Gives samples by index, to several threads at once, or is an `IterableDataset`.
            An `ImageFolder`'s files are read, and its transform fused, without asking.
        pipeline: A transform or a `Pipeline` for each sample's image, which is at best a JPEG's
            path or bytes. A list of them gives a list of views. A number here is the batch size.
        field: Where the image is in a sample, as for a `PipelineDataset`.
        threads: How many make the batches; with 0 the loop's own does. By default `num_workers`, or
            else this process's share of the CPUs, up to 16. But a dataset of your own that needs no
            `pipeline` gets none unasked.
        samples: Another name for `dataset`.
    """

    def __init__(
        self,
        dataset: Any = None,
        pipeline: Transform | Sequence[Transform] | int | None = None,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        *,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Sequence[Any]] | None = None,
        num_workers: int | None = None,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Any = None,
        multiprocessing_context: Any = None,
        generator: torch.Generator | None = None,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
        field: Place | None = None,
        threads: int | None = None,
        samples: Any = None,
    ) -> None:
        if isinstance(pipeline, numbers.Integral):  # as in DataLoader(dataset, 32, False, sampler)
            if isinstance(shuffle, Iterable):
                sampler, shuffle = shuffle, None
            shuffle = batch_size if shuffle is None and isinstance(batch_size, bool) else shuffle
            pipeline, batch_size = None, int(pipeline)
        dataset = samples if dataset is None else dataset
        # Lightning makes a loader again from its attributes.
        if pipeline is None and (earlier := source_of(dataset)):
            dataset, pipeline, field = earlier.dataset, earlier.pipeline, earlier.field
        is_stream = isinstance(dataset, IterableDataset)
        if not (is_stream or hasattr(type(dataset), "__getitem__")):
            raise wrong_type("dataset", dataset, "a list, a Dataset or an IterableDataset")
        if threads is None and num_workers is not None:
            threads = checked("num_workers", num_workers)
        elif threads is None:
            # As for a DataLoader, a dataset of the user's need not be ready for threads.
            threads = default_threads() if pipeline is not None or is_known(dataset) else 0
        self.threads = checked("threads", threads)
        size = None if batch_size is None else checked("batch_size", batch_size, 1)
        self._order = {"shuffle": shuffle, "sampler": sampler, "batch_sampler": batch_sampler}
        if sampler is None and batch_sampler is None and not is_stream:
            sampler = (
                Shuffled(dataset, generator=generator) if shuffle else SequentialSampler(dataset)
            )
            shuffle = None
        if collate_fn is None and size is not None:
            collate_fn = collate_samples
        source = Source(
            dataset,
            pipeline,
            field,
            self.threads,
            getattr(batch_sampler, "batch_size", None) or size or 1,
            generator,
            _with_epoch(sampler, batch_sampler),
            collate_fn is not collate_samples,
        )
        super().__init__(
            (Streamed if is_stream else Indexed)(source),
            size,
            shuffle,
            sampler,
            batch_sampler,  # type: ignore[arg-type, unused-ignore]
            collate_fn=collate_fn,
            pin_memory=pin_memory,
            drop_last=drop_last,
            generator=generator,
        )
        self._source = source
        self._timeout = timeout
        self._seed: int | None = None
        self._next = Progress()  # where the next pass begins
        self._latest: Progress | None = None  # of the last pass to begin, unless one was set since
        self._is_epoch_marked = False  # whether the sampler kept the last _Taken that it was given
        self._sets_datasets_epoch = False
        self._own_names = {*vars(self), "_own_names"}

    def set_epoch(self, epoch: int) -> None:
        """Sets the next pass's epoch, and the sampler's and the dataset's too."""
        self._go_to(self._start_of(checked("epoch", epoch, bits=63)))
        self._sets_datasets_epoch = True
        self._source.set_epoch(self._next.epoch)

    def state_dict(self) -> dict[str, Any]:
        """From this a loader goes on with the next batch that the loop has not received.

        It holds plain values and tensors. With a DistributedSampler, one rank's serves all.
        """
        latest = self._latest
        at = self._start() if latest is None or latest.is_finished else latest
        has_just_ended = latest is not None and latest.is_finished and at.epoch == latest.epoch + 1
        return {
            **at.more,
            "seed": self._drawn_seed(),
            "epoch": at.epoch,
            "batches": at.batches,
            "batch_size": self.batch_size or 0,
            "has_just_ended": has_just_ended,
            "sets_datasets_epoch": self._sets_datasets_epoch,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        more, names = copy.deepcopy(dict(state)), ("seed", "epoch", "batches", "batch_size")
        try:
            seed, epoch, batches, size = (checked(name, more.pop(name)) for name in names)
        except KeyError as missing:
            raise ValueError(f"state has no {missing}, so it is not a Loader's") from None
        # Lightning turns a batch size into a batch sampler when it shards.
        if batches and size and self.batch_size not in (None, size) and "samples" not in more:
            raise ValueError(f"state counts batches of {size}, but batch_size is {self.batch_size}")
        self._seed, self._sets_datasets_epoch = seed, bool(more.pop("sets_datasets_epoch", False))
        self._go_to(Progress(epoch, batches, more))

    def __iter__(self) -> Pass:  # type: ignore[override]
        return Pass(self._begin, self.__len__, self._timeout)

    def __getstate__(self) -> dict[str, Any]:
        source, is_batched = self._source, self._order["batch_sampler"] is not None
        arguments = {
            **{name: getattr(source, name) for name in ("dataset", "pipeline", "field")},
            **{name: getattr(self, name) for name in ("drop_last", "pin_memory", "generator")},
            **self._order,
            "batch_size": 1 if is_batched else self.batch_size,
            "collate_fn": None if self.collate_fn is collate_samples else self.collate_fn,
            "threads": self.threads,
            "timeout": self._timeout,
        }
        others = {k: v for k, v in vars(self).items() if k not in self._own_names}
        others["_sets_datasets_epoch"] = self._sets_datasets_epoch
        return {"arguments": arguments, "seed": self._seed, "next": vars(self._start()), **others}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = loader_state(state)
        Loader.__init__(self, **state.pop("arguments"))
        self._seed = state.pop("seed")
        self._go_to(Progress(**state.pop("next")), is_asked=False)
        vars(self).update(state)

    def _drawn_seed(self) -> int:
        self._seed = drawn(self.generator) if self._seed is None else self._seed
        return self._seed

    def _go_to(self, progress: Progress, *, is_asked: bool = True) -> None:
        """A sampler that does not show its epoch is set only if the user has asked for this one."""
        self._next, self._latest = progress, None
        sampler = self._source.sampler
        if hasattr(sampler, "set_epoch") and (is_asked or epoch_of(sampler, None) is not None):
            sampler.set_epoch(progress.epoch)

    def _start_of(self, epoch: int) -> Progress:
        """A loaded state may have got some way into this epoch, or just to its end."""
        if epoch == self._next.epoch:
            return copy.deepcopy(self._next)
        is_over = epoch + 1 == self._next.epoch and self._next.more.get("has_just_ended", False)
        return Progress(epoch, is_finished=is_over)

    def _start(self) -> Progress:
        """Of the next pass. The epoch that the loop has set on the sampler wins."""
        sampler = self._source.sampler
        epoch = epoch_of(sampler, self._next.epoch)
        if type(taken := getattr(sampler, "epoch", None)) is _Taken:
            epoch += taken.loader == id(self) or taken.maker() is None  # or it shares that pass's
        elif self._latest is not None and not self._is_epoch_marked:
            epoch += epoch == self._latest.epoch
        start = self._start_of(epoch)
        # A sampler with a generator of its own gives the same order only from the same state.
        generator = self._samplers_generator()
        if generator is not None and "generator" not in start.more:
            start.more["generator"] = generator.get_state()
        return start

    def _samplers_generator(self) -> torch.Generator | None:
        batches = self.batch_sampler
        sampler = self.sampler if batches is None else getattr(batches, "sampler", batches)
        generator = getattr(sampler, "generator", None)
        is_own = isinstance(generator, torch.Generator) and generator is not self.generator
        return generator if is_own else None

    def _begin(self) -> Feed | None:
        seed, start, source = self._drawn_seed(), self._start(), self._source
        self._latest, self._next = start, Progress(start.epoch + 1)
        source.threads = self.threads
        start.more.pop("has_just_ended", None)
        if self._sets_datasets_epoch:
            source.set_epoch(start.epoch)
        collate_fn = None if self.collate_fn is collate_samples else self.collate_fn
        batches: Any = self.batch_sampler
        if batches is None:  # each sample comes alone
            batches = ([index] for index in self.sampler)
            collate_fn = functools.partial(_alone, collate_fn or default_convert)
        plan = Plan(source, collate_fn, self.pin_memory, is_batched=self.batch_sampler is not None)
        maker = Maker(plan, seed, start.epoch)
        if epoch_of(sampler := source.sampler, None) is not None:
            taken = _Taken(start.epoch)
            taken.loader, taken.maker = id(self), weakref.ref(maker)
            sampler.set_epoch(taken)
            self._is_epoch_marked = sampler.epoch is taken
        if start.is_finished:
            return None
        if source.is_stream:
            return Feed(maker, start, streamed(maker, start, seed, drop_last=self.drop_last))
        if (generator := self._samplers_generator()) is not None:
            generator.set_state(start.more["generator"].cpu())
        chance = OwnGenerator("order", seed, start.epoch, replaced=self.generator)
        lists = map(list, batches)  # a sampler may refill its own
        return Feed(maker, start, sampled(maker, lists, start.batches, chance))


class _Taken(int):
    """An epoch that a loader has set on its sampler.

    By its type, the next pass can tell whether the loop has set one since, even if it is the same.
    """

    loader: int  # its id
    maker: Callable[[], Maker | None]  # None once the pass has ended

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)


def _reduce_dataset(handed: Any) -> tuple[Any, ...]:
    """A loader's `dataset` is pickled as that of a new loader, so as to name no private class."""
    source: Any = source_of(handed)
    # The new loader's own order must not be taken for the one that samples will be asked for in.
    is_unknown = not source.is_stream and type(source.sampler) in (Shuffled, type(None))
    loader = Loader(
        source.dataset,
        source.pipeline,
        source.batch_size,
        sampler=() if is_unknown else source.sampler,
        collate_fn=list if source.is_collated_by_user else None,
        generator=source.generator,
        field=source.field,
        threads=source.threads,
    )
    return getattr, (loader, "dataset"), handed.__getstate__()


copyreg.pickle(Indexed, _reduce_dataset)
copyreg.pickle(Streamed, _reduce_dataset)


def _with_epoch(sampler: Any, batch_sampler: Any) -> Any:
    """The one on which a loop would set the epoch, or else `sampler`."""
    samplers = batch_sampler, getattr(batch_sampler, "sampler", None), sampler
    return next((each for each in samplers if hasattr(each, "set_epoch")), sampler)


def _alone(convert: Callable[[Any], Any], samples: Sequence[Any]) -> Any:
    return convert(samples[0])
